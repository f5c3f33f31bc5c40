"""Making the signal, block by block, the same each time it is asked for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from unshaken.core.arrays import FloatArray
from unshaken.core.threads import thread_count, thread_map
from unshaken.dsp.band_pass import convolve
from unshaken.dsp.spectrum import Spectrum, rising_ramp
from unshaken.shocks.synthesis.bands import frame_length, whole_frames
from unshaken.shocks.synthesis.layers import Modulator
from unshaken.shocks.synthesis.schedule import Schedule
from unshaken.shocks.synthesis.texture import Texture

# Blocks of independent noise fade into each other slowly enough to keep spectral lines sharp.
BLOCK_S = 64.0
CROSSFADE_S = 4.0
_FEWEST_BLOCK_SAMPLES = 1 << 16


@dataclass(frozen=True, eq=False)
class Generator:
    """Everything that decides a signal of `count` samples, in g.

    Noise with the density `colour` follows the levels of `texture` in the order of `schedule`,
    whose shocks then replace it; without the two it is steady and Gaussian. `contrast` above 1
    deepens the changes of level. All goes through `taps` and `gain`, and fades over `fade` samples
    at each end. Another `draw` gives other noise on the same schedule.
    """

    rate_hz: float
    count: int
    seed: int
    colour: Spectrum
    taps: FloatArray
    fade: int
    texture: Texture | None = None
    schedule: Schedule | None = None
    contrast: float = 1.0
    gain: float = 1.0
    draw: int = 1

    def motion(self) -> Iterator[tuple[FloatArray, FloatArray, FloatArray]]:
        """Blocks of acceleration in g, velocity in g s and displacement in g s².

        The displacement is what is made and faded, and the others are its differences. So all
        three start and end at exactly zero, whatever the length.
        """
        before, position = np.zeros(2), 0
        for block in self._displacement():
            if position < self.fade or position + len(block) > self.count - self.fade - 3:
                index = np.arange(position, position + len(block))
                block *= _smooth_step(np.minimum(index, self.count - 3 - index) / self.fade)
            padded = np.r_[before, block]
            velocity = (padded[2:] - padded[:-2]) / (2 * self.rate_hz)
            yield np.diff(padded, 2), velocity, padded[1:-1] / self.rate_hz**2
            before, position = padded[-2:], position + len(block)

    def first(self, count: int) -> FloatArray:
        """The first `count` samples of the acceleration."""
        values, position = np.empty(count), 0
        for block, _, _ in self.motion():
            values[position : position + len(block)] = block[: count - position]
            position += len(block)
            if position >= count:
                break
        return values

    @cached_property
    def _crossfade(self) -> FloatArray:
        return np.sqrt(rising_ramp(whole_frames(CROSSFADE_S * self.rate_hz, self.rate_hz)))

    @cached_property
    def _block_length(self) -> int:
        usual = max(BLOCK_S * self.rate_hz, _FEWEST_BLOCK_SAMPLES)
        enough = self.count + 2 * len(self._crossfade)
        return whole_frames(min(usual, enough), self.rate_hz)

    @cached_property
    def _amplitudes(self) -> FloatArray:
        """Of each line of a block's spectrum."""
        hz = fft.rfftfreq(self._block_length, 1 / self.rate_hz)
        density = np.interp(hz, self.colour.frequencies_hz, self.colour.density)
        return np.sqrt(density * self.rate_hz * self._block_length / 2)

    def _displacement(self) -> Iterator[FloatArray]:
        """In g times samples squared, and not yet faded."""
        # Symmetric taps that sum to zero are the second difference of a filter of finite length.
        half = np.cumsum(np.cumsum(self.taps[: len(self.taps) // 2]))
        integrating = self.gain * np.r_[half, half[-2::-1]]
        overlap = len(self._crossfade)
        stride, lead = self._block_length - overlap, overlap + len(integrating) // 2

        def filtered_block(number: int) -> FloatArray:
            return convolve(self._block(number, number * stride - overlap), integrating)

        blocks, carried = -(-(self.count + lead) // stride), np.zeros(0)
        for first in range(0, blocks, thread_count()):
            numbers = range(first, min(first + thread_count(), blocks))
            for number, block in zip(numbers, thread_map(filtered_block, numbers), strict=True):
                block[: len(carried)] += carried
                start, carried = number * stride - lead, block[stride:]
                if len(done := block[max(-start, 0) : min(stride, self.count - start)]):
                    yield done

    def _block(self, number: int, start: int) -> FloatArray:
        """The block that begins at sample `start`, weighted to add up with its neighbours."""
        rng = np.random.default_rng([self.seed, self.draw, number])
        phases = (2 * np.pi * rng.random(len(self._amplitudes))).astype(np.float32)
        lines = (self._amplitudes * (np.cos(phases) + 1j * np.sin(phases))).astype(np.complex64)
        weights = np.ones(self._block_length)
        weights[: len(self._crossfade)] = self._crossfade
        weights[-len(self._crossfade) :] = self._crossfade[::-1]
        if self.texture is None or self.schedule is None:
            return fft.irfft(lines, self._block_length) * weights
        frame = frame_length(self.rate_hz)
        sources = self.schedule.source_frames(
            np.arange(start, start + len(weights), frame) // frame
        )
        for modulator in self._modulators:
            lines = modulator.apply(lines, sources)
        vibration = fft.irfft(lines, self._block_length) * weights
        shocks = _place_shocks(vibration, start, self.texture, self.schedule)
        # Noise adds up in power, but a shock that two blocks share adds up in amplitude.
        return vibration + shocks * weights**2

    @cached_property
    def _modulators(self) -> list[Modulator]:
        if self.texture is None or self.schedule is None or not self.colour.density.any():
            return []
        frames = min(self.texture.spells.max(), self.schedule.spell_starts[-1])
        noise = self._amplitudes, self._block_length
        one_round = self.schedule.source_frames(np.arange(frames))
        return [Modulator(layer, self.contrast, *noise, one_round) for layer in self.texture.layers]


def _place_shocks(
    vibration: FloatArray, start: int, texture: Texture, schedule: Schedule
) -> FloatArray:
    """Return the shocks of the block at `start`, and clear their places in `vibration`."""
    shocks = np.zeros(len(vibration))
    reach = start - texture.longest_shock, start + len(shocks)
    near = slice(*np.searchsorted(schedule.shock_starts, reach))
    for at, choice in zip(schedule.shock_starts[near], schedule.shock_choices[near], strict=True):
        shape, offset = texture.shocks[choice], at - start
        own = slice(max(-offset, 0), len(shocks) - offset)
        here = slice(max(offset, 0), max(offset + len(shape.values), 0))
        vibration[here] *= shape.room[own]
        shocks[here] = shocks[here] * shape.room[own] + shape.values[own]
    return shocks


def _smooth_step(share: FloatArray) -> FloatArray:
    """From 0 to 1, with neither slope nor curvature at the ends."""
    x = share.clip(0, 1)
    return x**3 * (10 - 15 * x + 6 * x**2)
