"""Telling which channels a model can judge, and which come at a rate that it does not know."""

from collections.abc import Sequence

import numpy as np

from unshaken.core.channel import Channel
from unshaken.core.recording import Recording
from unshaken.core.tape import Table, Tape
from unshaken.faults.default.model import FaultModel
from unshaken.faults.detection import at_other_rates, is_like_pace
from unshaken.faults.screening import MIN_SAMPLES


class Router:
    """A clock's first rows wait until they show the model's pace, or else for `warm_up_s`.

    `strangers` holds a sentence on each sensor that must be judged without the model.
    """

    def __init__(self, model: FaultModel, warm_up_s: float) -> None:
        self.strangers: dict[str, str] = {}
        self._model, self._warm_up_s = model, warm_up_s
        self._steps_s = {traits.name: traits.step_s for traits in model.sensors}
        self._waiting, self._passed = Tape(), set[str]()

    def route(
        self, channels: Sequence[Channel], *, ended: bool
    ) -> tuple[list[Channel], list[Channel]]:
        """The samples for the model, and those that must do without it."""
        # One that joins a clock which has passed goes along, to stay in step with its fellows.
        clocks = {channel.time for channel in channels if channel.name in self._passed}
        held = self._waiting.table_of.keys() - self._passed
        ready = [c for c in channels if c.time in clocks and c.name not in held]
        self._waiting.append(c for c in channels if c.time not in clocks or c.name in held)
        for table in filter(len, self._waiting.tables):
            if ended or self._has_waited(table) or self._is_in_pace(table):
                own = table.channels()
                self.strangers |= at_other_rates(Recording("", tuple(own)), self._model)
                ready += own
                table.drop(len(table))
        self._passed.update(channel.name for channel in ready)
        if not self.strangers:
            return ready, []
        usual = [channel for channel in ready if channel.name not in self.strangers]
        return usual, [channel for channel in ready if channel.name in self.strangers]

    def _has_waited(self, table: Table) -> bool:
        span_s = abs(table.latest_s - table.time.start_s)
        return len(table) >= 2 * MIN_SAMPLES and span_s >= self._warm_up_s

    def _is_in_pace(self, table: Table) -> bool:
        sensors, verdicts = table.columns.keys() & self._steps_s, []
        for name in sensors:
            steps_s = np.diff(table.time.seconds[np.isfinite(table.columns[name].values)])
            if len(steps_s := steps_s[steps_s > 0]):
                verdicts.append(is_like_pace(self._steps_s[name] / float(np.median(steps_s))))
        return all(verdicts) and bool(verdicts or not sensors)
