"""The longest exposure at which few enough of a ride's frames blur too much."""

from dataclasses import replace

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.vision.physics.camera import MAX_EXPOSURE_S
from unshaken.vision.routes.frames import Filming

SHORTEST_EXPOSURE_S = 1e-5
_TOLERANCE = 0.01
# A long ride is first searched on so many frames, and then tried this much above their answer.
_SCOUTS, _ABOVE_SCOUTS = 2000, 1.2
# Frames under this share of the limit are settled. The margin covers the sampling of their paths.
_SETTLED = 0.8


class ExposureSearch:
    """`allowed` is the share of the frames at `starts_s` that may exceed a limit.

    Blur only grows with the exposure. So once one has failed, shorter ones are tried only on the
    frames that blurred much in it. Ask for the highest limit first.
    """

    def __init__(self, filming: Filming, starts_s: FloatArray, allowed: float) -> None:
        self._filming, self._starts_s, self._allowed = filming, starts_s, allowed
        self._failed_s, self._most_px = 0.0, np.empty(0)

    def longest(self, limit_px: float) -> float:
        """It is `MAX_EXPOSURE_S` if that passes too, and 0 if not even the shortest does."""
        passes, fails, exposure_s = 0.0, np.inf, self._first_try(limit_px)
        while fails > passes * (1 + _TOLERANCE):
            exposure_s = float(np.clip(exposure_s, SHORTEST_EXPOSURE_S, MAX_EXPOSURE_S))
            blur_px = self._typical_worst(exposure_s, limit_px)
            passes, fails = (exposure_s, fails) if blur_px <= limit_px else (passes, exposure_s)
            if passes >= MAX_EXPOSURE_S or fails <= SHORTEST_EXPOSURE_S:
                break
            # Blur grows about as the exposure does. Aim just past the answer, to bracket it.
            step, past = np.clip(limit_px / max(blur_px, 1e-12), 0.01, 100), 1 + _TOLERANCE / 2
            exposure_s *= step * past if blur_px <= limit_px else step / past
            if not passes < exposure_s < fails:
                exposure_s = np.sqrt(passes * fails)
        return passes

    def _first_try(self, limit_px: float) -> float:
        stride = len(self._starts_s) // _SCOUTS
        if self._failed_s or stride < 2:
            return self._failed_s or self._filming.camera.exposure_s
        scouts = ExposureSearch(self._filming, self._starts_s[::stride], self._allowed)
        return _ABOVE_SCOUTS * scouts.longest(limit_px)

    def _typical_worst(self, exposure_s: float, limit_px: float) -> float:
        """The blur that only the allowed share exceeds. Far under the limit it is a bound."""
        blur = np.full(len(self._starts_s), np.nan)
        if exposure_s <= self._failed_s:
            blur = self._most_px.copy()
        open_frames = ~(blur < _SETTLED * limit_px)
        if open_frames.any():
            camera = replace(self._filming.camera, exposure_s=exposure_s)
            filming = replace(self._filming, camera=camera)
            blur[open_frames] = filming.total_blur(self._starts_s[open_frames])
        known = blur[np.isfinite(blur)]
        worst = np.quantile(known, 1 - self._allowed, method="higher") if len(known) else np.inf
        if worst > limit_px or exposure_s >= MAX_EXPOSURE_S:
            self._failed_s, self._most_px = exposure_s, blur
        return float(worst)
