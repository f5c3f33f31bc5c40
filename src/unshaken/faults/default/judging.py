"""Judging one block of a lane's ticks, with a margin on each side to look at."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import BoolArray, FloatArray, runs
from unshaken.core.findings import Fault, NotEvaluated
from unshaken.faults.default.blame import blame
from unshaken.faults.default.clipping import clips
from unshaken.faults.default.cues import COMMON, JUMP, PEAK, RARE, ROUGH, TYPICAL, Expectation
from unshaken.faults.default.episodes import DEFECT_SCORE, FROZEN_KINDS, Episode, covered
from unshaken.faults.default.evidence import Witness
from unshaken.faults.default.feed import Samples, Stretch
from unshaken.faults.default.ledger import Entries, tally
from unshaken.faults.default.model import FaultModel, LaneModel
from unshaken.faults.default.panel import Panel, folds_of
from unshaken.faults.default.referee import rule
from unshaken.faults.default.ticks import Ticks, summarise

_UNFAMILIAR = "it or its neighbours are outside the range that was learned"
_UNFAMILIAR_TICKS = 8
# As shares of the range: the widest spread worth showing, and the least error worth a finding.
_VAGUEST, _TRIVIAL = 0.25, 0.01


class Traces(NamedTuple):
    """What the sensors should have read, in their units, and how far off that may be."""

    seconds: FloatArray
    expected: FloatArray
    spread: FloatArray


class Judgement(NamedTuple):
    """`frozen_until_s` is, for each sensor, when the value that it began the block with changed."""

    faults: list[Fault]
    unfamiliar: list[NotEvaluated]
    entries: Entries
    traces: Traces
    frozen_until_s: list[float | None]


def judge(model: FaultModel, lane: LaneModel, stretch: Stretch, core: slice) -> Judgement:
    """The findings within the ticks `core` of `stretch`."""
    panel, seconds = lane.panel, stretch.seconds
    ticks = summarise(stretch, panel.lane)
    folds = None if lane.fold_ticks is None else folds_of(stretch, lane.fold_ticks)
    strays = _strays(lane, ticks, seconds)
    blamed = blame(panel, model.segmenter, ticks, folds, strays)
    ruling = rule(panel, ticks, blamed, is_tuned=lane.fold_ticks is None)
    episodes = strays + [
        episode
        for episode in ruling.episodes
        if episode.score >= model.threshold
        and not any(s.sensor == episode.sensor and s.overlaps(episode) for s in strays)
    ]
    traces = _in_units(lane, _quotable(panel, blamed.expected, episodes, ticks), seconds)

    faults, unfamiliar, frozen = [], [], []
    for sensor, traits in enumerate(panel.lane.sensors):
        samples, own = stretch.samples[sensor], [e for e in episodes if e.sensor == sensor]
        failed = {panel.lane.sensors[e.sensor].name for e in episodes if any(map(e.overlaps, own))}
        vouchers = [name for name in panel.vouchers(sensor) if name not in failed]
        usual = panel.habits.usual[sensor, [ROUGH, PEAK, JUMP], [COMMON, RARE, TYPICAL]]
        witness = Witness(traits, samples, traces.expected[sensor], vouchers, *usual * traits.span)
        faults += _faults(witness, own, _stops(lane, sensor), core)
        frozen.append(_frozen_until_s(samples, core))
        if lane.fold_ticks is None:
            unfamiliar += _unfamiliar(traits.name, ruling.unfamiliar[sensor, core], seconds[core])

    # A frozen reading says nothing about wear, nor does a stretch that is mostly unfamiliar.
    ignored = covered((e for e in episodes if e.kind in FROZEN_KINDS), ruling.unfamiliar.shape)
    ignored[ruling.unfamiliar.mean(axis=1) > 0.5] = True
    entries = tally(panel.own(ticks), blamed, ignored, seconds, core)
    return Judgement(faults, unfamiliar, entries, Traces(*(t[..., core] for t in traces)), frozen)


def _strays(lane: LaneModel, ticks: Ticks, seconds: FloatArray) -> list[Episode]:
    found = []
    for sensor, traits in enumerate(lane.panel.lane.sensors):
        for stray in (stray for stray in lane.strays if stray.channel == traits.name):
            if len(at := np.flatnonzero(stray.covers(seconds) & ticks.present[sensor])):
                found.append(Episode.plain(sensor, at[0], at[-1] + 1, DEFECT_SCORE, stray.kind))
    return found


def _quotable(
    panel: Panel, expected: Expectation, episodes: list[Episode], ticks: Ticks
) -> Expectation:
    """Without the estimates that are vague, or that have learned to follow a recurring fault."""
    good = expected.vouched & (expected.sigma[0] < _VAGUEST)
    good &= np.array([bool(panel.vouchers(sensor)) for sensor in range(len(good))])[:, None]
    for episode in (episode for episode in episodes if episode.kind == "unknown"):
        level, before = ticks.level[episode.ticks], ticks.level[episode.sensor, episode.start - 1]
        if np.abs(level - expected.mean[0][episode.ticks]).sum() < np.abs(level - before).sum() / 2:
            good[episode.ticks] = False
    return expected._replace(vouched=good)


def _in_units(lane: LaneModel, expected: Expectation, seconds: FloatArray) -> Traces:
    low, high = np.array([(s.low, s.high) for s in lane.panel.lane.sensors]).T[..., None]
    known = np.where(expected.vouched, high - low, np.nan)
    return Traces(seconds, expected.mean[0] * known + (low + high) / 2, expected.sigma[0] * known)


def _stops(lane: LaneModel, sensor: int) -> FloatArray:
    """Where the sensor rests by nature. In the log under test, only a floor proves that."""
    traits, habits = lane.panel.lane.sensors[sensor], lane.panel.habits
    levels = habits.rest_levels[sensor, habits.rest_visits[sensor] > 0].astype(np.float64)
    stops = levels * traits.span + (traits.low + traits.high) / 2
    if lane.fold_ticks is not None and habits.stillness[sensor] < 0.5:
        return stops[(levels < 0) & (traits.low > -0.05 * traits.span)]
    return stops


def _faults(
    witness: Witness, episodes: list[Episode], stops: FloatArray, core: slice
) -> list[Fault]:
    samples = witness.samples
    rows = samples.of_ticks(core.start, core.stop)
    if rows.start == rows.stop:
        return []
    per_tick = len(samples.values) / len(witness.expected)
    clipped = [witness.clipping(c) for c in clips(samples.values, witness.traits, stops, per_tick)]
    others = [fault for fault in map(witness.fault, episodes) if not _is_trivial(fault)]
    # Beside clipping, what has no name is only the shape that the clipping left.
    others = [fault for fault in others if not (clipped and fault.kind == "unknown")]
    others = [fault for fault in others if not any(_explains(c, fault) for c in clipped)]
    found = others + [c for c in clipped if not any(_overlap_s(c, f) > 0 for f in others)]
    first_s, last_s = samples.seconds[rows].min(), samples.seconds[rows].max()
    return [
        replace(f, start_s=float(max(f.start_s, first_s)), end_s=float(min(f.end_s, last_s)))
        for f in found
        if f.start_s <= last_s and f.end_s >= first_s
    ]


def _is_trivial(fault: Fault) -> bool:
    return fault.kind in ("drift", "offset", "gain") and (fault.size or 0) < _TRIVIAL


def _explains(clipping: Fault, fault: Fault) -> bool:
    """A clipped reading is flat and too low, but it does not leap there as a hard-over does."""
    mostly = _overlap_s(clipping, fault) >= (fault.end_s - fault.start_s) / 2
    return mostly and fault.kind != "hard_over"


def _overlap_s(one: Fault, other: Fault) -> float:
    return min(one.end_s, other.end_s) - max(one.start_s, other.start_s)


def _unfamiliar(name: str, beyond: BoolArray, seconds: FloatArray) -> list[NotEvaluated]:
    return [
        NotEvaluated(name, _UNFAMILIAR, float(seconds[start]), float(seconds[stop - 1]))
        for start, stop in runs(beyond)
        if stop - start >= _UNFAMILIAR_TICKS
    ]


def _frozen_until_s(samples: Samples, core: slice) -> float | None:
    rows = samples.of_ticks(core.start, core.stop)
    if not rows.start:
        return None
    same = np.argmin(np.r_[samples.values[rows] == samples.values[rows.start - 1], False])
    return float(samples.seconds[rows.start + same - 1]) if same else None
