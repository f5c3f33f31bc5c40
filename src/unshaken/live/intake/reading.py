"""The way from messages to samples, and what the user says about it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from unshaken.core.errors import InputError
from unshaken.formats.options import Options, as_patterns, as_units
from unshaken.live.intake.decoder import Decoder
from unshaken.live.intake.inbox import Message
from unshaken.live.intake.radio import Radio
from unshaken.live.intake.signals import Samples, Signals
from unshaken.live.intake.timeline import Timeline
from unshaken.live.tally import Tally

_MOST_LATENESS_S = 60
# A silence shorter than this may be the network's or this computer's, and is not the sensors'.
_GRACE_S = 3.0


@dataclass(frozen=True)
class Reading:
    """How to read a stream. All but the last two are as in `unshaken.read`.

    `time="arrival"` ignores the senders' own times. A reading may come `lateness_s` after a later
    one. `tx` is the node that sent the radio readings which name no sender.
    """

    time: str | None = None
    time_unit: str | None = None
    rate_hz: float | None = None
    units: str | Mapping[str, str] | None = None
    channels: str | Iterable[str] | None = None
    date_order: str | None = None
    decimal: str | None = None
    lateness_s: float = 0.5
    tx: str | None = None

    def __post_init__(self) -> None:
        self.options()
        if not 0 <= self.lateness_s <= _MOST_LATENESS_S:
            raise InputError(
                f"the lateness is {self.lateness_s:g} s; it must be 0 to {_MOST_LATENESS_S} s"
            )

    def options(self) -> Options:
        return Options(
            time=self.time,
            time_unit=self.time_unit,
            rate_hz=self.rate_hz,
            units=as_units(self.units),
            channels=as_patterns(self.channels),
            date_order=self.date_order,
            decimal=self.decimal,
        )


class Intake:
    """Channels are named without `shared`, the start that all topics have in common."""

    def __init__(
        self, reading: Reading, tally: Tally, *, shared: str = "", measure: str | None = None
    ) -> None:
        options, self._lateness_s = reading.options(), reading.lateness_s
        self.timeline = Timeline()
        self._decoder = Decoder(options, self.timeline, tally, shared=shared, tx=reading.tx)
        self._signals = Signals(options, self.timeline, tally, lateness_s=reading.lateness_s)
        self._radio = Radio(self.timeline, tally, measure)

    def take(
        self, messages: list[Message], wall_s: float, *, ended: bool = False
    ) -> tuple[list[Samples], pl.DataFrame | None]:
        """The sensors' samples that have waited long enough, and the radio readings."""
        for block in self._decoder.decode(messages, wall_s, ended=ended):
            (self._radio if block.is_radio else self._signals).add(block)
        return self._signals.release(wall_s, ended=ended), self._radio.release(ended=ended)

    def settled_s(self, wall_s: float) -> float | None:
        """A time on the timeline, before which all should have come by now."""
        wait_s = self._lateness_s + _GRACE_S + max(self._signals.batch_s, self._radio.batch_s)
        settled_s = self.timeline.now_s(wall_s) - wait_s
        return settled_s if math.isfinite(settled_s) else None
