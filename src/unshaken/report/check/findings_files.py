"""`findings.json` and `findings.csv`."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from unshaken.core.files import atomic_write, spreadsheet_text
from unshaken.core.plain import to_json

JSON, CSV = "findings.json", "findings.csv"
FORMAT_VERSION = 1
_COLUMNS = (
    "source",
    "type",
    "channel",
    "kind",
    "start_s",
    "end_s",
    "start_clock",
    "end_clock",
    "confidence",
    "peak_s",
    "peak",
    "unit",
    "score",
    "fails_at_s",
    "earliest_s",
    "latest_s",
    "evidence",
)


def write_findings(folder: Path, documents: Callable[[], Iterable[str]], **rest: Any) -> None:
    """Write the recordings' JSON as it is, and as a table of one row per finding.

    `documents` gives each recording's JSON as text, one at a time. `rest` are the further keys.
    """
    with _writing(folder / JSON) as stream:
        stream.writelines(json_pieces(documents(), is_stored=True, **rest))
    with _writing(folder / CSV) as stream:
        writer = csv.writer(stream)
        writer.writerow(_COLUMNS)
        for recording in map(json.loads, documents()):
            rows = finding_rows(recording)
            writer.writerows([_cell(row.get(name)) for name in _COLUMNS] for row in rows)


def json_pieces(documents: Iterable[str], *, is_stored: bool = False, **rest: Any) -> Iterator[str]:
    """One JSON document, a recording at a time."""
    yield "{" + f'"format_version": {FORMAT_VERSION}, ' * is_stored + '"recordings": ['
    for position, document in enumerate(documents):
        yield f"{',' * bool(position)}\n{document}"
    yield "\n]"
    for key, value in rest.items():
        yield f', "{key}": {to_json(value)}'
    yield "}\n"


def finding_rows(recording: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for finding_type in ("fault", "forecast", "shock"):
        for finding in recording[f"{finding_type}s"]:
            yield {"source": recording["source"], "type": finding_type, **finding}


@contextmanager
def _writing(target: Path) -> Iterator[TextIO]:
    with (
        atomic_write(target) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream,
    ):
        yield stream


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return spreadsheet_text(value)
    return "" if value is None else f"{value:.12g}"
