"""Whether a change is one of offset, alike at all readings, or of gain, and so worst at the top."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.workflows.trends.course import effect
from unshaken.workflows.trends.witnesses import Witness

# A witness tells the size of a change to about this share, however well its drives agree.
_ROUGHLY = 0.15
# In squared standard errors, by which the witnesses may miss an offset or a gain.
_MOST_MISFIT = 9.0
# Of full scale. A witness that looks lower down cannot see a gain.
_LOWEST_FOR_GAIN = 0.1
# Before any evidence. A choice, since no data set has real drifts of known kind.
_ODDS_OF_GAIN = 0.5


@dataclass(frozen=True)
class Nature:
    """With the `chance_of_gain`, a change is `stretch` times as large at full scale as was seen.

    `spread` is the error of that, as a share. A change that `fits` no sensor's is the machine's.
    """

    chance_of_gain: float = 0.0
    stretch: float = 1.0
    spread: float = 0.0
    fits: bool = True

    @property
    def is_gain(self) -> bool:
        return self.chance_of_gain > 0.5

    @property
    def likeliest_stretch(self) -> float:
        return self.stretch if self.is_gain else 1.0

    def draw(self, random: np.random.Generator, count: int) -> FloatArray:
        """What the change may be at full scale, as multiples of the likeliest."""
        of_gain = self.stretch * random.lognormal(0, self.spread, count)
        stretches = np.where(random.random(count) < self.chance_of_gain, of_gain, 1)
        return stretches / self.likeliest_stretch


def nature_of(seen_by: Witness, shape: FloatArray, witnesses: Sequence[Witness]) -> Nature:
    """From how much of a change each of a sensor's `witnesses` saw, at the level where it looks."""
    seen = effect(seen_by.bias, shape).size
    sizes, errors = np.array([effect(witness.bias, shape) for witness in witnesses]).T
    errors = np.hypot(errors, _ROUGHLY * np.maximum(np.abs(sizes), abs(seen)))

    def fit(shares: FloatArray) -> tuple[float, float, float]:
        """The size at full scale, its error, and the misfit."""
        precision = np.sum((shares / errors) ** 2)
        size = np.sum(shares * sizes / errors**2) / precision
        return size, precision**-0.5, np.sum(((sizes - size * shares) / errors) ** 2)

    *_, as_offset = fit(np.ones(len(sizes)))
    if seen_by.level >= _LOWEST_FOR_GAIN:
        size, error, as_gain = fit(np.array([witness.level for witness in witnesses]))
        if size * seen > 0:
            log_odds = np.log(_ODDS_OF_GAIN) + (as_offset - as_gain) / 2
            chance, fits = (1 + np.tanh(log_odds / 2)) / 2, min(as_offset, as_gain) <= _MOST_MISFIT
            return Nature(float(chance), float(size / seen), float(error / abs(size)), bool(fits))
    return Nature(fits=bool(as_offset <= _MOST_MISFIT))
