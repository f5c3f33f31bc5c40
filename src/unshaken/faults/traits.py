"""What a channel's own healthy readings say about it: range, resolution and pace."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unshaken.core.arrays import BoolArray, FloatArray, IntArray
from unshaken.core.channel import Channel

# What loggers and buses write for "no reading".
_NINES = (-999, -999.25, -999.9, -9999, 9999, -99999, 99999, -999999, 999999)
_EXTREMES = (2**15 - 1, -(2**15), 2**16 - 1, 2**31 - 1, -(2**31), 2**32 - 1)
_PLACEHOLDERS = np.sort([*_NINES, *_EXTREMES])
_HUGE = 1e30
_RANGE_PERCENTILES = (0.1, 99.9)
# Statistics of long channels are taken from this many stretches of this many samples.
_PIECES, _PIECE_SAMPLES = 64, 1024


@dataclass(frozen=True)
class Traits:
    """`step_s` passes between readings, of which `hold` in a row repeat one measurement.

    A wait of over `patience_s` for the next reading is a dropout, and so are more than
    `blank_rows` empty rows. `change_share` of the readings differ from the one before.
    """

    name: str
    unit: str | None
    low: float
    high: float
    resolution: float
    step_s: float
    hold: int
    patience_s: float
    blank_rows: int
    change_share: float

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def update_s(self) -> float:
        """The time between fresh measurements."""
        return self.step_s * self.hold

    def is_missing(self, values: FloatArray) -> BoolArray:
        """Which values are NaN, or one of the usual codes for "no reading" far out of range."""
        return _missing(values, self.low, self.high)


def learn_traits(channels: Sequence[Channel]) -> Traits:
    """The traits of one channel, given as it appears in each of several logs."""
    values, steps, rows_apart = map(np.concatenate, zip(*map(_readings, channels), strict=True))
    is_sparse = (rows_apart > 1).sum() > len(rows_apart) / 10
    steps = steps[steps > 0] if (steps > 0).any() else np.ones(1)
    low, high = _range(values)
    return Traits(
        channels[0].name,
        channels[0].unit,
        low,
        high,
        _resolution(values, high - low),
        float(np.median(steps)),
        1 if is_sparse else _hold(values),
        _patience(steps),
        int(_patience(rows_apart)) if is_sparse else 0,
        float(np.count_nonzero(np.diff(values)) / len(values)),
    )


def excerpt(values: FloatArray) -> FloatArray:
    """All of a short array, or evenly spread stretches of a long one."""
    return values[_excerpt_rows(len(values))]


def without_placeholders(values: FloatArray) -> FloatArray:
    """The real readings among `values`, where the sensor's range is not yet known."""
    return values[_are_readings(values)]


def _excerpt_rows(count: int) -> IntArray:
    if count <= _PIECES * _PIECE_SAMPLES:
        return np.arange(count)
    starts = np.linspace(0, count - _PIECE_SAMPLES, _PIECES).astype(np.int64)
    return (starts[:, None] + np.arange(_PIECE_SAMPLES)).ravel()


def _are_readings(values: FloatArray) -> BoolArray:
    finite = np.abs(values) < _HUGE
    suspect = np.flatnonzero(np.abs(values) >= np.abs(_PLACEHOLDERS).min())
    coded = suspect[_is_code(values[suspect])]
    if len(coded):
        plain = finite.copy()
        plain[coded] = False
        if not plain.any():
            return plain
        finite[coded] = ~_missing(values[coded], *np.percentile(values[plain], [5, 95]))
    return finite


def _is_code(values: FloatArray) -> BoolArray:
    return np.equal(_PLACEHOLDERS.take(_PLACEHOLDERS.searchsorted(values), mode="clip"), values)


def _missing(values: FloatArray, low: float, high: float) -> BoolArray:
    lowest, highest = 2 * low - high, 2 * high - low
    if lowest <= values.min(initial=low) and values.max(initial=high) <= highest:
        return np.zeros(values.shape, bool)
    found = ~((values >= lowest) & (values <= highest))
    far = values[found]
    found[found] = _is_code(far) | ~(np.abs(far) < _HUGE)
    return found


def _readings(channel: Channel) -> tuple[FloatArray, FloatArray, IntArray]:
    """An excerpt of the real readings, and the seconds and rows from each to the next."""
    rows = _excerpt_rows(len(channel))
    rows = rows[_are_readings(channel.values[rows])]
    if len(rows) < _PIECE_SAMPLES < len(channel):
        rows = np.flatnonzero(_are_readings(channel.values))
        rows = rows[_excerpt_rows(len(rows))]
    return channel.values[rows], np.diff(channel.require_time().at(rows)), np.diff(rows)


def _patience(waits: FloatArray) -> float:
    """The longest wait that is not out of line with these."""
    usual, long = np.percentile(waits, [50, 95])
    return float(max(5.5 * usual, 4.5 * long))


def _range(values: FloatArray) -> tuple[float, float]:
    """The percentile span, without any small, far group of values that nothing leads up to."""
    ordered = np.sort(values)
    edge = len(ordered) // 50
    body = ordered[-1 - edge] - ordered[edge]
    if body > 0:
        breaks = np.flatnonzero(np.diff(ordered) > body) + 1
        first = breaks[breaks <= edge].max(initial=0)
        ordered = ordered[first : breaks[breaks >= len(ordered) - edge].min(initial=len(ordered))]
    low, high = np.percentile(ordered, _RANGE_PERCENTILES)
    if low == high:
        low, high = ordered[0], ordered[-1]
    return float(low), float(high if high > low else low + max(abs(low), 1))


def _resolution(values: FloatArray, span: float) -> float:
    """The usual distance between neighbouring levels, or between tight clusters of them."""
    distances = np.diff(np.unique(values))
    distances = distances[distances > 1e-9 * span]
    if not len(distances):
        return span
    wide = distances[distances > 0.7 * distances.max()]
    if len(wide) > 1 and wide.sum() > 0.95 * distances.sum():
        return float(wide.min())
    return float(np.percentile(distances, 25))


def _hold(values: FloatArray) -> int:
    """How many rows repeat each measurement, where a logger writes faster than it polls.

    The lengths of the runs of one value then crowd at the shortest that is common.
    """
    lengths = np.diff(np.flatnonzero(np.diff(values)))
    if len(lengths) < 10:
        return 1
    shortest = np.percentile(lengths, 10)
    crowd = lengths[(lengths >= 0.75 * shortest) & (lengths <= 1.35 * shortest + 0.5)]
    if shortest < 2 or len(crowd) < 0.35 * len(lengths):
        return 1
    return round(float(np.median(crowd)))
