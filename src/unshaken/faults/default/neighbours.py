"""Choosing, among up to hundreds of channels, the few that tell most about each sensor."""

from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import BoolArray, FloatArray
from unshaken.faults.default.ticks import Singles
from unshaken.faults.default.virtual import LEVEL, STEP

MOST_NEIGHBOURS = 8
# A channel must explain this share of what is still unexplained to count as a voucher.
_WORTHWHILE = 0.04
_LEAST_OVERLAP = 0.5
_COLUMNS = 4


class Choice(NamedTuple):
    """Rows of the lane, of which the first `vouchers` tell the sensor's level."""

    neighbours: list[int]
    vouchers: int


def choose_neighbours(described: Singles, present: BoolArray, sensor_count: int) -> list[Choice]:
    """Those that tell a sensor's level, those that tell its steps, and stand-ins for the best."""
    level = np.clip(described[:, LEVEL], -0.6, 0.6)
    bent = np.abs(level - np.median(level, axis=1, keepdims=True))
    steps = np.clip(described[:, STEP], -0.3, 0.3)
    columns = np.stack([level, steps, bent, described[:, STEP + 2]], axis=1).astype(np.float64)
    weight = present[:, None, :]
    columns -= (columns * weight).sum(-1, keepdims=True) / (weight.sum(-1, keepdims=True) + 1e-9)
    columns = (columns * weight).reshape(-1, present.shape[1])
    columns /= np.linalg.norm(columns, axis=1, keepdims=True) + 1e-9
    correlation = columns @ columns.T
    together = present[:sensor_count].astype(np.float32) @ present.T.astype(np.float32)
    choices = []
    for sensor in range(sensor_count):
        allowed = together[sensor] > _LEAST_OVERLAP * together[sensor, sensor]
        allowed[sensor] = False
        vouchers = _best_few(correlation, _COLUMNS * sensor, allowed, 4)
        for_steps = _best_few(correlation, _COLUMNS * sensor + 1, allowed, 2)
        allowed[vouchers[:1]] = False
        stand_ins = _best_few(correlation, _COLUMNS * sensor, allowed, 4)
        # Relations that bend show in no single column, so spare places go to the next most alike.
        rows = slice(_COLUMNS * sensor, _COLUMNS * (sensor + 1))
        likeness = np.abs(correlation[rows]).max(axis=0).reshape(-1, _COLUMNS).max(axis=1)
        others = [int(row) for row in np.argsort(-likeness) if allowed[row]]
        ranked = list(dict.fromkeys([*vouchers, *for_steps, *stand_ins, *others]))
        choices.append(Choice(ranked[:MOST_NEIGHBOURS], len(vouchers)))
    return choices


def _best_few(correlation: FloatArray, target: int, allowed: BoolArray, count: int) -> list[int]:
    """The channels of the columns that forward selection takes, by a growing Cholesky factor."""
    shared, variance = correlation[target].copy(), np.diag(correlation).copy()
    factor, chosen = np.zeros((0, len(shared))), list[int]()
    for _ in range(2 * count):
        gain = shared**2 / (np.abs(variance) + 1e-5) * np.repeat(allowed, _COLUMNS)
        best = int(gain.argmax())
        if len(set(chosen)) == count or gain[best] <= _WORTHWHILE * max(variance[target], 1e-7):
            break
        row = (correlation[best] - factor[:, best] @ factor) / np.sqrt(abs(variance[best]) + 1e-5)
        shared, variance = shared - row[target] * row, variance - row * row
        factor = np.vstack([factor, row])
        chosen.append(best // _COLUMNS)
    return list(dict.fromkeys(chosen))
