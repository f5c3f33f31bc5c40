"""Tables of labelled shocks, and of another detector's detections."""

from collections.abc import Sequence

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.errors import InputError, warn
from unshaken.core.files import PathLike
from unshaken.core.recording import Recording
from unshaken.formats import read_table
from unshaken.scoring.sources import log_named


def read_labels(
    path: PathLike,
    recordings: Sequence[Recording],
    *,
    duration_s: float | None = None,
    scored: bool = False,
) -> list[FloatArray]:
    """Each recording's rows of `start_s` and `end_s`, and of `score` if `scored`.

    A row without an end lasts `duration_s`, and a table without scores gives each row a 1. With
    several recordings, `source` names each row's.
    """
    optional = {"end_s": float, "source": str} | ({"score": float} if scored else {})
    table = read_table(path, {"start_s": float}, optional)
    has_scores = "score" in table.columns and table["score"].is_not_null().any()
    if scored and not has_scores:
        warn(f"{path}: no scores in a column named `score`, so the curves have a single point")
    sources = table["source"].to_list() if "source" in table.columns else [None] * len(table)
    log_of = {source: log_named(source, recordings, str(path)) for source in dict.fromkeys(sources)}
    spans: list[list[list[float]]] = [[] for _ in recordings]
    for source, row in zip(sources, table.iter_rows(named=True), strict=True):
        start_s, end_s, score = row["start_s"], row.get("end_s"), row["score"] if has_scores else 1
        if score is None:
            raise InputError(f"{path}: line {row['line']} has no score")
        if end_s is None and duration_s is None:
            raise InputError(f"{path}: line {row['line']} has no end_s; add it, or give --duration")
        if (position := log_of[source]) is not None:
            span = [start_s, start_s + duration_s if end_s is None else end_s]
            spans[position].append([*span, score] if scored else span)
    if strangers := [source for source, position in log_of.items() if position is None]:
        if not any(spans):
            raise InputError(f"{path}: no row is about these logs; one names {strangers[0]!r}")
        warn(f"{path}: left out the rows of other logs, such as {strangers[0]!r}")
    return [np.reshape(rows, (-1, 3 if scored else 2)) for rows in spans]
