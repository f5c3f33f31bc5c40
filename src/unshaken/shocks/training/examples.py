"""Simulated rides cut into equal examples, seen exactly as the detector will see a user's ride."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from unshaken.dsp.noise import log_uniform
from unshaken.shocks.detector.background import TRAIT_COUNT, measure_background
from unshaken.shocks.detector.bands import HOP_S, Floats, Grid, split_bands
from unshaken.shocks.detector.features import FEATURE_COUNT, FRAME_HZ, FRAMES_BEFORE, features
from unshaken.shocks.detector.network import REACH_FRAMES
from unshaken.shocks.simulation import Ride
from unshaken.shocks.training.rides import random_ride

EXAMPLE_FRAMES = 160
# Clips, short drives and drives long enough to be well known: seconds, and how often.
_LENGTHS_S, _LENGTH_SHARES = ((2.5, 20), (20, 120), (200, 500)), (0.65, 0.13, 0.22)
_CONTEXT_HOPS = 3


@dataclass(frozen=True, eq=False)
class Examples:
    """Per frame: seconds to the nearest onset (NaN beyond the ride), and that shock's duration."""

    features: NDArray[np.float16]
    traits: Floats
    offset_s: Floats
    duration_s: Floats


def simulate_examples(count: int, seed: int) -> Examples:
    """`count` examples of twenty seconds. They take 63 kB each."""
    rng = np.random.default_rng(seed)
    made = Examples(
        np.zeros((count, EXAMPLE_FRAMES + 2 * REACH_FRAMES, FEATURE_COUNT), np.float16),
        np.zeros((count, TRAIT_COUNT), np.float32),
        np.zeros((count, EXAMPLE_FRAMES), np.float32),
        np.zeros((count, EXAMPLE_FRAMES), np.float32),
    )
    filled = 0
    while filled < count:
        shortest_s, longest_s = rng.choice(_LENGTHS_S, p=_LENGTH_SHARES)
        seconds = log_uniform(shortest_s, longest_s, rng)
        # Whole examples waste nothing, and their transforms are quick.
        step_s = EXAMPLE_FRAMES // FRAME_HZ if seconds > 20 else 0.5
        new = _cut(random_ride(rng, round(seconds / step_s) * step_s))
        for field in fields(Examples):
            rows = getattr(new, field.name)[: count - filled]
            getattr(made, field.name)[filled : filled + len(rows)] = rows
        filled += len(new.traits)
    return made


def _cut(ride: Ride) -> Examples:
    values, grid = ride.acceleration, Grid.at(ride.rate_hz)
    seconds = len(values) / grid.second
    count = max(round(seconds * FRAME_HZ / EXAMPLE_FRAMES), 1)
    frames = count * EXAMPLE_FRAMES
    hops = range(-_CONTEXT_HOPS, frames // (FRAME_HZ * HOP_S) + 1 + _CONTEXT_HOPS)
    bands = split_bands(values, grid, hops, float(np.sqrt(np.mean(values**2))) or 1.0)
    background, (evidence,) = measure_background([bands], grid.top_hz)
    first = _CONTEXT_HOPS * HOP_S * FRAME_HZ - FRAMES_BEFORE - REACH_FRAMES
    starts = first + EXAMPLE_FRAMES * np.arange(count)
    rows = starts[:, None] + np.arange(EXAMPLE_FRAMES + 2 * REACH_FRAMES)

    # A far-away shock stands in where the ride has none.
    onsets, ends = np.vstack((ride.shocks / grid.second, (1e4, 1e4 + 1))).T
    at_s = (np.arange(frames) + 0.5) / FRAME_HZ
    nearest = np.searchsorted((onsets[1:] + onsets[:-1]) / 2, at_s)
    offset_s = np.where(at_s < seconds, onsets[nearest] - at_s, np.nan)
    return Examples(
        features(evidence, background.typical).astype(np.float16)[rows],
        np.tile(background.traits.astype(np.float32), (count, 1)),
        offset_s.astype(np.float32).reshape(count, -1),
        (ends - onsets)[nearest].astype(np.float32).reshape(count, -1),
    )
