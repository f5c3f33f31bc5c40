"""Grouping sensors of like pace, so that each group is judged on one grid of ticks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median_low

from unshaken.core.recording import Recording
from unshaken.core.timebase import TimeBase
from unshaken.faults.traits import Traits

# Faster sensors are summarised ten times a second; their spikes are still found by the sample.
SHORTEST_TICK_S = 0.1
# A short log is cut finer than that, to have this many ticks to learn from.
_FEWEST_TICKS = 600
# Paces within this ratio are alike: of sensors in a lane, and of logs under one model.
PACE_RATIO = 2.5
# Far faster context is thinned to about this many samples a tick, or a stream would hold them all.
_CONTEXT_SAMPLES = 128


@dataclass(frozen=True)
class Lane:
    """`sensors` are judged every `tick_s`; `context` only helps to predict them.

    Where all share a clock, a tick is `rows_per_tick` rows, which no jitter can disturb.
    """

    tick_s: float
    rows_per_tick: int | None
    sensors: tuple[Traits, ...]
    context: tuple[Traits, ...] = ()

    @property
    def channels(self) -> tuple[Traits, ...]:
        return self.sensors + self.context

    def paced_by(self, recordings: Sequence[Recording]) -> "Lane":
        """The same lane, counting rows if its channels share a clock of like pace in each log."""
        clocks = [self._clocks(recording) for recording in recordings]
        rates_hz = [clock.rate_hz or 0 for found in clocks for clock in found]
        if any(len(found) > 1 for found in clocks) or max(rates_hz) > PACE_RATIO * min(rates_hz):
            return replace(self, rows_per_tick=None)
        is_dense = not any(c.blank_rows for c in self.sensors)
        rate_hz = 1 / min(c.step_s for c in self.sensors) if is_dense else median_low(rates_hz)
        return replace(self, rows_per_tick=max(round(self.tick_s * rate_hz), 1))

    def _clocks(self, recording: Recording) -> set[TimeBase]:
        names = {traits.name for traits in self.channels}
        return {c.time for c in recording if c.name in names and c.time is not None}


def plan_lanes(
    sensors: Sequence[Traits], context: Sequence[Traits], duration_s: float
) -> list[Lane]:
    """The lanes, fastest first. Each has the sensors of faster lanes among its context."""
    shortest_s = min(SHORTEST_TICK_S, duration_s / _FEWEST_TICKS)
    waiting = _with_shared_hold(sensors)
    ticks_s = {s.name: s.update_s * max(round(shortest_s / s.update_s), 1) for s in waiting}
    lanes: list[Lane] = []
    while waiting:
        slowest_s = PACE_RATIO * min(ticks_s[s.name] for s in waiting)
        members = tuple(s for s in waiting if ticks_s[s.name] <= slowest_s)
        waiting = [s for s in waiting if ticks_s[s.name] > slowest_s]
        faster = (s for lane in lanes for s in lane.sensors)
        tick_s = _common_tick(members, ticks_s)
        around = tuple(_thinned(traits, tick_s) for traits in (*context, *faster))
        lanes.append(Lane(tick_s, None, members, around))
    return lanes


def _thinned(context: Traits, tick_s: float) -> Traits:
    """By an odd step, which seldom keeps time with a hum."""
    step = int(tick_s / context.update_s / _CONTEXT_SAMPLES)
    if step < 2 or context.blank_rows:
        return context
    return replace(context, hold=context.hold * (step | 1))


def _common_tick(sensors: Sequence[Traits], ticks_s: Mapping[str, float]) -> float:
    """The usual tick, or a longer one if some sensor would otherwise skip ticks."""
    usual_s = median_low(ticks_s[s.name] for s in sensors)
    slowest_s = max(s.update_s for s in sensors)
    return slowest_s if slowest_s > 1.25 * usual_s else usual_s


def _with_shared_hold(sensors: Sequence[Traits]) -> list[Traits]:
    """A sensor that changes too seldom to show its hold has that of those logged with it."""
    held = []
    for sensor in sensors:
        alike = [s for s in sensors if math.isclose(s.step_s, sensor.step_s, rel_tol=0.02)]
        holds = [s.hold for s in alike if s.hold > 1]
        all_held = bool(holds) and all(s.change_share <= 1.2 / min(holds) for s in alike)
        held.append(replace(sensor, hold=median_low(holds)) if all_held else sensor)
    return held
