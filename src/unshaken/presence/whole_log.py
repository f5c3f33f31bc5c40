"""What only a whole log shows: that it was sorted, that its clock is off, and what was lost."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from unshaken.core.arrays import FloatArray, IntArray
from unshaken.core.errors import InputError
from unshaken.core.wording import counted, duration
from unshaken.formats.wording import listed
from unshaken.presence.intake import LATENESS_S
from unshaken.presence.readings import Measure, NodeNumbers, measure_of
from unshaken.presence.site import Site

# Links that are heard this many steps apart would count as dead between their readings.
_SLOWEST_STEPS = 15
_ROWS_JUDGED = 100_000
# Stamps are out of order by less than the first figure, and leap by more than the second.
_JITTER_S, _LEAP_S = 5.0, 120.0
# Shares of the rows: those that step back in a shuffled log, and a burst of stray stamps.
_SHUFFLED, _SHORT = 0.25, 0.01
_TIME_S = pl.col("time_s").cast(pl.Float64, strict=False)
_RISES = _TIME_S.cum_max() - _TIME_S <= LATENESS_S
_FALLS = _TIME_S - _TIME_S.cum_min() <= LATENESS_S
_HINTS = {
    "no value": "lost, or not in dBm from -126 to -1",
    "too late": "the clock ran backwards by more than the lateness",
}


def in_order_of_arrival(log: pl.DataFrame) -> pl.DataFrame:
    """Undo a sort, a shuffle or files joined out of order, and clear bursts of stray stamps.

    A clock that was set back is none of these, and stays as it is.
    """
    measure = measure_of(log)
    if log.select(_RISES.all()).item():
        return log
    time_s = log.select(_TIME_S).to_series().to_numpy(writable=True)
    is_shuffled = (np.diff(time_s) < -_JITTER_S).mean() > _SHUFFLED
    if is_shuffled or _is_sorted_otherwise(log, measure):
        return log.sort(_TIME_S, maintain_order=True)
    time_s[_strays(time_s)] = np.nan
    log = log.with_columns(pl.Series("time_s", time_s, nan_to_null=True))
    return log.sort(_TIME_S, maintain_order=True) if _is_misjoined(time_s) else log


def _is_sorted_otherwise(log: pl.DataFrame, measure: Measure) -> bool:
    """Newest first, by link, or by value."""
    stream = [name for name in ("tx", "rx", "channel") if name in log.columns]
    values = log[measure].drop_nulls()
    if values.n_unique() > 1 and (values.is_sorted() or values.is_sorted(descending=True)):
        return True
    return bool(log.select(_RISES.over(stream).all() | _FALLS.over(stream).all()).item())


def _stretches(time_s: FloatArray) -> list[IntArray]:
    """The rows with a time, cut wherever it leaps."""
    rows = np.flatnonzero(np.isfinite(time_s))
    return np.split(rows, np.flatnonzero(np.abs(np.diff(time_s[rows])) > _LEAP_S) + 1)


def _strays(time_s: FloatArray) -> list[int]:
    """The rows of short excursions, after which the clock goes on from where it was."""
    parts = _stretches(time_s)
    return [
        row
        for before, rows, after in zip(parts, parts[1:], parts[2:], strict=False)
        if len(rows) < min(_SHORT * len(time_s), len(before) + len(after))
        and abs(time_s[after[0]] - time_s[before[-1]]) <= _LEAP_S
        for row in rows.tolist()
    ]


def _is_misjoined(time_s: FloatArray) -> bool:
    """Whether the stretches are out of order, and no two of them share any time."""
    parts = [time_s[rows] for rows in _stretches(time_s) if len(rows)]
    spans = [(part.min(), part.max()) for part in parts]
    ordered = sorted(spans)
    return ordered != spans and all(a[1] <= b[0] + _JITTER_S for a, b in pairwise(ordered))


def require_pace(log: pl.DataFrame, step_s: float) -> None:
    """Refuse a log, in order of time, whose links are heard far less often than once a step."""
    waits = log.head(_ROWS_JUDGED).select(_TIME_S.diff().over("tx", "rx")).to_series()
    usual_s = waits.filter(waits > 0).median()
    if isinstance(usual_s, float) and usual_s >= _SLOWEST_STEPS * step_s:
        raise InputError(
            f"a link is heard only every {duration(usual_s)}, and a step is {duration(step_s)}; "
            "if the log's time is in milliseconds, name its column time_ms, or else learn with a "
            "longer --step"
        )


def unknown_nodes(site: Site, log: pl.DataFrame) -> list[str]:
    """The names in a log that the site lacks."""
    names = pl.concat(log[end].drop_nulls().unique().cast(pl.String) for end in ("tx", "rx"))
    return sorted(set(names.filter(NodeNumbers(site)(names) < 0)))


def describe_dropped(dropped: Mapping[str, int], unknown: Sequence[str] = ()) -> str:
    """`12 readings (link not in the model), 1 reading (unknown node: 'lamp7')`."""
    hints = _HINTS | ({"unknown node": listed(unknown)} if unknown else {})
    return ", ".join(
        f"{counted(count, 'reading')} ({why}{f': {hints[why]}' if why in hints else ''})"
        for why, count in dropped.items()
    )


def unexpected(dropped: Mapping[str, int]) -> dict[str, int]:
    """Lost packets are ordinary; anything else that was not used deserves a word."""
    return {why: count for why, count in dropped.items() if why != "no value"}
