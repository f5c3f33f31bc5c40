"""What checking a fleet returns."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from unshaken.fleet.records import Records
from unshaken.report.check.findings_files import json_pieces
from unshaken.report.check.summary import Summary
from unshaken.report.fleet.entries import Entry
from unshaken.workflows.trends.results import Vehicle


@dataclass(frozen=True)
class FleetResult:
    """`entries` has a line for each log that was checked, and `errors` one for each other.

    `reused` of the entries come from an earlier run. `report` is None if none was asked for, or
    if the files could not be written, which `unwritten` then explains.
    """

    entries: tuple[Entry, ...] = field(repr=False)
    errors: tuple[dict[str, str], ...]
    vehicles: tuple[Vehicle, ...]
    reused: int
    report: Path | None
    unwritten: str | None
    _records: Records = field(repr=False)

    def recordings(self) -> Iterator[dict[str, Any]]:
        """Each log's findings as `findings.json` has them, in order and one at a time."""
        return map(json.loads, self.documents())

    def summaries(self) -> Iterator[Summary]:
        return (self._records[entry.source].summary for entry in self.entries)

    def documents(self) -> Iterator[str]:
        return (self._records[entry.source].document for entry in self.entries)

    def json_pieces(self) -> Iterator[str]:
        """What `--json` prints."""
        return json_pieces(self.documents(), errors=self.errors, vehicles=self.vehicles)
