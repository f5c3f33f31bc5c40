"""A virtual sensor: what the other channels say one should read, and how sure they are.

A linear estimate, solved anew for whichever neighbours are usable, is corrected by a small
network that also gives its spread. The sensor's own readings never enter, so its faults cannot
hide in the estimate.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import BoolArray, FloatArray, IntArray
from unshaken.faults.default.layers import layer
from unshaken.faults.default.ticks import PAST_EDGE, Singles, Ticks

# What is predicted, and what is known of each neighbour: see `describe`.
LEVEL, STEP, ROUGH = range(3)
TARGETS, TRAITS = 3, 7
_REACH_TICKS = 5
_LEVEL_RIDGE = 1e-5
# The input that marks a neighbour as not usable.
_UNKNOWN = np.arcsinh(np.float32(2))


def describe(ticks: Ticks) -> Singles:
    """Channels by traits by ticks: level, step, log roughness, the level nearby, stillness."""
    level, count = ticks.level.clip(-2, 2), ticks.level.shape[1]
    padded = np.pad(level, ((0, 0), (_REACH_TICKS, _REACH_TICKS)), "edge")
    shifted = [padded[:, lag : lag + count] for lag in range(2 * _REACH_TICKS + 1)]
    behind = sum(shifted[: _REACH_TICKS - 1]) / (_REACH_TICKS - 1) - level
    ahead = sum(shifted[_REACH_TICKS + 2 :]) / (_REACH_TICKS - 1) - level
    following = shifted[_REACH_TICKS + 1] - level
    return np.stack([level, ticks.step, ticks.log_rough, following, behind, ahead, ticks.still], 1)


class Layers(NamedTuple):
    """One network per fold, stacked. Each layer's last row holds its biases."""

    first: Singles
    second: Singles
    last: Singles


class Design(NamedTuple):
    """The network's inputs, and the linear estimate and its spread: members by rows by ticks."""

    inputs: Singles
    estimate: Singles
    spread: Singles


class Pass(NamedTuple):
    """A forward pass. `resting` blends the estimate into the sensor's value at rest.

    The `hidden` layers are not yet rectified.
    """

    mean: Singles
    sigma: Singles
    moving: Singles
    resting: Singles
    hidden: tuple[Singles, Singles]


@dataclass(frozen=True, eq=False)
class LinearPart:
    """Per fold, the mean and covariance of the neighbours' standardised traits and the targets."""

    mean: FloatArray
    covariance: FloatArray
    ridge: float
    _solved: dict[int, Singles] = field(default_factory=dict, repr=False)

    def design(self, traits: Singles, known: BoolArray, folds: IntArray | None) -> Design:
        """For all members, or for that of each tick's fold. `traits` are zero unless `known`."""
        estimate, spread, guess = self.estimate(traits, known, folds)
        first, stop = len(traits), len(traits) + TARGETS
        inputs = np.empty((len(guess), stop + len(known), known.shape[1]), np.float32)
        np.arcsinh(2 * traits, out=inputs[0, :first])
        inputs[1:, :first] = inputs[0, :first]
        np.arcsinh(2 * guess, out=inputs[:, first:stop])
        inputs[:, stop:] = ~known * _UNKNOWN
        return Design(inputs, estimate, spread)

    def estimate(self, traits: Singles, known: BoolArray, folds: IntArray | None) -> Singles:
        """The estimate, its spread and its standard score, each as members by targets by ticks."""
        bits = 1 << np.arange(len(known), dtype=np.uint16)
        patterns = (known * bits[:, None]).sum(axis=0, dtype=np.uint16)
        is_used, members = np.bincount(patterns, minlength=1) > 0, len(self.mean)
        solutions = np.concatenate([self._solution(p) for p in is_used.nonzero()[0].tolist()])
        firsts = ((is_used.cumsum() - 1) * members).take(patterns)
        outputs = [
            layer(traits[None], solutions[:, :-1], solutions[:, -1], picks=firsts + member)
            for member in (range(members) if folds is None else [folds])
        ]
        return np.reshape(outputs, (len(outputs), -1, TARGETS, len(patterns))).swapaxes(0, 1)

    def _solution(self, pattern: int) -> Singles:
        """For the neighbours whose bits are set, each member's layer, with its biases last."""
        if pattern not in self._solved:
            columns = np.arange(self.mean.shape[1] - TARGETS)
            used = columns[(pattern >> (columns // TRAITS)) & 1 == 1]
            ridge = np.diag(np.where(used % TRAITS == LEVEL, _LEVEL_RIDGE, self.ridge))
            rows = self.covariance.take(used, axis=1)
            shared, variance = rows[..., -TARGETS:], self.covariance.diagonal(0, 1, 2)[:, -TARGETS:]
            weights = np.linalg.solve(rows.take(used, axis=2) + ridge, shared)
            estimate, spread, score = table = np.zeros((3, len(rows), len(columns) + 1, TARGETS))
            estimate[:, used], estimate[:, -1] = (
                weights,
                -(self.mean[:, None, used] @ weights)[:, 0],
            )
            score[:] = estimate / np.sqrt(np.abs(variance[:, None]) + 1e-8)
            estimate[:, -1] += self.mean[:, -TARGETS:]
            spread[:, -1] = np.sqrt(np.abs(variance - (weights * shared).sum(axis=1)) + 1e-8)
            self._solved[pattern] = np.concatenate(list(table), axis=-1, dtype=np.float32)
        return self._solved[pattern]


def forward(
    layers: Layers, design: Design, rest: Singles, floor: Singles, folds: IntArray | None = None
) -> Pass:
    first = layer(design.inputs, layers.first[:, :-1], layers.first[:, -1], picks=folds)
    second = layer(first, layers.second[:, :-1], layers.second[:, -1], picks=folds, rectify=True)
    out = layer(second, layers.last[:, :-1], layers.last[:, -1], picks=folds, rectify=True)
    out.clip(-6, 6, out=out)
    moving = design.estimate + design.spread * out[:, :TARGETS]
    sigma = design.spread * np.exp(2 * out[:, TARGETS:-TARGETS].clip(-6, 2)) + floor[:, None]
    resting = 1 / (1 + np.exp(3 - 3 * out[:, -TARGETS:]))
    mean = moving + resting * (rest[:, None] - moving)
    return Pass(mean, sigma, moving, resting, (first, second))


@dataclass(frozen=True, eq=False)
class VirtualSensor:
    """`neighbours` are rows of the lane, of which the first `vouchers` tell its level.

    `error_share` is its error over that of a constant guess.

    It holds one member per fold, each of which never saw that fold of the data. `stretch` widens
    their spreads to what they achieved there.
    """

    neighbours: IntArray
    vouchers: int
    error_share: float
    centre: Singles
    scale: Singles
    linear: LinearPart
    layers: Layers
    rest: Singles
    floor: Singles
    stretch: Singles

    def is_vouched(self, usable: BoolArray) -> BoolArray:
        """At which ticks anything tells its level."""
        return np.asarray(usable[self.neighbours].any(axis=0) & (self.vouchers > 0))

    def expect(
        self,
        described: Singles,
        usable: BoolArray,
        folds: IntArray | None,
        at: IntArray | None = None,
    ) -> tuple[Singles, Singles]:
        """The mean and spread of each target, targets by ticks, for all ticks or those `at`.

        With `folds`, each tick is left to the member that never saw it; without, all vote.
        """
        known, near = usable[self.neighbours], described[self.neighbours]
        if at is not None:
            known, near = known.take(at, axis=-1), near.take(at, axis=-1)
            folds = None if folds is None else folds[at]
        beyond = ((np.abs(near[:, LEVEL]) - PAST_EDGE) * known).max(axis=0, initial=0)
        traits = standardised(near, known, self.centre, self.scale)
        design = self.linear.design(traits, known, folds)
        result = forward(self.layers, design, self.rest, self.floor, folds)
        mean, sigma = (part.sum(axis=0) / len(part) for part in (result.mean, result.sigma))
        # The further a neighbour is outside its range, the less sure the estimate.
        sigma[LEVEL] *= 1 + 10 * beyond.clip(0, 0.3)
        return mean, sigma * self.stretch[:, None]


def standardised(near: Singles, known: BoolArray, centre: Singles, scale: Singles) -> Singles:
    """Neighbours by traits by ticks, as rows of standard scores that are zero where unknown."""
    scores = near - centre.reshape(-1, TRAITS, 1)
    scores *= 1 / scale.reshape(-1, TRAITS, 1)
    if not known.all():
        scores *= known[:, None].astype(np.float32)
    return scores.reshape(len(centre), known.shape[1])
