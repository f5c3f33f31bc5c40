"""Whether a sensor is wearing out, how, and how long it has left."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.findings import FaultKind
from unshaken.faults.default import ledger
from unshaken.faults.default.ramps import SIZES, YOUNGEST_TICKS, Posterior, Signs, posterior
from unshaken.faults.results import DEFAULT_LIMIT, FAILED_SPIKE_SHARE, WEAR_KINDS

# Entries are pooled in groups that grow by this factor with their age.
_GROWTH = 1.07
# As shares of the limit: what is too little to speak of, and what has long been a fault.
_BARELY_WORN, _LONG_FAILED = 0.15, 1.5
# The log odds that the segmenter adds to a ramp by seeing it all of the time.
_SEEN_ODDS = 8
# A virtual sensor whose lingering error is over this share of the limit imitates drift, and a
# ramp loses these log odds for each limit's worth beyond it.
_VAGUE_SHARE, _VAGUE_ODDS = 0.2, 10
# Where a ramp fills the whole log, this share of the log stands in for the time before it.
_LEAST_BASELINE = 0.2
_LEAST_SEEN = 0.2
# The bounds of each kind's threshold. Evidence beyond them comes from real defects in the healthy
# logs; but a sound sensor, such as a thermometer, can part far from its virtual sensor.
_LEAST_EVIDENCE, _MOST_EVIDENCE = (4.0, 15.0, 3.0), (80.0, 60.0, 12.0)
# A healthy log is tried at this many endings. Ramps this many log odds short count too.
_TRIAL_ENDINGS, _NEAR_MISS = 40, 2.5

# A virtual sensor's errors linger for `_MEMORY_TICKS` and have Student's tails. A group counts
# as one observation at most, and as half of one at `_HALF_TICKS`.
_MEMORY_TICKS, _FREEDOM, _HALF_TICKS = 40, 8, 8
# No drift is known better than to this share of the range, and this share of itself.
_FINEST_ERROR, _UNEVEN_DRIFT = 0.002, 0.04
# Neighbouring steps share a reading, and spikes come in clusters, so neither counts in full.
_NOISE_WEIGHT, _SPIKE_CLUSTERING = 0.8, 0.07


class Norms(NamedTuple):
    """One sensor in health. Its errors, in units of their spread, have a `quick` variance that
    averages out and a `slow` one that lingers. `spikes` is per sample.

    Evidence for each of WEAR_KINDS must beat its `thresholds`. It counts against wear if the
    segmenter has seen it for less than the share `least_seen` of its time.
    """

    quick: float
    slow: float
    spikes: float
    thresholds: tuple[float, ...]
    least_seen: float


# With nothing healthy to compare with, only what is beyond reasonable doubt is wear.
OWN_LOG_NORMS = Norms(quick=4, slow=2, spikes=0.005, thresholds=(25, 60, 30), least_seen=0.35)


class Ramp(NamedTuple):
    """Wear of one kind, which began `age` ticks ago and has used the share `wear` of the limit.

    `evidence` is its log odds against health, and the segmenter has `seen` a share of it. `left`
    is the earliest, likeliest and latest number of ticks until failure.
    """

    kind: FaultKind
    evidence: float
    seen: float
    age: float
    wear: float
    left: tuple[float, float, float]

    @property
    def strength(self) -> float:
        """Higher, as a rule, for a worn sensor than for those that it misleads."""
        return float(np.sqrt(self.evidence)) * self.wear * (0.1 + self.seen)


def worn(sums: FloatArray, norms: Norms, limit: float) -> Ramp | None:
    """The wear in a sensor's entries, if any. `limit` is a share of its range."""
    best = max(_ramps(sums, norms, limit), key=lambda ramp: ramp.seen, default=None)
    return best if best and _BARELY_WORN < best.wear < _LONG_FAILED else None


def learn_norms(healthy: Sequence[FloatArray]) -> Norms:
    """From one sensor's entries in healthy logs, each judged by members that never saw it."""
    sums = np.vstack(healthy)
    variances = _variances(sums[sums[:, ledger.VOUCHED] > 0])
    norms = Norms(*variances, _spike_rate(sums), _LEAST_EVIDENCE, _LEAST_SEEN)
    lenient = norms._replace(least_seen=_LEAST_SEEN - _NEAR_MISS / _SEEN_ODDS)
    every = max(len(sums) // _TRIAL_ENDINGS, 2 * YOUNGEST_TICKS // ledger.ENTRY_TICKS)
    endings = [log[:stop] for log in healthy for stop in range(len(log), 0, -every)]
    reached = np.zeros((len(endings), len(WEAR_KINDS)))
    for row, ending in zip(reached, endings, strict=True):
        for ramp in _ramps(ending, lenient, DEFAULT_LIMIT):
            row[WEAR_KINDS.index(ramp.kind)] = ramp.evidence
    thresholds = np.clip(np.percentile(reached, 97, axis=0), _LEAST_EVIDENCE, _MOST_EVIDENCE)
    return norms._replace(thresholds=tuple(thresholds.tolist()))


def _variances(sums: FloatArray) -> tuple[float, float]:
    """Split the variance of the scores by how much of it is left some entries later."""
    lag = 4
    if len(sums) <= 2 * lag:
        return 1.0, 1.0
    weights = sums[:, ledger.WEIGHT] * sums[:, ledger.VOUCHED]
    scores = np.clip(sums[:, ledger.WEIGHTED_ERROR] / np.sqrt(weights), -4, 4)
    total = float(np.mean(scores**2))
    slow = np.mean(scores[lag:] * scores[:-lag]) * np.exp(lag * ledger.ENTRY_TICKS / _MEMORY_TICKS)
    slow = float(np.clip(slow, 0.05, total + 0.05))
    return max(total - slow, 0.2) * ledger.ENTRY_TICKS, slow


def _spike_rate(sums: FloatArray) -> float:
    """Per sample, where one stretch with a real defect does not set what is usual."""
    counts = np.array([part[:, ledger.SPIKES].sum() for part in np.array_split(sums, 12)])
    usual = np.minimum(counts, 3 * np.median(counts) + 3).sum()
    return float((usual + 1) / (sums[:, ledger.SAMPLES].sum() + 1))


def _ramps(sums: FloatArray, norms: Norms, limit: float) -> Iterator[Ramp]:
    """The likeliest wear of each kind that beats both health and passing faults."""
    groups = _by_age(sums)
    recent = np.cumsum(groups[:, : ledger.NOISE.start], axis=0).T
    edges = recent[ledger.TICKS]
    if edges[-1] < 2 * YOUNGEST_TICKS:
        return
    for kind, threshold in zip(WEAR_KINDS, norms.thresholds, strict=True):
        rules = _RULES[kind]
        most_seen = (recent[ledger.VOTES[kind]] / np.maximum(edges, YOUNGEST_TICKS)).max()
        if most_seen < rules.unseen or recent[ledger.SPIKES, -1] < rules.fewest_spikes:
            continue
        signs = Signs(groups[:, ledger.TICKS], rules.odds(groups, norms, limit))
        # A steady error is far quicker to fit, and explains well over half of what a ramp does.
        if signs.steady_odds.max() > threshold / 2:
            fit = posterior(signs, rules.faulty_share)
            if fit.against_health > threshold and (ramp := _ramp(kind, fit, recent, norms, limit)):
                yield ramp


def _ramp(
    kind: FaultKind, fit: Posterior, recent: FloatArray, norms: Norms, limit: float
) -> Ramp | None:
    """None if passing faults are likelier. `recent` has each column summed from now backwards."""
    rules, age, wear = _RULES[kind], float(fit.weights @ fit.ages), float(fit.weights @ fit.wears)
    ticks, votes = recent[ledger.TICKS], ledger.VOTES[kind]
    earlier = min(2 * age, ticks[-1])
    ages = age, min(age, (1 - _LEAST_BASELINE) * earlier), earlier
    during, after_baseline, with_baseline = np.array([np.interp(ages, ticks, r) for r in recent]).T
    # What the segmenter saw before the onset as well is a lasting fault, or the sensor's nature.
    baseline = with_baseline - after_baseline
    seen = max(float(during[votes] / age - baseline[votes] / baseline[ledger.TICKS]), 0)
    odds = fit.against_faults + _SEEN_ODDS * (seen - norms.least_seen)
    lingering = np.sqrt(norms.slow * during[ledger.VOUCHED] / max(during[ledger.WEIGHT], 1))
    if kind == "drift":
        odds -= _VAGUE_ODDS * max(lingering / limit - _VAGUE_SHARE, 0)
    if odds < rules.least_odds or with_baseline[ledger.SPIKES] < rules.fewest_spikes:
        return None
    doubt = np.hypot(rules.scale_doubt, rules.bias * lingering / (wear * limit))
    return Ramp(kind, fit.against_health, seen, age, wear, fit.ticks_left(doubt))


def _by_age(sums: FloatArray) -> FloatArray:
    """Groups of entries, newest first."""
    newest_first = sums[::-1]
    slots = np.log(np.cumsum(newest_first[:, ledger.TICKS])) // np.log(_GROWTH)
    return np.add.reduceat(newest_first, np.flatnonzero(np.diff(slots, prepend=-1)))


def _drift_odds(groups: FloatArray, norms: Norms, limit: float) -> FloatArray:
    ticks, weight, total = groups.T[[ledger.VOUCHED, ledger.WEIGHT, ledger.WEIGHTED_ERROR], :, None]
    weight = np.where(ticks > 0, weight, 1)
    error = total / weight
    variance = (norms.quick + norms.slow * ticks) / weight
    width = _FREEDOM * (variance + _FINEST_ERROR**2 + (_UNEVEN_DRIFT * error) ** 2)
    drifts = limit * np.array([[SIZES], [-SIZES]])
    odds = (_FREEDOM + 1) / 2 * np.log((width + error**2) / (width + (error - drifts) ** 2))
    return odds * (ticks / (ticks + _HALF_TICKS))


def _erratic_odds(groups: FloatArray, norms: Norms, limit: float) -> FloatArray:
    """The ledger's odds, interpolated between its levels of noise and none."""
    levels = np.r_[0, ledger.NOISE_LEVELS]
    wanted, known = (np.arcsinh(noise / levels[1]) for noise in (limit * SIZES, levels))
    places = np.arange(len(levels))
    nearness = np.maximum(1 - np.abs(np.interp(wanted, known, places) - places[1:, None]), 0)
    return _NOISE_WEIGHT * (groups[:, ledger.NOISE] @ nearness)[None]


def _spike_odds(groups: FloatArray, norms: Norms, limit: float) -> FloatArray:
    counts, samples = groups.T[[ledger.SPIKES, ledger.SAMPLES], :, None]
    rates = FAILED_SPIKE_SHARE * SIZES
    poisson = counts * np.log1p(rates / norms.spikes) - samples * rates
    return (poisson / (1 + _SPIKE_CLUSTERING * counts))[None]


class _Rules(NamedTuple):
    """How one kind of wear is weighed.

    Its rivals, passing faults, fill `faulty_share` of the time and must lose by `least_odds`. It
    is not looked for below a share `unseen` of the segmenter's votes.

    However long it is watched, its size may be misjudged: by a share `scale_doubt`, as with noise
    that is not Gaussian, and by a share `bias` of the virtual sensor's lingering error.
    """

    odds: Callable[[FloatArray, Norms, float], FloatArray]
    faulty_share: float
    least_odds: float
    unseen: float
    scale_doubt: float
    bias: float = 0
    fewest_spikes: int = 0


_RULES: dict[FaultKind, _Rules] = {
    "drift": _Rules(_drift_odds, 0.25, least_odds=3.0, unseen=0.12, scale_doubt=0.008, bias=0.45),
    "erratic": _Rules(_erratic_odds, 0.05, least_odds=3.8, unseen=0.05, scale_doubt=0.06, bias=0.4),
    "spike": _Rules(
        _spike_odds, 0.05, least_odds=1.9, unseen=0.02, scale_doubt=0.05, fewest_spikes=2
    ),
}
