"""Putting one vehicle's drives in order of time."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path

from unshaken.core.wording import counted
from unshaken.fleet.dates import Named, date_in, is_plausible
from unshaken.formats.options import DATE_ORDERS
from unshaken.report.sentences import listing
from unshaken.workflows.trends.results import Order


@dataclass(frozen=True)
class Ordered:
    """The drives that have a place, oldest first, each with its start where that is known."""

    starts: dict[str, datetime | None]
    by: Order
    notes: tuple[str, ...]


def in_order(
    clocks: Mapping[str, datetime | time | None], folder: Path, date_order: str | None = None
) -> Ordered:
    """By the logs' own `clocks`, else by dates in their names below `folder`, else by name."""
    sources = sorted(clocks, key=_naturally)
    stamped = _stamped(clocks)
    names = {s: Path(s).relative_to(folder).as_posix() for s in sources if s not in stamped}
    named = {source: found for source, name in names.items() if (found := date_in(name))}
    orders = _orders(list(named.values()), date_order)
    starts, unclear = dict(stamped), []
    for source, found in named.items():
        if day := _day(found, orders):
            own = clocks[source]
            clock = found.clock or (own.replace(tzinfo=None) if isinstance(own, time) else time())
            starts[source] = datetime.combine(day, clock)
        else:
            unclear.append(names[source])
    notes = []
    if unclear:
        notes.append(
            f"The date in {listing(unclear)} can be read in more than one way; "
            "give --date-order dmy, mdy or ymd."
        )
    if 2 * len(starts) <= len(sources):
        return Ordered(dict.fromkeys(sources), "names", tuple(notes))
    if undated := [names[source] for source in sources if source not in starts]:
        notes.append(
            f"{counted(len(undated), 'drive')} with no date "
            f"{'is' if len(undated) == 1 else 'are'} left out of the trends: {listing(undated)}."
        )
    dated = sorted((source for source in sources if source in starts), key=starts.__getitem__)
    by: Order = "timestamps" if 2 * len(stamped) >= len(starts) else "dates in names"
    return Ordered({source: starts[source] for source in dated}, by, tuple(notes))


def _stamped(clocks: Mapping[str, datetime | time | None]) -> dict[str, datetime]:
    """Without the clocks that were never set, or that start anew with every drive."""
    stamped = {
        source: (clock.astimezone(UTC) if clock.tzinfo else clock).replace(tzinfo=None)
        for source, clock in clocks.items()
        if isinstance(clock, datetime) and is_plausible(clock.date())
    }
    return stamped if len(set(stamped.values())) > len(stamped) / 2 else {}


def _orders(named: list[Named], chosen: str | None) -> list[str]:
    """The orders that suit every name in which the order matters."""
    if chosen:
        return [chosen]
    telling = [found for found in named if not found.is_plain or len(found.days) == 1]
    return [order for order in DATE_ORDERS if all(order in found.days for found in telling)]


def _day(found: Named, orders: list[str]) -> date | None:
    days = {day for order, day in found.days.items() if found.is_plain or order in orders}
    return days.pop() if len(days) == 1 else None


def _naturally(source: str) -> list[str | int]:
    """`drive2` comes before `drive10`."""
    parts = re.split(r"(\d+)", source.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
