"""A bounded record of each sensor's errors, in sums that can be pooled over any time."""

from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import BoolArray, FloatArray, IntArray
from unshaken.faults.default.blame import Blame
from unshaken.faults.default.cues import Expectation
from unshaken.faults.default.segmenter import KINDS
from unshaken.faults.default.ticks import SPIKE_HEIGHT, Singles, Ticks

# The columns of an entry. After them comes the log likelihood ratio of each of NOISE_LEVELS.
TICKS, SAMPLES, VOUCHED, WEIGHT, WEIGHTED_ERROR, SPIKES = range(6)
VOTES = {"drift": 6, "erratic": 7, "spike": 8}
NOISE = slice(9, None)
NOISE_LEVELS = np.geomspace(0.005, 0.6, 16).astype(np.float32)

ENTRY_TICKS = 4
_MOST_ENTRIES = 2048
_FREEDOM, _MOST_LOG_ROUGH = 5, 4
# Student's t, fitted to Gaussian noise, takes this share of its variance.
_T_SHARE = 0.73
_LEAST_SIGMA, _LEAST_VOTE = 0.003, 0.25
# On a rough road, a fast sensor's own noise reaches SPIKE_HEIGHT.
_SPIKE_CLEARANCE = 4
# The logarithm of a mean of few samples reads low, by about this over their count.
_LOG_BIAS = 0.4
_VOTING = np.array(
    [
        [k in group for k in KINDS]
        for group in (("drift", "offset", "gain"), ("erratic",), ("spike",))
    ],
    np.float32,
).T


class Entries(NamedTuple):
    """`sums` is sensors by entries by columns; `seconds` is when each entry ends."""

    sums: FloatArray
    seconds: FloatArray

    def pooled(self, starts: IntArray) -> "Entries":
        ends = np.r_[starts[1:], len(self.seconds)] - 1
        return Entries(np.add.reduceat(self.sums, starts, axis=1), self.seconds[ends])


def tally(
    ticks: Ticks, blamed: Blame, ignored: BoolArray, seconds: FloatArray, core: slice
) -> Entries:
    """Entries of `ENTRY_TICKS` each for the ticks `core`, without those `ignored`."""
    counted, within = ticks.present & ~ignored, np.s_[..., core]
    counted, ticks, seconds = counted[within], ticks.rows(within), seconds[core]
    expected, votes = Expectation._make(a[within] for a in blamed.expected), blamed.votes[within]
    shape = NOISE.start + len(NOISE_LEVELS), len(counted)
    padded = np.zeros((*shape, len(seconds) + -len(seconds) % ENTRY_TICKS), np.float32)
    columns = padded[..., : len(seconds)]
    weight = expected.vouched / (expected.sigma[0] ** 2 + _LEAST_SIGMA**2)
    columns[SAMPLES], columns[VOUCHED], columns[WEIGHT] = ticks.count, expected.vouched, weight
    columns[WEIGHTED_ERROR] = weight * np.clip(ticks.level - expected.mean[0], -1, 1)
    is_fast = ticks.count.max(initial=0) > 2
    surprise = (ticks.step - expected.mean[1]) * ticks.present
    columns[list(VOTES.values())] = (_VOTING.T @ votes).swapaxes(0, 1)
    # What the segmenter takes for the sensor's nature is no spike.
    odd = np.nonzero(columns[VOTES["spike"]] + columns[VOTES["erratic"]] > _LEAST_VOTE)
    is_clear = np.abs(ticks.peak[odd]) > _SPIKE_CLEARANCE * _natural(expected.mean[2][odd])
    spikes = ticks.spikes[odd] * is_clear if is_fast else _spikes(surprise, expected, *odd)
    columns[SPIKES][odd] = spikes
    columns[NOISE] = _roughness(ticks, expected) if is_fast else _steps(surprise, ticks, expected)
    columns *= counted.astype(np.float32)
    columns[TICKS] = 1
    starts = np.arange(0, len(seconds), ENTRY_TICKS)
    sums = (padded.reshape(-1, ENTRY_TICKS) @ np.ones(ENTRY_TICKS, np.float32)).reshape(*shape, -1)
    ends = np.minimum(starts + ENTRY_TICKS, len(seconds)) - 1
    return Entries(np.transpose(sums, (1, 2, 0)).astype(np.float64), seconds[ends])


class Ledger:
    """Keeps at most about `_MOST_ENTRIES`, by pooling older entries more coarsely."""

    def __init__(self, entries: Entries | None = None) -> None:
        self.entries = entries

    def add(self, new: Entries) -> None:
        if self.entries is not None:
            sums = np.concatenate([self.entries.sums, new.sums], axis=1)
            new = Entries(sums, np.r_[self.entries.seconds, new.seconds])
        if len(new.seconds) > _MOST_ENTRIES:
            ticks = new.sums[0, :, TICKS]
            starts, total = np.cumsum(ticks) - ticks, ticks.sum()
            # Fine enough both to date a recent onset and to draw the health of the whole log.
            widest = np.minimum((total - starts) / 32, 4 * total / _MOST_ENTRIES)
            widths = 2 ** np.floor(np.log2(widest))
            new = new.pooled(np.flatnonzero(np.diff(starts // widths * widths, prepend=-1) > 0))
        self.entries = new


def _spikes(surprise: Singles, expected: Expectation, rows: IntArray, at: IntArray) -> BoolArray:
    """Which of these ticks stand out from the running median, less the expected steps."""
    around = at[:, None] + np.arange(-2, 3)
    steps = surprise[rows[:, None], around.clip(0, surprise.shape[1] - 1)]
    path = np.cumsum(steps * ((around > 0) & (around < surprise.shape[1])), axis=1)
    least = np.maximum(SPIKE_HEIGHT, 3 * expected.sigma[1, rows, at])
    return np.abs(path[:, 2] - np.sort(path)[:, 2]) > least


def _steps(surprise: Singles, ticks: Ticks, expected: Expectation) -> Singles:
    """Noise on a slow sensor widens the spread of its steps, and of its level."""
    added = _T_SHARE * NOISE_LEVELS[:, None, None] ** 2 / np.maximum(ticks.count, 1)
    error = (ticks.level - expected.mean[0]) * expected.vouched
    by_step = _log_ratio(surprise, expected.sigma[1] ** 2, surprise, 2 * added)
    by_level = _log_ratio(error, expected.sigma[0] ** 2, error, added)
    by_step *= 0.6
    by_level *= expected.vouched * np.float32(0.2)
    return by_step + by_level


def _natural(log_rough: Singles) -> Singles:
    """The roughness that is expected, which far outside the learned range may be absurd."""
    return np.exp(np.minimum(log_rough, _MOST_LOG_ROUGH))


def _roughness(ticks: Ticks, expected: Expectation) -> Singles:
    """Noise on a fast sensor adds to the roughness of its samples."""
    seen, natural = ticks.log_rough, _natural(expected.mean[2]) ** 2
    total = natural + NOISE_LEVELS[:, None, None] ** 2
    variance, of_few, of_noise = (
        expected.sigma[2] ** 2,
        1 / ticks.count.clip(1),
        1 - natural / total,
    )
    worn_error = seen - np.log(total) / 2 + _LOG_BIAS * of_few * of_noise
    added = (of_few - variance) * of_noise
    return 0.3 * _log_ratio(seen - expected.mean[2], variance, worn_error, added)


def _log_ratio(error: Singles, variance: Singles, worn_error: Singles, added: Singles) -> Singles:
    """How much likelier `worn_error` is, with variance `added`, than `error` is without."""
    variance = variance + np.float32(_LEAST_SIGMA**2)
    ratio = _log_density(worn_error, variance + added)
    ratio -= _log_density(error, variance)
    return ratio


def _log_density(error: Singles, variance: Singles) -> Singles:
    """Of Student's t, less a constant."""
    total: Singles = variance + error**2 / np.float32(_FREEDOM)
    spread = np.log(variance)
    np.log(total, out=total)
    total *= -(_FREEDOM + 1) / 2
    spread *= _FREEDOM / 2
    total += spread
    return total
