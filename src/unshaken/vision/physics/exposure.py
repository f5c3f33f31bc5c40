"""The exposure integral: each pixel averages the scene along the path that it took."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unshaken.core.arrays import FloatArray, IntArray
from unshaken.core.errors import InputError
from unshaken.core.kernels import fast_kernel

MAX_REACH_PX = 2000
_NEGLIGIBLE = 1e-9
_WHITE = {np.dtype(np.uint8): 255, np.dtype(np.uint16): 65535}


@dataclass(frozen=True, eq=False)
class Paths:
    """How each tile of an image moved, on a grid of bands (rows) by blocks (columns).

    In a tile, a row of pixels follows `flow[band, block]` times the `samples` rows of `poses` from
    `starts[row]` on. A rolling shutter starts lower rows later.
    """

    flow: FloatArray
    poses: FloatArray
    starts: IntArray
    samples: int


def expose(image: NDArray[Any], paths: Paths, *, linear_light: bool) -> NDArray[Any]:
    """Blur a height x width (x channels) image, mirrored at its edges. The type is kept.

    With `linear_light` the values are taken as sRGB (floats from 0 to 1) and mixed as light is.
    """
    usable = image.dtype in _WHITE or image.dtype.kind == "f"
    if not (
        usable and image.size and (image.ndim == 2 or (image.ndim == 3 and image.shape[2] <= 4))
    ):
        raise InputError(
            f"an image of {image.dtype} shaped {image.shape}; it must be height x width, with up "
            "to 4 channels last, in uint8, uint16 or floats"
        )
    if not paths.poses.any():
        return image.copy()
    reach = np.abs(paths.flow).max(axis=(0, 1)) @ np.abs(paths.poses).max(axis=0)
    if not reach.max() < MAX_REACH_PX:
        raise InputError(f"the image moves by over {MAX_REACH_PX:,} px; check the motion's units")
    across, down = (int(size) + 1 for size in reach)
    planes = np.atleast_3d(image)
    padded = np.pad(planes, ((down, down), (across, across), (0, 0)), mode="reflect")
    light = padded.astype(np.float32)
    white, colours = _WHITE.get(image.dtype), slice(3 if planes.shape[2] > 2 else 1)
    if linear_light:
        coded = padded[..., colours]
        light[..., colours] = _decoding_table(white)[coded] if white else _decode(coded)
    mixed = np.zeros(planes.shape, np.float32)
    _integrate(light, paths.flow, paths.poses, paths.starts, paths.samples, mixed)
    if linear_light:
        mixed[..., colours] = _encode(mixed[..., colours]) * (white or 1)
    if white:
        mixed += 0.499
    return mixed.astype(image.dtype).reshape(image.shape)


def _decode(coded: NDArray[Any]) -> NDArray[Any]:
    curved = ((np.maximum(coded, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.where(coded <= 0.04045, coded / 12.92, curved)


def _encode(light: NDArray[Any]) -> NDArray[Any]:
    curved = 1.055 * np.maximum(light, 0.0031308) ** (1 / 2.4) - 0.055
    return np.where(light <= 0.0031308, light * 12.92, curved)


@cache
def _decoding_table(white: int) -> NDArray[np.float32]:
    return _decode(np.arange(white + 1) / white).astype(np.float32)


@fast_kernel
def _integrate(
    padded: Any, flow: FloatArray, poses: FloatArray, starts: IntArray, samples: int, mixed: Any
) -> None:
    """Spread each tile's path over the pixels that it crosses, and sum only those taps.

    From one row to the next, only the samples that enter or leave the exposure are counted.
    """
    height, width, channels = mixed.shape
    down, across = (padded.shape[0] - height) // 2, (padded.shape[1] - width) // 2
    bands, blocks = flow.shape[:2]
    source, target = padded.reshape(-1), mixed.reshape(height, -1)
    unseen = np.full((2 * down + 1, 2 * across + 1), -1)
    for band in range(bands):
        top, bottom = band * height // bands, (band + 1) * height // bands
        path = poses[starts[top] : starts[bottom - 1] + samples]
        for block in range(blocks):
            pixels, taps, amounts = _footprints(flow[band, block], path, unseen)
            offsets = (pixels[:, 0] * padded.shape[1] + pixels[:, 1]) * channels
            left, right = block * width // blocks, (block + 1) * width // blocks
            weights, entered, gone = np.zeros(len(pixels)), 0, 0
            for row in range(top, bottom):
                while entered < starts[row] - starts[top] + samples:
                    for corner in range(4):
                        weights[taps[entered, corner]] += amounts[entered, corner] / samples
                    entered += 1
                while gone < entered - samples:
                    for corner in range(4):
                        weights[taps[gone, corner]] -= amounts[gone, corner] / samples
                    gone += 1
                seen = source[(row * padded.shape[1] + left) * channels :]
                _add_taps(seen, offsets, weights, target[row, left * channels : right * channels])


@fast_kernel
def _footprints(
    flow: FloatArray, poses: FloatArray, unseen: IntArray
) -> tuple[IntArray, IntArray, FloatArray]:
    """The rows and columns that a path touches, and each pose's four of those with their amounts.

    `unseen` is scratch space around the resting point, which is all -1 before and after.
    """
    pixels, count = np.empty((min(4 * len(poses), unseen.size), 2), np.int64), 0
    taps, amounts = np.zeros((len(poses), 4), np.int64), np.zeros((len(poses), 4))
    for sample in range(len(poses)):
        x, y = float(unseen.shape[1] // 2), float(unseen.shape[0] // 2)
        for axis in range(poses.shape[1]):
            x -= flow[0, axis] * poses[sample, axis]
            y -= flow[1, axis] * poses[sample, axis]
        for corner in range(4):
            column, row = int(x) + corner % 2, int(y) + corner // 2
            amount = (1 - abs(x - column)) * (1 - abs(y - row))
            if amount > _NEGLIGIBLE:
                if unseen[row, column] < 0:
                    unseen[row, column], pixels[count, 0], pixels[count, 1] = count, row, column
                    count += 1
                taps[sample, corner], amounts[sample, corner] = unseen[row, column], amount
    for row, column in pixels[:count]:
        unseen[row, column] = -1
    return pixels[:count], taps, amounts


@fast_kernel
def _add_taps(seen: Any, offsets: IntArray, weights: FloatArray, sums: Any) -> None:
    """Four taps a pass, since loading and storing `sums` costs as much as a tap."""
    count, last = np.uint64(len(sums)), len(weights) - 1
    for tap in range(0, len(weights), 4):
        one, two, three = min(tap + 1, last), min(tap + 2, last), min(tap + 3, last)
        a, b = np.uint64(offsets[tap]), np.uint64(offsets[one])
        c, d = np.uint64(offsets[two]), np.uint64(offsets[three])
        of_a, of_b = np.float32(weights[tap]), np.float32(weights[one] * (one > tap))
        of_c = np.float32(weights[two] * (two > one))
        of_d = np.float32(weights[three] * (three > two))
        for i in range(count):
            sums[i] += (
                of_a * seen[a + i] + of_b * seen[b + i] + of_c * seen[c + i] + of_d * seen[d + i]
            )
