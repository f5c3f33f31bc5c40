"""Turning what the detectors hold at each moment into the steps of each fault's life."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from unshaken.core.findings import Fault
from unshaken.workflows.watching.news import Alert, Stage

# Two accounts of a fault may place it this far apart.
_SLACK_S = 1.0


class AlertTracker:
    """`alerts` are early or open. Faults for which `is_known` holds are never announced."""

    def __init__(self, is_known: Callable[[Fault], bool]) -> None:
        self.alerts: list[Alert] = []
        self._is_known, self._ids = is_known, count(1)
        self._last: tuple[Sequence[Fault], Sequence[Fault]] = ([], [])

    def update(
        self, closed: Sequence[Fault], certain: Sequence[Fault], early: Sequence[Fault]
    ) -> list[Alert]:
        """The steps that lead to these faults being `closed`, `certain` but open, and `early`."""
        if not closed and (certain, early) == self._last:
            return []
        self._last = certain, early
        before: dict[str, list[Alert]] = defaultdict(list)
        for alert in self.alerts:
            before[alert.fault.channel].append(alert)
        self.alerts, steps = [], list[Alert]()
        for fault in self._unknown(closed):
            alert = self._follow(fault, "opened", before[fault.channel], steps)
            steps.append(Alert(alert.id, "closed", fault))
        for fault in self._unknown(certain):
            self.alerts.append(self._follow(fault, "opened", before[fault.channel], steps))
        for fault in self._unknown(early):
            if not any(_continues(fault, other) for other in certain):
                self.alerts.append(self._follow(fault, "early", before[fault.channel], steps))
        lost = (alert for own in before.values() for alert in own)
        return [*(Alert(alert.id, "withdrawn", alert.fault) for alert in lost), *steps]

    def _unknown(self, faults: Iterable[Fault]) -> list[Fault]:
        return sorted((f for f in faults if not self._is_known(f)), key=lambda f: f.start_s)

    def _follow(self, fault: Fault, stage: Stage, before: list[Alert], steps: list[Alert]) -> Alert:
        """The fault's alert at `stage`, which takes the place of an earlier one if it has any."""
        alike = [a for a in before if _is_same(a.fault, fault) and a.stage in ("early", stage)]
        old = min(
            alike,
            key=lambda a: (a.stage != stage, abs(a.fault.start_s - fault.start_s)),
            default=None,
        )
        alert = Alert(old.id if old else next(self._ids), stage, fault)
        if old:
            before.remove(old)
        if not old or old.stage != stage:
            steps.append(alert)
        return alert


def _continues(early: Fault, certain: Fault) -> bool:
    """A dropout stays open for as long as the next one would join it."""
    return _is_same(early, certain) if early.misreads else _is_alike(early, certain)


def _is_same(one: Fault, other: Fault) -> bool:
    apart_s = max(one.start_s - other.end_s, other.start_s - one.end_s)
    return apart_s <= _SLACK_S and _is_alike(one, other)


def _is_alike(one: Fault, other: Fault) -> bool:
    return (
        one.channel == other.channel
        and (one.kind == other.kind or (one.misreads and other.misreads))
        and (not one.affected or not set(one.affected).isdisjoint(other.affected))
    )
