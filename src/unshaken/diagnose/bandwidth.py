"""The rate that a sound really has.

A browser hands over 48 kHz even from a headset that hears 16. The bands in between hold nothing
but rounding noise, which changes with the level and would pass for evidence.
"""

import math

import numpy as np

from unshaken.diagnose.takes import Sound
from unshaken.dsp.mel import frame_power, frames_of

_AUDIO_RATES_HZ = (8000, 11_025, 12_000, 16_000, 22_050, 24_000)
# As shares of a rate: the last that its filter lets through, and the first that it has removed.
_PASSED, _STOPPED = (0.35, 0.42), 0.56
# No machine's sound falls so far within half an octave and then stays down.
_CLIFF = 10 ** (30 / 10)
# Below this share of the strongest tone lies that tone's own leakage, which falls as steeply.
_LEAKAGE = 1e-7
_FRAME, _FRAMES = 2048, 16


def original_rate_hz(sound: Sound) -> float:
    """The rate from which `sound` was evidently resampled, or else its own."""
    lower = [rate_hz for rate_hz in _AUDIO_RATES_HZ if _STOPPED * rate_hz < sound.rate_hz / 2]
    if not lower:
        return sound.rate_hz
    hop = math.ceil(sound.values.shape[1] / _FRAMES)
    power = frame_power(frames_of(sound.values, _FRAME, hop)).mean(axis=(0, 1))
    bins_hz = np.fft.rfftfreq(_FRAME, 1 / sound.rate_hz)
    for rate_hz in lower:
        shares = bins_hz / rate_hz
        passed = np.median(power[(shares > _PASSED[0]) & (shares < _PASSED[1])])
        if passed > max(_CLIFF * power[shares > _STOPPED].max(), _LEAKAGE * power.max()):
            return rate_hz
    return sound.rate_hz
