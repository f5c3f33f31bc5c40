"""Judging a model's sensors chunk by chunk, in bounded memory. A whole file is one chunk."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from unshaken.core.channel import Channel
from unshaken.core.errors import InputError
from unshaken.core.findings import Fault, NotEvaluated
from unshaken.core.tape import Sorter
from unshaken.core.threads import one_thread_per_product
from unshaken.core.units import conversion
from unshaken.core.wording import unit_text
from unshaken.faults.continuity import Continuity
from unshaken.faults.default.model import FaultModel
from unshaken.faults.default.survey import in_unit
from unshaken.faults.default.watch import LaneWatch
from unshaken.faults.results import DEFAULT_LIMIT, SensorLimits
from unshaken.faults.screening import MIN_SAMPLES, exemption

if TYPE_CHECKING:
    from unshaken.faults.detection import Model


class Follower:
    """`take` samples, then `advance`. It hands over each fault as it closes, and keeps none.

    `units` are those of the log's channels, in the order in which they came.
    """

    def __init__(
        self, model: "Model", limits: Mapping[str, SensorLimits], *, traces: bool = False
    ) -> None:
        if not isinstance(model, FaultModel):
            raise InputError("only a model of the default method can follow a stream")
        self.continuity = Continuity(model.sensors)
        self.units: dict[str, str | None] = {}
        self._given, self._left_out = limits, dict[str, str]()
        self._sorter, self._orphans = Sorter(), list[Fault]()
        self._use(model, traces)

    @property
    def limits(self) -> dict[str, float]:
        """The error at which each sensor has failed, in the model's unit."""
        return {name: self._limit(name) for name in self.sensors}

    @property
    def open(self) -> list[Fault]:
        """The faults that are certain and may still grow."""
        judged = (fault for lane in self.lanes for fault in lane.book)
        return [*self.continuity.open, *map(self.sized, judged)]

    def take(self, chunk: Iterable[Channel]) -> None:
        channels = list(chunk)
        for channel in channels:
            self._meet(channel)
        # A lane counts its clock's rows, also those in which only other lanes' sensors were read.
        whole = (channel for rows in self._sorter.sort(channels) for channel in rows.channels)
        usable = [c for c in map(self._in_model_unit, whole) if c is not None]
        self.continuity.update(usable)
        for lane in self.lanes:
            lane.push(usable)

    def advance(self, *, ended: bool = False) -> tuple[list[Fault], list[NotEvaluated]]:
        """The faults, and the spells outside the learned range, that have closed."""
        faults, spells, self._orphans = self._orphans, list[NotEvaluated](), []
        faults += self.continuity.close(ended=ended)
        for lane in self.lanes:
            if ended or lane.is_due:
                with one_thread_per_product():
                    judged, unfamiliar = lane.advance(ended=ended)
                faults, spells = faults + judged, spells + unfamiliar
        return faults, spells

    def adopt(self, model: FaultModel, history: Sequence[Channel], recent: list[Channel]) -> None:
        """Go on with a model learned from `history`, whose unbroken end is `recent`.

        What the old model had judged stands, and the faults that it left open go on.
        """
        since_s = {name: lane.settled_s(name) for lane in self.lanes for name in lane.book.faults}
        starts_s = {c.name: c.require_time().start_s for c in recent}
        inherited = [fault for lane in self.lanes for fault in lane.book]
        self._use(model, traces=False)
        self._left_out |= model.exempt
        self.continuity.adopt(model.sensors, recent)
        for lane in self.lanes:
            for name, own in lane.book.faults.items():
                lane.since_s[name] = since_s.get(name, starts_s.get(name, -math.inf))
                own += [fault for fault in inherited if fault.channel == name]
            lane.push(history)
        self._orphans += [fault for fault in inherited if fault.channel not in self.sensors]

    def restart(self) -> None:
        """Judge all that has come, and let the lanes begin anew."""
        with one_thread_per_product():
            self._orphans += [f for lane in self.lanes for f in lane.advance(ended=True)[0]]
        self._use(self.model, traces=False)

    def sized(self, fault: Fault) -> Fault:
        """The fault with its size as a share of the range that the user gave, if they did."""
        given = self._given.get(fault.channel, SensorLimits()).range
        if not (given and fault.size and fault.channel in self.sensors):
            return fault
        ratio = self.sensors[fault.channel].span / self._span(fault.channel)
        return replace(fault, size=fault.size * ratio)

    def factor(self, name: str) -> float:
        """From the model's unit to the log's."""
        return conversion(self.sensors[name].unit, self.units.get(name)) or 1.0

    def is_judged(self, name: str) -> bool:
        return name in self.sensors and self.continuity.has_read(name)

    def unjudged(self) -> Iterator[NotEvaluated]:
        for name in self.units | self.sensors:
            if name not in self.sensors:
                yield NotEvaluated(name, self._left_out[name])
            elif name not in self.units:
                yield NotEvaluated(name, "in the model, but not in this log")
            elif not self.is_judged(name):
                yield NotEvaluated(name, self._misfits.get(name, "no readings"))

    def conversions(self) -> Iterator[str]:
        for name in filter(self.is_judged, self.units):
            logged, learned = unit_text(self.units[name]), unit_text(self.sensors[name].unit)
            if not math.isclose(self.factor(name), 1, rel_tol=1e-5):
                yield f"{name} was converted from {logged} to the model's {learned}."
            elif bool(logged) != bool(learned):
                yield f"{name} is taken to be in {logged or learned} in both the log and the model."

    def _use(self, model: FaultModel, traces: bool) -> None:
        self.model, self.sensors = model, {traits.name: traits for traits in model.sensors}
        self.lanes = [LaneWatch(model, lane, traces=traces) for lane in model.lanes]
        self._known = {c.name: c for lane in model.lanes for c in lane.panel.lane.channels}
        self._misfits: dict[str, str] = {}

    def _meet(self, channel: Channel) -> None:
        name = channel.name
        if name not in self.units:
            self.units[name] = channel.unit
            if name not in self.sensors:
                self._left_out[name] = self.model.exempt.get(name) or _why_unknown(channel)

    def _in_model_unit(self, channel: Channel) -> Channel | None:
        traits = self._known.get(channel.name)
        if traits is None or channel.unit == traits.unit:
            return channel
        converted = in_unit(channel, traits.unit)
        if converted is None:
            logged, learned = unit_text(channel.unit), unit_text(traits.unit)
            self._misfits[channel.name] = f"in {logged}, but the model learned it in {learned}"
        return converted

    def _span(self, name: str) -> float:
        given = self._given.get(name, SensorLimits()).range
        return (
            self.sensors[name].span if given is None else (given[1] - given[0]) / self.factor(name)
        )

    def _limit(self, name: str) -> float:
        given = self._given.get(name, SensorLimits()).limit
        return DEFAULT_LIMIT * self._span(name) if given is None else given / self.factor(name)


def rehearse(model: FaultModel) -> None:
    """Judge a few made-up readings, so that no stream waits while the compiled loops load."""
    follower = Follower(model, {})
    for traits in model.sensors[:1]:
        ramp = np.linspace(traits.low, traits.high, MIN_SAMPLES)
        follower.take([Channel.uniform(traits.name, ramp, rate_hz=1 / traits.step_s)])
    follower.advance(ended=True)


def _why_unknown(channel: Channel) -> str:
    """A first chunk may be too short to tell what a channel is."""
    why = exemption(channel) if len(channel) >= MIN_SAMPLES or channel.time is None else None
    return why.reason if why else "not in the model"
