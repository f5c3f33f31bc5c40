"""Readings that share their times, between a message and a channel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unshaken.core.arrays import FloatArray
from unshaken.core.channel import Role


class Signal(NamedTuple):
    name: str
    unit: str | None = None
    role: Role | None = None


class Stamping(NamedTuple):
    """Where times come from: the field `name`, or else arrival. `tick_s` is None until known.

    All that has one `sender` is on one clock.
    """

    sender: str
    name: str | None
    tick_s: float | None
    rate_hz: float | None = None


@dataclass(frozen=True, slots=True)
class Rows:
    """In a batch with a rate, each stamp is the batch's start and `after_s` counts on from it."""

    stamps: FloatArray
    after_s: FloatArray
    arrived_s: FloatArray
    values: NDArray[Any]

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        if len(parts) == 1:
            return parts[0]
        arrays = ((p.stamps, p.after_s, p.arrived_s, p.values) for p in parts)
        return cls(*map(np.concatenate, zip(*arrays, strict=True)))

    @property
    def last_batch_s(self) -> float:
        """How long a stretch the last message held, once the stamps are seconds."""
        first = np.searchsorted(self.arrived_s, self.arrived_s[-1])
        return float(self.stamps[-1] - self.stamps[first])

    def at(self, times_s: FloatArray) -> "Rows":
        return Rows(times_s, self.after_s, self.arrived_s, self.values)

    def only(self, columns: Sequence[int]) -> "Rows":
        return Rows(self.stamps, self.after_s, self.arrived_s, self.values[:, columns])

    def __getitem__(self, rows: slice | NDArray[Any]) -> "Rows":
        return Rows(self.stamps[rows], self.after_s[rows], self.arrived_s[rows], self.values[rows])

    def __len__(self) -> int:
        return len(self.stamps)


class Block(NamedTuple):
    """A column per signal. Radio readings have `LINK_COLUMNS`, and their measure as one signal."""

    stamping: Stamping
    signals: tuple[Signal, ...]
    rows: Rows
    is_radio: bool = False


LINK_COLUMNS = ("tx", "rx", "channel", "value")
