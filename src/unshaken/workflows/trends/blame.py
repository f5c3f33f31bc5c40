"""Which sensor a change belongs to: a drifting one also shifts all that it helps to predict."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.workflows.trends.course import Course, course_of, effect
from unshaken.workflows.trends.history import History
from unshaken.workflows.trends.witnesses import Witness, witnesses

# In limits. Where drives disagree by more, the route shows and not the sensor.
MOST_SCATTER = 0.2
# In standard errors, of a change once the weather or the duty has explained what it can.
_LEAST_BEYOND_CONDITIONS = 4.0
# The natural logarithm of the odds at which one of two sensors is cleared.
_CLEARED = 3.0
# A virtual sensor passes on a neighbour's drift only roughly as its slope says.
_SLOPE_ERROR = 0.25
# In standard errors.
_LARGER_AT_FULL_SCALE = 2.0


@dataclass(frozen=True, eq=False)
class Account:
    """The best witness of a sensor. Its change may instead be that of one of the `rivals`.

    `is_explained` says that there is a change, but one that the season or the route accounts for.
    """

    witness: Witness
    course: Course
    certainty: float = 0.0
    is_explained: bool = False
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
            self._blamed[sensor] = _at_its_worst(culprit, heard.pop(sensor))
            for other, accounts in heard.items():
                if not accounts or any(sensor in self._helpers(a.witness) for a in accounts):
                    heard[other] = self._hear(other)
        steady = {
            sensor: min(accounts, key=_preference) for sensor, accounts in heard.items() if accounts
        }
        return steady | self._blamed

    def _hear(self, sensor: int) -> list[Account]:
        accounts = []
        for witness in witnesses(self._history, sensor, self._blamed):
            course = course_of(witness.bias, self._clocks)
            if course and course.scatter <= MOST_SCATTER:
                certainty = self._certainty(witness, course)
                accounts.append(
                    Account(witness, course, certainty, course.changes and not certainty)
                )
        return accounts

    def _certainty(self, witness: Witness, course: Course) -> float:
        """Zero where nothing changes, or the season or the route accounts for it as well."""
        if not course.changes:
            return 0.0
        for condition in self._conditions(witness):
            beyond = effect(witness.bias, course.shape, [condition])
            if beyond.certainty < _LEAST_BEYOND_CONDITIONS:
                return 0.0
        return effect(witness.bias, course.shape).certainty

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
        seen = [
            effect(witness.bias, shape)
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


def _at_its_worst(culprit: Account, accounts: list[Account]) -> Account:
    """A gain drift may be surest at low readings, but reaches the limit at full scale."""
    shape = culprit.course.shape
    seen = effect(culprit.witness.bias, shape)
    for account in accounts:
        if account.witness.reference == "gain" and account.course.onset is not None:
            full = effect(account.witness.bias, shape)
            if abs(full.size) - abs(seen.size) > _LARGER_AT_FULL_SCALE * np.hypot(
                full.error, seen.error
            ):
                return replace(account, certainty=culprit.certainty, rivals=culprit.rivals)
    return culprit


def _preference(account: Account) -> tuple[bool, bool, float]:
    """Of steady witnesses: one that the seasons leave alone, the model, the most precise."""
    return account.course.changes, account.witness.reference != "model", account.course.scatter
