"""Finding shocks in a vertical that never ends, and keeping the calibration up to date."""

from collections import deque
from dataclasses import replace

import numpy as np

from unshaken.core.channel import Channel
from unshaken.core.findings import Shock
from unshaken.shocks.detector.calibration import Calibration, calibrate
from unshaken.shocks.detector.stream import ShockStream
from unshaken.shocks.levelling import Mount, Part
from unshaken.shocks.model import ShockModel
from unshaken.shocks.vertical import STILLEST, Stretch, Vertical

# A calibration reads as much of the past as one of a file does, or less at over 2 kHz.
_MEMORY_S, _MOST_SAMPLES = 960.0, 2_000_000
# It is renewed early if the ride gets this much louder than any that it knows, for this long.
_LOUDER, _LOUD_S = 2.0, 12


class Listener:
    """Without a model that suits the sensor, the first `warm_up_s` wait for a calibration.

    That is renewed each time twice as much has been heard, at least every `_MEMORY_S`, and when
    a vehicle moves off. `never_moves` says that it was last made from a constant.
    """

    def __init__(self, mount: Mount, model: ShockModel | None, warm_up_s: float) -> None:
        self._mount, self._model, self._rate_hz = mount, model, mount.pace.rate_hz
        self.caveat = model.caveat(mount.name, self._rate_hz, mount.unit) if model else None
        self._is_frozen = bool(model and not self.caveat)
        self.never_moves = False
        self._calibration: Calibration | None = None
        self._stream: ShockStream | None = None
        self._waiting: list[Part] = []
        self._past: deque[Part] = deque()
        self._levels: deque[float] = deque(maxlen=_LOUD_S)
        self._held = self._heard = 0
        self._due = 0 if self._is_frozen else round(warm_up_s * self._rate_hz)
        self._loudest = self._known_loudest = 0.0

    def update(self, parts: list[Part], *, ended: bool) -> list[Shock]:
        self._waiting += parts
        if not (self._is_frozen and self._calibration):
            self._remember(parts)
            is_louder = self._loudest > _LOUDER * self._known_loudest > 0
            is_due = self._heard >= self._due or is_louder or (ended and not self._calibration)
            if is_due and self._past:
                self._calibrate()
        if self._calibration is None:
            return []
        waiting, self._waiting = self._waiting, []
        return [shock for part in waiting for shock in self._search(part, self._calibration)]

    def _search(self, part: Part, calibration: Calibration) -> list[Shock]:
        if self._stream is None:
            self._stream = ShockStream(calibration, channel=self._mount.name, start_s=part.start_s)
        self._stream.calibration = calibration
        found = self._stream.update(part.values)
        if part.is_last:
            found, self._stream = found + self._stream.finish(), None
        return [_later(shock, part.drift.at(shock.peak_s)) for shock in found]

    def _remember(self, parts: list[Part]) -> None:
        second = round(self._rate_hz)
        for part in parts:
            self._past.append(part)
            self._held += len(part.values)
            self._heard += len(part.values)
            seconds = part.values[: len(part.values) // second * second].reshape(-1, second)
            self._levels.extend(np.einsum("ij,ij->i", seconds, seconds) / second)
            if len(self._levels) == _LOUD_S:
                self._loudest = float(np.sqrt(np.median(self._levels)))
        most = min(_MEMORY_S * self._rate_hz, _MOST_SAMPLES)
        while self._past and self._held - len(self._past[0].values) >= most:
            self._held -= len(self._past.popleft().values)

    def _calibrate(self) -> None:
        mount, runs = self._mount, dict[float, list[Part]]()
        for part in self._past:
            runs.setdefault(part.start_s, []).append(part)
        values = [np.concatenate([part.values for part in run]) for run in runs.values()]
        stretches = tuple(Stretch(at, self._rate_hz, v) for at, v in zip(runs, values, strict=True))
        signal = Channel(mount.name, values[0], mount.unit)
        vertical = Vertical(mount.name, mount.names, mount.unit, self._rate_hz, stretches, signal)
        self.never_moves = vertical.never_moves and not self._is_frozen
        if self._model:
            self._calibration = self._model.calibration_for(vertical, None)
        else:
            self._calibration = calibrate(values, rate_hz=self._rate_hz, unit=mount.unit)
        level = STILLEST if self.never_moves else self._calibration.level
        self._known_loudest = max(self._loudest, level)
        self._due = self._heard + min(self._heard, round(_MEMORY_S * self._rate_hz))


def _later(shock: Shock, by_s: float) -> Shock:
    start_s, end_s, peak_s = shock.start_s + by_s, shock.end_s + by_s, shock.peak_s + by_s
    return replace(shock, start_s=start_s, end_s=end_s, peak_s=peak_s)
