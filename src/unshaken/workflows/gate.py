"""Which results stop a pipeline."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from unshaken.core.errors import require_choice
from unshaken.core.findings import FAULT_KINDS
from unshaken.core.wording import counted
from unshaken.workflows.settings import spelling

_GROUPS: dict[str, set[str]] = {
    "fault": set(FAULT_KINDS),
    "any": {*FAULT_KINDS, "forecast", "shock"},
}
_CHOICES = ("fault", "forecast", "shock", "any", *FAULT_KINDS)


@dataclass(frozen=True)
class Gate:
    """The kinds of finding that must not occur. What could not be judged does not pass either."""

    kinds: frozenset[str]
    # "any" also suits logs with no accelerometer; naming shocks demands that they were looked for.
    needs_accelerometer: bool = False

    @classmethod
    def parse(cls, words: Iterable[str]) -> "Gate":
        """From `--fail-on` values such as `fault` or `stuck,hard-over`."""
        names = {spelling(part).removesuffix("s") for word in words for part in word.split(",")}
        for name in names:
            require_choice("--fail-on", name, _CHOICES)
        kinds = frozenset(kind for name in names for kind in _GROUPS.get(name, {name}))
        return cls(kinds, "shock" in names)

    def objections(self, recording: Mapping[str, Any]) -> list[str]:
        """Why a `recording`, as `findings.json` has it, does not pass; empty if it does."""
        counts = {
            "fault": sum(fault["kind"] in self.kinds for fault in recording["faults"]),
            "forecast": len(recording["forecasts"]) * ("forecast" in self.kinds),
            "shock": len(recording["shocks"]) * ("shock" in self.kinds),
        }
        found = [counted(count, noun) for noun, count in counts.items() if count]
        if self.kinds - {"shock"} and not recording["sensors"]:
            found.append("no sensor could be judged")
        if self.needs_accelerometer and not recording["vibration"]:
            found.append("shocks could not be looked for")
        return found
