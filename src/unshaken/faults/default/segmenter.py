"""A small dilated convolutional network that says, tick by tick, what is wrong with a sensor."""

from collections import deque
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import as_file, files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unshaken.core.arrays import BoolArray, runs
from unshaken.core.findings import FaultKind
from unshaken.faults.default.cues import CUE_COUNT
from unshaken.faults.default.descent import Descent
from unshaken.faults.default.layers import layer
from unshaken.faults.default.ticks import Singles, widened
from unshaken.models.file import load_model

KINDS: tuple[FaultKind, ...] = (
    "drift",
    "hard_over",
    "erratic",
    "spike",
    "stuck",
    "offset",
    "gain",
    "unknown",
)
# Labels of ticks: an index into KINDS, or one of these.
HEALTHY, IGNORED = -1, -2
SHIPPED_FILE, SHIPPED_JOB = "segmenter.model", "fault segmenter"

_DILATIONS = (1, 2, 4, 8, 16, 32, 48, 3, 1)
REACH_TICKS = sum(_DILATIONS)
_WIDTH = 32
_CROP_TICKS, _CROPS = 256, 12
_KIND_WEIGHT = 0.5


class Examples(NamedTuple):
    """Many sensors' cues from end to end, with a label and a weight for each tick."""

    cues: NDArray[np.float16]
    labels: NDArray[np.int8]
    weights: NDArray[np.float16]


class Segmenter(NamedTuple):
    """Its first output is the log odds of a fault, and the others are the logits of the KINDS."""

    entry: Singles
    taps: Singles
    biases: Singles
    exit: Singles
    exit_bias: Singles

    @classmethod
    def untrained(cls, rng: np.random.Generator) -> "Segmenter":
        shapes, deviations = _shapes(), (0.1, 0.04, 0, 0.02, 0)
        drawn = (rng.normal(0, d, shape) for d, shape in zip(deviations, shapes, strict=True))
        return cls(*(array.astype(np.float32) for array in drawn))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> "Segmenter":
        weights = [arrays[prefix + name].astype(np.float32) for name in cls._fields]
        if tuple(array.shape for array in weights) != _shapes():
            raise ValueError("the segmenter has the wrong shape")
        return cls(*weights)

    def to_arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        return {prefix + name: array for name, array in self._asdict().items()}

    def scores(self, cues: Singles) -> Singles:
        """Sensors by outputs by ticks. One sensor at a time keeps the work in the cache."""
        return np.concatenate([self._outputs(deque(self._states(own[None]), 1)[0]) for own in cues])

    def rescore(self, scores: Singles, cues: Singles, chosen: BoolArray) -> None:
        """Bring the `chosen` ticks of one sensor's `scores` up to date with its `cues`."""
        for start, stop in runs(widened(chosen, REACH_TICKS)).tolist():
            (anew,) = self.scores(cues[None, :, start:stop])
            np.copyto(scores[:, start:stop], anew, where=chosen[start:stop])

    def trained(
        self, examples: Examples, *, steps: int, rate: float, rng: np.random.Generator
    ) -> "Segmenter":
        """A copy that has gone on learning from random crops of `examples`."""
        learner = Segmenter(*(array.copy() for array in self))
        descent = Descent(learner, steps=steps, rate=rate, decay=0.02, orthogonal=(1,))
        crop = min(_CROP_TICKS, len(examples.labels))
        for _ in range(steps):
            starts = rng.integers(len(examples.labels) - crop + 1, size=(_CROPS, 1))
            descent.step(
                learner.gradients(Examples(*(a[starts + np.arange(crop)] for a in examples)))
            )
        return learner

    def gradients(self, batch: Examples) -> list[Singles]:
        """Of the weighted cross-entropies of "is it faulty?" and, where it is, "how?"."""
        cues = batch.cues.astype(np.float32).mT
        *states, last = self._states(cues)
        scores, faulty = self._outputs(last), batch.labels >= 0
        odds = np.exp(scores[:, 1:] - scores[:, 1:].max(axis=1, keepdims=True))
        slope = np.empty_like(scores)
        slope[:, 0] = 0.5 + 0.5 * np.tanh(scores[:, 0] / 2) - faulty
        wanted = batch.labels[:, None] == np.arange(len(KINDS))[:, None]
        slope[:, 1:] = (odds / odds.sum(axis=1, keepdims=True) - wanted) * faulty[:, None]
        slope[:, 1:] *= _KIND_WEIGHT
        slope *= (batch.weights.astype(np.float32) / batch.weights.size)[:, None]

        to_exit, to_exit_bias = _outer(last * (last > 0), slope), slope.sum(axis=(0, 2))
        slope = layer(slope, self.exit.T) * (last > 0)
        to_taps, to_biases = np.empty_like(self.taps), np.empty_like(self.biases)
        for depth, lag in reversed(list(enumerate(_DILATIONS))):
            is_active = states[depth] > 0
            inputs = states[depth] * is_active
            to_taps[depth, 0] = _outer(inputs[..., :-lag], slope[..., lag:])
            to_taps[depth, 1] = _outer(inputs, slope)
            to_taps[depth, 2] = _outer(inputs[..., lag:], slope[..., :-lag])
            to_biases[depth] = np.einsum("swt->w", slope)
            slope += layer(slope, self.taps[depth, ::-1].mT, lag=lag) * is_active
        return [_outer(cues, slope), to_taps, to_biases, to_exit, to_exit_bias]

    def _states(self, cues: Singles) -> Iterator[Singles]:
        yield (state := layer(cues, self.entry))
        for taps, biases, lag in zip(self.taps, self.biases, _DILATIONS, strict=True):
            yield (state := layer(state, taps, biases, lag=lag, rectify=True, skip=True))

    def _outputs(self, state: Singles) -> Singles:
        return layer(state, self.exit, self.exit_bias, rectify=True)


@cache
def shipped_segmenter() -> Segmenter:
    """The one trained on simulated machines by `python -m unshaken.faults.training`."""
    with as_file(files(__package__) / SHIPPED_FILE) as path:
        return load_model(
            path, lambda file: Segmenter.from_arrays(file.arrays), job=SHIPPED_JOB, newest_version=1
        )


def _shapes() -> tuple[tuple[int, ...], ...]:
    layers, outputs = len(_DILATIONS), 1 + len(KINDS)
    taps = (layers, 3, _WIDTH, _WIDTH)
    return (CUE_COUNT, _WIDTH), taps, (layers, _WIDTH), (_WIDTH, outputs), (outputs,)


def _outer(inputs: Singles, slope: Singles) -> Singles:
    return (inputs @ slope.mT).sum(axis=0)
