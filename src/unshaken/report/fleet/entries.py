"""One log as a line of a ranking."""

from typing import NamedTuple

from unshaken.report.check.summary import TONES, Summary
from unshaken.workflows.check import Verdict


class Entry(NamedTuple):
    """`shocks` is None where the log has no accelerometer."""

    source: str
    verdict: Verdict
    headline: str
    facts: str
    started_at: str | None
    faulty_sensors: int
    faults: int
    forecasts: int
    shocks: int | None

    @classmethod
    def of(cls, source: str, summary: Summary) -> "Entry":
        return cls(
            source,
            summary.verdict,
            summary.headline,
            summary.facts,
            summary.document["started_at"],
            len({fault.channel for fault in summary.faults if fault.misreads}),
            len(summary.faults),
            len(summary.forecasts),
            len(summary.document["shocks"]) if summary.rides else None,
        )

    @property
    def urgency(self) -> tuple[int, int, int]:
        """Sorts the worst first."""
        return list(TONES).index(self.verdict), -self.faulty_sensors, -self.faults
