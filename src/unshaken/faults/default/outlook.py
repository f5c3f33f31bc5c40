"""A sensor's health over time and its forecast, from its ledger."""

from collections.abc import Sequence

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.channel import Channel
from unshaken.core.findings import Fault, Forecast
from unshaken.core.timebase import TimeBase
from unshaken.core.wording import amount, duration
from unshaken.faults.default import ledger
from unshaken.faults.default.wear import Ramp
from unshaken.faults.results import FAILED_SPIKE_SHARE
from unshaken.faults.traits import Traits

_HEALTH_POINTS, _RECENT_ENTRIES = 400, 100
# However small its error, a sensor with a fault is not shown as sound.
_BEST_WHILE_FAULTY = 0.7
_MOST_LOST_TO_DOUBT = 0.1


def forecast(
    traits: Traits, ramp: Ramp, sums: FloatArray, seconds: FloatArray, limit: float
) -> Forecast:
    """`limit` is in the sensor's unit; `sums` and `seconds` are its entries in the ledger."""
    now_s, ticks = float(seconds[-1]), np.cumsum(sums[:, ledger.TICKS])
    onset_s = float(np.interp(ticks[-1] - ramp.age, np.r_[0, ticks], np.r_[seconds[0], seconds]))
    # A logger's pace may change, and it may pause; the usual pace of late is the best guess.
    tick_s = float(np.median((np.diff(seconds) / np.diff(ticks))[-_RECENT_ENTRIES:]))
    earliest_s, fails_at_s, latest_s = (now_s + left * tick_s for left in ramp.left)
    size, most = amount(ramp.wear * limit, traits.unit, 2), amount(limit, traits.unit, 2)
    grown = {
        "drift": f"Its error has grown to {size}, of a limit of {most},",
        "erratic": f"Its noise has grown to {size}, of a limit of {most},",
        "spike": f"Spikes have grown to {ramp.wear * FAILED_SPIKE_SHARE:.0%} of its readings, "
        f"of a limit of {FAILED_SPIKE_SHARE:.0%},",
    }[ramp.kind]
    evidence = f"{grown} over the last {duration(now_s - onset_s)}."
    wear = round(ramp.wear, 3)
    return Forecast(
        traits.name, ramp.kind, fails_at_s, earliest_s, latest_s, onset_s, wear, evidence
    )


def health(
    traits: Traits,
    sums: FloatArray,
    seconds: FloatArray,
    limit: float,
    faults: Sequence[Fault],
    wearing: Forecast | None,
) -> Channel:
    """One less the share of its limit that the sensor's known error takes up; NaN with no data."""
    starts = np.arange(0, len(seconds), len(seconds) // _HEALTH_POINTS + 1)
    ends_s = np.maximum.accumulate(seconds)[np.r_[starts[1:], len(seconds)] - 1]
    # Short of a finding, the segmenter's doubts are the early warning.
    columns = sums.T[[ledger.TICKS, ledger.SAMPLES, *ledger.VOTES.values()]]
    ticks, samples, *votes = np.add.reduceat(columns, starts, axis=1)
    score = np.where(samples > 0, 1 - _MOST_LOST_TO_DOUBT * (sum(votes) / ticks) ** 2, np.nan)
    if wearing:
        grown = np.interp(ends_s, [wearing.onset_s, ends_s[-1]], [0, wearing.wear])
        score = np.minimum(score, 1 - grown)
    for fault in faults:
        if not (wearing and fault.start_s >= wearing.onset_s and fault.kind == wearing.kind):
            first, last = np.searchsorted(ends_s, [fault.start_s, fault.end_s])
            during = slice(min(first, len(ends_s) - 1), last + 1)
            used = 0.5 if fault.size is None else fault.size * traits.span / limit
            grown = np.ones(1)
            if fault.kind == "drift":
                grown = np.linspace(0, 1, len(score[during]) + 1)[1:]
            score[during] = np.fmin(score[during], np.minimum(1 - used * grown, _BEST_WHILE_FAULTY))
    return Channel(traits.name, np.clip(score, 0, 1), None, TimeBase.stamped(ends_s))
