"""`findings.parquet`: every finding of every log, and every trend, in one table."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from unshaken.core.files import atomic_write
from unshaken.core.plain import plain
from unshaken.report.check.findings_files import finding_rows
from unshaken.workflows.trends.results import Vehicle

TABLE = "findings.parquet"
_ROWS_A_GROUP = 10_000
_TEXT = "vehicle source type channel kind start_clock end_clock peak_clock fails_at_clock unit"
_NUMBERS = (
    "start_s end_s confidence size peak_s peak score fails_at_s earliest_s latest_s onset_s wear "
    "bias limit drives_left earliest_drives latest_drives"
)
_DATES, _LISTS = "fails_on earliest_on latest_on", "affected or_else"


def write_table(
    folder: Path, recordings: Iterable[tuple[str, Mapping[str, Any]]], vehicles: Sequence[Vehicle]
) -> None:
    """`recordings` are JSON documents, each after its vehicle's name. None is kept in memory."""
    import polars as pl

    groups = (
        (_TEXT, pl.String()),
        (_NUMBERS, pl.Float64()),
        (_DATES, pl.Date()),
        (_LISTS, pl.List(pl.String)),
        ("evidence", pl.String()),
    )
    schema = {name: kind for names, kind in groups for name in names.split()}
    with atomic_write(folder / TABLE) as scratch, TemporaryFile(dir=folder) as lines:
        for row in _rows(recordings, vehicles):
            # A file's name need not be valid Unicode, which the table's text must be.
            lines.write(json.dumps(row, ensure_ascii=False).encode(errors="replace") + b"\n")
        lines.seek(0)
        try:
            pl.scan_ndjson(lines, schema=schema).sink_parquet(scratch, row_group_size=_ROWS_A_GROUP)
        except pl.exceptions.ComputeError as error:  # how it reports a full disk
            raise OSError(error) from error


def _rows(
    recordings: Iterable[tuple[str, Mapping[str, Any]]], vehicles: Sequence[Vehicle]
) -> Iterator[dict[str, Any]]:
    for name, recording in recordings:
        yield from ({"vehicle": name, **row} for row in finding_rows(recording))
    for vehicle in vehicles:
        for trend in map(plain, vehicle.trends):
            row = {"vehicle": vehicle.name, "type": "trend", **trend}
            yield from (row | step | {"kind": "step"} for step in trend["steps"])
            if trend["status"] == "drifting":
                yield row | trend["drift"] | {"kind": "drift", "source": vehicle.drives[-1]}
