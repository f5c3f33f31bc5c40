"""One number for an exposure's blur: how far the image travelled, from end to end."""

from collections.abc import Callable

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.kernels import fast_kernel
from unshaken.vision.physics.camera import AXES, Camera

# Four points this far from the centre (Gauss's rule) stand for the mean over the whole frame.
_GAUSS = 0.5 / np.sqrt(3)
# Widths along 16 directions miss a path's true diameter by at most 0.5%.
_ANGLES = np.arange(16) * np.pi / 16
_AXIS_COUNT = len(AXES)
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def blur_and_shift(
    camera: Camera, image_width_px: float, poses_from: Callable[[float], FloatArray]
) -> tuple[FloatArray, FloatArray]:
    """Per exposure: the blur in pixels, and where the frame's upper and lower half sat (2 x 2).

    `poses_from(delay_s)` gives exposures x samples x axes for a row that opens that much later
    than the first. An exposure with a missing pose has NaN.
    """
    blurs, shifts, poses = [], [], None
    for y in (-_GAUSS, _GAUSS):
        if poses is None or camera.rolling_shutter_s:
            poses = poses_from((0.5 + y) * camera.rolling_shutter_s)
        points = np.array([-_GAUSS, _GAUSS]) * image_width_px, y * camera.aspect * image_width_px
        flows = camera.flow(*points, image_width_px)
        middle = np.einsum("ijk->ik", poses) / poses.shape[1]
        blurs += [_diameters(poses, flow) + 0 * middle.sum(axis=1) for flow in flows]
        shifts.append(middle @ flows.mean(axis=0).T)
    return np.mean(blurs, axis=0), np.stack(shifts, axis=1)


@fast_kernel
def _diameters(paths: FloatArray, flow: FloatArray) -> FloatArray:
    diameters = np.empty(len(paths))
    low, high = np.empty(len(_ANGLES)), np.empty(len(_ANGLES))
    for index, path in enumerate(paths):
        low[:], high[:] = np.inf, -np.inf
        for sample in range(len(path)):
            x = y = 0.0
            for axis in range(_AXIS_COUNT):
                x += flow[0, axis] * path[sample, axis]
                y += flow[1, axis] * path[sample, axis]
            for turn in range(len(_ANGLES)):
                along = x * _DIRECTIONS[0, turn] + y * _DIRECTIONS[1, turn]
                low[turn], high[turn] = min(low[turn], along), max(high[turn], along)
        diameters[index] = 0.0
        for turn in range(len(_ANGLES)):
            diameters[index] = max(diameters[index], high[turn] - low[turn])
    return diameters
