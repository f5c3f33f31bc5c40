"""Blocks of radio readings as the table that presence takes."""

import numpy as np
import polars as pl

from unshaken.live.intake.clock import Clock
from unshaken.live.intake.rows import Block, Rows
from unshaken.live.intake.timeline import Timeline
from unshaken.live.limits import MAX_CHANNELS
from unshaken.live.tally import Tally


class Radio:
    """Readings stay in order of arrival, since presence sorts them itself.

    The first one decides the `measure`, unless a model has.
    """

    def __init__(self, timeline: Timeline, tally: Tally, measure: str | None) -> None:
        self._timeline, self._tally, self.measure = timeline, tally, measure
        self._senders: dict[tuple[str, str | None], tuple[Clock, list[Rows]]] = {}

    @property
    def batch_s(self) -> float:
        return max((clock.batch_s for clock, _ in self._senders.values()), default=0.0)

    def add(self, block: Block) -> None:
        measure, key = block.signals[0].name, block.stamping[:2]
        self.measure = self.measure or measure
        if measure != self.measure:
            cause = f"radio readings have {measure}, where {self.measure} is needed"
            self._tally.add("malformed", len(np.unique(block.rows.arrived_s)), cause)
        elif key in self._senders:
            self._senders[key][1].append(block.rows)
        elif len(self._senders) < MAX_CHANNELS:
            self._senders[key] = Clock(block.stamping, self._timeline, self._tally), [block.rows]
        else:
            self._tally.add("over_limit", len(block.rows))

    def release(self, *, ended: bool) -> pl.DataFrame | None:
        """`time_s`, `tx`, `rx`, the measure and `channel`, which may be null."""
        placed = []
        for clock, arrived in self._senders.values():
            placed += clock.place(arrived, width=1, ended=ended)
            arrived.clear()
        if not placed:
            return None
        rows = Rows.joined(placed)
        if len(self._senders) > 1:
            rows = rows[np.argsort(rows.stamps, kind="stable")]
        self._tally.add("values", len(rows))
        tx, rx, channel = (pl.Series(rows.values[:, n].tolist(), dtype=pl.String) for n in range(3))
        values = rows.values[:, -1].astype(np.float64)
        named = {"time_s": rows.stamps, "tx": tx, "rx": rx, str(self.measure): values}
        return pl.DataFrame(named | {"channel": channel}, nan_to_null=True)
