"""A posterior over the errors that have been growing up to now, against faults that come and go.

It works on `Signs`: how well each size of error explains each group of a sensor's past.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unshaken.core.arrays import FloatArray

# The sizes of an error, as shares of the limit. The last `_WEAR_COUNT` are those it may have now.
_SIZE_STEP, _WEAR_COUNT = 1.06, 52
SIZES = 2 * _SIZE_STEP ** np.arange(-99.0, 1)
_WEARS = SIZES[-_WEAR_COUNT:]
YOUNGEST_TICKS = 20
# Most wear grows in a straight line; some speeds up, with the square of its age.
_POWERS, _POWER_SHARES = np.array([[1.0, 2.0], [0.9, 0.1]])[..., None, None]
# What runs its course in far fewer ticks is a fault and no wear. Beyond the second, lives thin out.
_SHORT_LIFE_TICKS, _LONG_LIFE_TICKS = 170, 1000
# A passing fault is forgotten after this many ticks, or more slowly where groups are older.
_FAULT_TICKS = 100
# Equally likely values of a standard normal variable.
_NORMAL_SCORES = np.array([-1.62, -0.87, -0.41, 0, 0.41, 0.87, 1.62])
_NEGLIGIBLE = 1e-3


class Signs(NamedTuple):
    """Groups of a sensor's past, newest first, each `ticks` long.

    `odds` is directions by groups by `SIZES`: the log odds of that error against none.
    """

    ticks: FloatArray
    odds: FloatArray

    @property
    def ages(self) -> FloatArray:
        """Of the middle of each group, in ticks."""
        return np.cumsum(self.ticks) - self.ticks / 2

    @property
    def steady_odds(self) -> FloatArray:
        """For each direction, those of the likeliest error that has kept its size up to now."""
        return np.asarray(np.cumsum(self.odds, axis=1).max(axis=(1, 2)))


class Posterior(NamedTuple):
    """The `weights` of ramps that began `ages` ticks ago, have reached `wears` and last `lives`.

    The log odds are for a ramp `against_health`, and `against_faults` that come and go.
    """

    weights: FloatArray
    ages: FloatArray
    wears: FloatArray
    lives: FloatArray
    against_health: float
    against_faults: float

    def ticks_left(self, doubt: float) -> tuple[float, float, float]:
        """The earliest, likeliest and latest, if the errors' scale is unsure by a share `doubt`."""
        lives = self.lives * np.exp(doubt * _NORMAL_SCORES[:, None])
        left, weights = lives - self.ages, np.broadcast_to(self.weights, lives.shape)
        earliest, latest = np.quantile(left, (0.1, 0.9), weights=weights, method="inverted_cdf")
        # A miss matters in proportion to the life, so short lives weigh more in the best guess.
        likeliest = np.quantile(left, 0.5, weights=weights / lives, method="inverted_cdf")
        return float(min(earliest, likeliest)), float(likeliest), float(max(latest, likeliest))


def posterior(signs: Signs, faulty_share: float) -> Posterior:
    """Before its onset, and in its stead, faults of any size fill `faulty_share` of the time."""
    edges = np.cumsum(signs.ticks)
    possible = edges >= YOUNGEST_TICKS
    onsets = edges[possible][:, None]
    lives = onsets / _WEARS ** (1 / _POWERS)
    prior = _prior(lives) * (signs.ticks / edges)[possible][:, None]
    fits = _fits(signs.odds[signs.steady_odds.argmax()], signs.ages, onsets)
    rivals = np.cumsum(_passing_faults(signs, faulty_share))[possible][:, None]
    scores = fits - rivals + np.log(prior / (prior.sum() * len(signs.odds)))
    weights = np.exp(scores - scores.max())
    against_faults = scores.max() + np.log(weights.sum())
    kept = np.nonzero(weights > _NEGLIGIBLE)
    power, onset, wear = kept
    shares = weights[kept] / weights[kept].sum()
    odds = float(shares @ fits[kept]), float(against_faults)
    return Posterior(shares, onsets[onset, 0], _WEARS[wear], lives[power, onset, wear], *odds)


def _prior(lives: FloatArray) -> FloatArray:
    """A sensor is as likely to be met at any stage of its life, but seldom long after its end."""
    stage = _WEARS / (1 + (_WEARS / 0.9) ** 8)
    life = 1 / (1 + (_SHORT_LIFE_TICKS / lives) ** 4) / np.sqrt(1 + lives / _LONG_LIFE_TICKS)
    return _POWER_SHARES * stage * life


def _fits(odds: FloatArray, ages: FloatArray, onsets: FloatArray) -> FloatArray:
    """The log odds of each ramp in one direction: powers by onsets by wears.

    Sizes rise in equal ratios, so a group's odds for all wears lie side by side in its row, as
    many steps from the end as the error was smaller then.
    """
    grown = np.maximum(1 - ages / onsets, SIZES[0] / SIZES[-1] / _SIZE_STEP).T
    steps_back = np.rint(-_POWERS * np.log(grown) / np.log(_SIZE_STEP)).astype(np.intp)
    padded = np.zeros((len(odds), _WEAR_COUNT + len(SIZES)), np.float32)
    padded[:, _WEAR_COUNT:] = odds
    rows, groups = sliding_window_view(padded, _WEAR_COUNT, axis=1), np.arange(len(odds))[:, None]
    return np.asarray(rows[groups, np.maximum(len(SIZES) - steps_back, 0)].sum(axis=1), np.float64)


def _passing_faults(signs: Signs, faulty_share: float) -> FloatArray:
    """Each group's log odds, given the older ones, if the error now and then takes a new size."""
    odds = np.hstack([np.zeros((len(signs.ticks), 1)), *signs.odds])
    best = odds.max(axis=1)
    likelihoods = np.exp(odds - best[:, None])
    usual = np.full(odds.shape[1], faulty_share / (odds.shape[1] - 1))
    usual[0] = 1 - faulty_share
    stays = np.exp(-signs.ticks / (_FAULT_TICKS + signs.ages / 2))
    anew = np.outer(1 - stays, usual) * likelihoods
    likelihoods *= stays[:, None]
    belief, totals = usual, np.empty(len(odds))
    for group in reversed(range(len(odds))):
        belief = belief * likelihoods[group] + anew[group]
        totals[group] = belief.sum()
        belief /= totals[group]
    return np.log(totals) + best
