"""Which sensor a change belongs to: a drifting one also shifts all that it helps to predict."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.workflows.trends.course import LEAST_CHANGE, Course, course_of, effect
from unshaken.workflows.trends.history import History
from unshaken.workflows.trends.nature import Nature, nature_of
from unshaken.workflows.trends.witnesses import Witness, witnesses

# In limits. Where drives disagree by more, the route shows and not the sensor.
MOST_SCATTER = 0.2
# In standard errors, of a change once the weather or the duty has explained what it can.
_LEAST_BEYOND_CONDITIONS = 4.0
# The natural logarithm of the odds at which one of two sensors is cleared.
_CLEARED = 3.0
# A virtual sensor passes on a neighbour's drift only roughly as its slope says.
_SLOPE_ERROR = 0.25
# Of full scale. There, a gain that is halfway to its limit is the least change that counts.
_LEVEL_FOR_GAIN = 2 * LEAST_CHANGE


@dataclass(frozen=True, eq=False)
class Account:
    """The best witness of a sensor. Its change may instead be that of one of the `rivals`.

    `is_explained` says that there is a change, but one that the season or the route accounts for.
    `sees_gain` says that some witness of the sensor would show a change of its gain.
    """

    witness: Witness
    course: Course
    certainty: float = 0.0
    is_explained: bool = False
    nature: Nature = field(default_factory=Nature)
    sees_gain: bool = True
    rivals: tuple[int, ...] = ()


class Inquiry:
    """Blames the surest change first, then hears the other sensors again without that one."""

    def __init__(self, history: History, clocks: FloatArray) -> None:
        self._history, self._clocks = history, clocks
        self._blamed: dict[int, Account] = {}

    def accounts(self) -> dict[int, Account]:
        """By sensor, for those that can be followed."""
        heard = {sensor: self._hear(sensor) for sensor in range(len(self._history.sensors))}
        while changes := [a for accounts in heard.values() for a in accounts if a.certainty]:
            culprit = self._culprit(max(changes, key=lambda account: account.certainty), heard)
            sensor = culprit.witness.sensor
            self._blamed[sensor] = culprit
            del heard[sensor]
            for other, accounts in heard.items():
                if not accounts or any(sensor in self._helpers(a.witness) for a in accounts):
                    heard[other] = self._hear(other)
        steady = {
            sensor: min(accounts, key=_preference) for sensor, accounts in heard.items() if accounts
        }
        return steady | self._blamed

    def _hear(self, sensor: int) -> list[Account]:
        courses = {
            witness: course
            for witness in witnesses(self._history, sensor, self._blamed)
            if (course := course_of(witness.bias, self._clocks)) and course.scatter <= MOST_SCATTER
        }
        # A line through errors that scatter too much can be smooth only by chance.
        has_line = any(witness.reference == "neighbours" for witness in courses)
        trusted = [witness for witness in courses if has_line or witness.reference != "gain"]
        sees_gain = any(witness.level >= _LEVEL_FOR_GAIN for witness in trusted)
        accounts = (self._account(witness, courses[witness], trusted) for witness in trusted)
        return [replace(account, sees_gain=sees_gain) for account in accounts]

    def _account(self, witness: Witness, course: Course, trusted: list[Witness]) -> Account:
        if not course.changes:
            return Account(witness, course)
        nature = nature_of(witness, course.shape, trusted)
        # Another habit of driving easily makes a step, or tilts the line through the errors.
        is_doubted = not nature.fits and (course.onset is None or witness.reference == "gain")
        beyond = (effect(witness.bias, course.shape, [one]) for one in self._conditions(witness))
        if is_doubted or any(one.certainty < _LEAST_BEYOND_CONDITIONS for one in beyond):
            return Account(witness, course, is_explained=True)
        return Account(witness, course, effect(witness.bias, course.shape).certainty, nature=nature)

    def _conditions(self, witness: Witness) -> Iterator[FloatArray]:
        for index, sensor in enumerate(self._history.sensors):
            means = self._history.means[index]
            is_other = index != witness.sensor and index not in self._blamed
            if sensor.is_temperature and is_other and np.isfinite(means).mean() > 0.75:
                yield means
        if witness.duty is not None:
            yield witness.duty

    def _helpers(self, witness: Witness) -> Collection[int]:
        is_model = witness.reference == "model"
        return self._history.vouchers(witness.sensor) if is_model else witness.leans_on

    def _culprit(self, suspect: Account, heard: dict[int, list[Account]]) -> Account:
        """The suspect, or a helper of its witness whose own drift explains more."""
        tried = set()
        while True:
            tried.add(suspect.witness.sensor)
            odds = {
                helper: self._log_odds(suspect, helper, heard[helper])
                for helper in self._helpers(suspect.witness)
                if helper in heard
            }
            likelier = [
                account
                for helper in sorted(odds, key=odds.__getitem__)
                if odds[helper] < 0 and helper not in tried
                for account in sorted(heard[helper], key=lambda account: -account.certainty)
                if account.certainty
            ]
            if not likelier:
                return replace(suspect, rivals=tuple(h for h in odds if odds[h] < _CLEARED))
            suspect = likelier[0]

    def _log_odds(self, suspect: Account, helper: int, of_helper: list[Account]) -> float:
        """That the suspect moved and not its helper, as each looks without the other."""
        sensor, shape = suspect.witness.sensor, suspect.course.shape
        size = effect(suspect.witness.bias, shape).size
        if slope := suspect.witness.leans_on.get(helper):
            size_of_helper = -size / slope
        else:  # a model does not tell its slopes
            seen = [effect(a.witness.bias, shape).size for a in of_helper if a.certainty]
            if not seen:
                return np.inf
            size_of_helper = max(seen, key=abs)
        against = self._support(helper, sensor, suspect, size_of_helper)
        return self._support(sensor, helper, suspect, size) - against

    def _support(self, sensor: int, without: int, suspect: Account, size: float) -> float:
        """The log odds that a sensor moved by `size` and not by nothing.

        A witness that saw the move outweighs one that did not: a gain leaves a rest at zero alone.
        """
        is_gain, shape = suspect.witness.reference == "gain", suspect.course.shape
        # A third sensor's drift must neither pass for a step nor hide one.
        besides = [self._clocks[0]] if suspect.course.onset is None else []
        seen = [
            effect(witness.bias, shape, besides)
            for witness in witnesses(self._history, sensor, {*self._blamed, without})
            if witness.reference == "gain" or not is_gain
        ]
        odds = [
            (
                one.certainty**2
                - (one.size - size) ** 2 / (one.error**2 + (_SLOPE_ERROR * size) ** 2)
            )
            / 2
            for one in seen
        ]
        best = max(odds, default=0.0)
        return best if best > _CLEARED else min(odds, default=0.0)


def _preference(account: Account) -> tuple[bool, bool, float]:
    """Of steady witnesses: one that the seasons leave alone, the model, the most precise."""
    return account.course.changes, account.witness.reference != "model", account.course.scatter
