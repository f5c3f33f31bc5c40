"""What goes to the shaker, and what it really did."""

import math
import wave

import numpy as np

from unshaken.core.channel import Channel
from unshaken.core.errors import InputError
from unshaken.core.files import PathLike, atomic_write
from unshaken.core.recording import Recording
from unshaken.core.units import conversion
from unshaken.core.wording import amount
from unshaken.vision.physics.ride import usual_step_s

DRIVE_RATE_HZ = 48_000
_FADE_S = 2.0
_CYCLES_PER_WINDOW = 20
# Loggers' and shakers' clocks disagree a little.
_FREQUENCY_TOLERANCE = 0.1
_LEAST_SAMPLES_PER_CYCLE = 2.5
# The sine must hold this share of the power, or the log is of something else.
_LEAST_SHARE = 0.25


def write_drive(path: PathLike, frequency_hz: float, peak: float, seconds: float) -> None:
    """A sine as a WAV file, faded in and out so that the shaker gets no jolt. Full scale is 1."""
    length_s, top = math.ceil(seconds + 2 * _FADE_S), peak * np.iinfo(np.int16).max
    with atomic_write(path) as scratch, wave.open(str(scratch), "wb") as file:
        file.setparams((1, 2, DRIVE_RATE_HZ, length_s * DRIVE_RATE_HZ, "NONE", ""))
        for second in range(length_s):
            time_s = second + np.arange(DRIVE_RATE_HZ) / DRIVE_RATE_HZ
            rise = np.minimum(np.minimum(time_s, length_s - time_s) / _FADE_S, 1)
            fade = np.sin(np.pi / 2 * rise) ** 2
            sine = top * fade * np.sin(2 * np.pi * frequency_hz * time_s)
            file.writeframesraw(np.rint(sine).astype(np.int16).tobytes())


def measured_amplitude(recording: Recording, frequency_hz: float) -> float:
    """The travel in mm, peak to peak, on the axis that shakes most near `frequency_hz`.

    It is the median over the time that the shaker ran, so rest and fades do not lower it.
    """
    recording.require_time()
    axes = [c for c in recording if c.rate_hz and c.unit and conversion(c.unit, "m/s²")]
    if not axes:
        raise InputError(f"{recording.source}: no channel is in g or m/s²; state it with --unit")
    travel_mm = max(_travel_mm(recording.source, channel, frequency_hz) for channel in axes)
    if not travel_mm:
        raise InputError(f"{recording.source}: it holds no sine near {amount(frequency_hz, 'Hz')}")
    return travel_mm


def _travel_mm(source: str, channel: Channel, frequency_hz: float) -> float:
    known = np.isfinite(channel.values)
    seconds, values = channel.require_time().rising[known], channel.values[known]
    rate_hz = 1 / usual_step_s(seconds) if len(values) > 1 and np.ptp(seconds) else 0.0
    length = round(_CYCLES_PER_WINDOW * rate_hz / frequency_hz)
    if rate_hz < _LEAST_SAMPLES_PER_CYCLE * frequency_hz or len(values) < length:
        raise InputError(
            f"{source}: to measure {amount(frequency_hz, 'Hz')}, log {_CYCLES_PER_WINDOW} cycles "
            f"at {amount(_LEAST_SAMPLES_PER_CYCLE * frequency_hz, 'Hz')} or more"
        )
    windows = values[: len(values) // length * length].reshape(-1, length)
    taper, hz = np.hanning(length + 1)[:-1], np.fft.rfftfreq(length, 1 / rate_hz)
    spectra = np.fft.rfft((windows - windows.mean(axis=1, keepdims=True)) * taper)
    power = 2 * np.abs(spectra) ** 2 / (length * np.sum(taper**2))
    near = np.abs(hz / frequency_hz - 1) <= _FREQUENCY_TOLERANCE + 2 / _CYCLES_PER_WINDOW
    in_band = power[:, near].sum(axis=1)
    running = (in_band > in_band.max() / 4) & (in_band > _LEAST_SHARE * power.sum(axis=1))
    if not running.any():
        return 0.0
    true_hz = np.average(hz[near], weights=power[running][:, near].sum(axis=0))
    peak = math.sqrt(2 * np.median(in_band[running])) * (conversion(channel.unit, "m/s²") or 0)
    return float(2000 * peak / (2 * np.pi * true_hz) ** 2)
