"""Dismissing episodes that a change in the machine itself explains."""

from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import BoolArray
from unshaken.faults.default.blame import Blame
from unshaken.faults.default.cues import ABRUPT, COMMON, JUMP, RARE, TYPICAL
from unshaken.faults.default.episodes import DEFECT_SCORE, FROZEN_KINDS, LEVEL_KINDS, Episode
from unshaken.faults.default.naming import held_to_readings
from unshaken.faults.default.outrages import outrages
from unshaken.faults.default.panel import Panel
from unshaken.faults.default.ticks import NEAR_EDGE, PAST_EDGE, Ticks

# A level a tenth of the range outside it.
_FAR_OUT = 0.6
_AGREES_WITHIN_SIGMAS = 4
# An estimate with this share of a constant guess's error may be off for so long, as seasons change.
_VAGUE_SHARE, _LONG_TICKS = 0.6, 200
_TOGETHER_TICKS = 3
_FEWEST_STEPS = 2.5
# A total that was stuck resumes with a step of over this many times its other ones.
_CATCHING_UP = 3
_JOLT, _WILD = 2.5, 1.5
_SURE = 6.0
_AROUND_TICKS, _CROWD = 30, 3


class Ruling(NamedTuple):
    """The episodes that stand, and where each sensor is beyond what was learned of it."""

    episodes: list[Episode]
    unfamiliar: BoolArray


def rule(panel: Panel, ticks: Ticks, blamed: Blame, *, is_tuned: bool) -> Ruling:
    """A segmenter that `is_tuned` to the machine is overruled only in the grossest cases."""
    crowded = _is_crowded(ticks, len(panel.virtual))
    case = _Case(panel, ticks, blamed, _unfamiliar(panel, ticks, blamed, crowded), crowded)
    known = panel.own(ticks), panel.habits, blamed.expected
    named, standing = [held_to_readings(episode, *known) for episode in blamed.episodes], []
    for episode in [episode for episode in named if case.stands(episode, named)]:
        if case.may_be_new_ground(episode):
            case.unfamiliar[episode.ticks] = True
        else:
            standing.append(episode)
    for plain in outrages(*known):
        is_news = bool(plain.score >= DEFECT_SCORE or not is_tuned)
        is_news &= plain.kind in FROZEN_KINDS or not case.is_among_strange(plain)
        is_news &= not case.is_idle_total(plain)
        if is_news and not (case.is_shared_stop(plain) or case.is_shared_jolt(plain)):
            standing = _including(standing, held_to_readings(plain, *known))
    for episode in standing:
        case.unfamiliar[episode.ticks] = False
    return Ruling(standing, case.unfamiliar)


def _including(episodes: list[Episode], plain: Episode) -> list[Episode]:
    """Where the segmenter saw it too, its account stands, unless it was unsure or saw a part."""
    same = [e for e in episodes if e.sensor == plain.sensor and e.overlaps(plain)]
    if not same:
        return [*episodes, plain]
    best = max(same, key=lambda episode: episode.score)
    score = max(best.score, plain.score)
    is_covered = best.start <= plain.start + _TOGETHER_TICKS and best.stop >= plain.stop
    start, stop = min(best.start, plain.start), max(best.stop, plain.stop)
    if plain.kind == best.kind or {plain.kind, best.kind} <= set(FROZEN_KINDS):
        raised = best._replace(score=score, start=start, stop=stop)
    elif best.score < _SURE < plain.score or (plain.kind in FROZEN_KINDS and not is_covered):
        raised = plain._replace(score=score)
    else:
        raised = best._replace(score=score)
    return [raised if episode is best else episode for episode in episodes]


def _unfamiliar(panel: Panel, ticks: Ticks, blamed: Blame, crowded: BoolArray) -> BoolArray:
    """Out of range where the neighbours agree, are out of range too, or know nothing.

    A sensor whose best voucher stays so cannot be judged by it either.
    """
    count, (mean, sigma, vouched) = len(panel.virtual), blamed.expected
    beyond = (np.abs(ticks.level) > PAST_EDGE) & ticks.present
    agree = np.abs(ticks.level[:count] - mean[0]) < _AGREES_WITHIN_SIGMAS * sigma[0]
    agree &= np.abs(mean[0]) > 0.4
    vouchers = [virtual.neighbours[: virtual.vouchers] for virtual in panel.virtual]
    too = np.array([beyond[rows].any(axis=0) for rows in vouchers])
    strange = beyond[:count] & (agree | too | ~vouched)
    strange |= too & crowded
    stays = np.r_[strange.mean(axis=1) > 0.5, np.zeros(len(beyond) - count, bool)]
    return strange | np.array([stays[rows[:1]].any() for rows in vouchers])[:, None]


def _is_crowded(ticks: Ticks, count: int) -> BoolArray:
    """When so many sensors are out of range at once that the machine must be in a new state."""
    beyond = (np.abs(ticks.level[:count]) > PAST_EDGE) & ticks.present[:count]
    return beyond.sum(axis=0) >= max(_CROWD, count / 3)


class _Case(NamedTuple):
    panel: Panel
    ticks: Ticks
    blamed: Blame
    unfamiliar: BoolArray
    crowded: BoolArray

    def stands(self, episode: Episode, everyone: list[Episode]) -> bool:
        company = [e for e in everyone if e.sensor != episode.sensor and e.overlaps(episode)]
        if self.is_among_strange(episode):
            return False
        if self._is_confirmed(episode, company) or self.is_shared_stop(episode):
            return False
        if self.is_idle_total(episode) or self._is_between_steps(episode):
            return False
        if episode.kind in ("spike", "erratic"):
            if not self._is_contradicted(episode) and self.is_shared_jolt(episode):
                return False
            steps = np.abs(self.ticks.jump[episode.sensor, episode.start : episode.stop + 1]).max()
            return bool(steps > _FEWEST_STEPS * self.panel.habits.resolution[episode.sensor])
        if episode.kind == "stuck":
            return True
        if episode.kind != "hard_over" and self._is_among_gaps(episode):
            return False
        is_vague = self.panel.virtual[episode.sensor].error_share > _VAGUE_SHARE
        is_long = episode.stop - episode.start > _LONG_TICKS
        if not (is_vague and is_long) and self._is_contradicted(episode):
            return True
        moved_along = episode.kind != "hard_over" and any(
            other.kind == episode.kind and abs(other.start - episode.start) <= _TOGETHER_TICKS
            for other in company
        )
        edges = episode.start, episode.stop
        return any(self._is_abrupt(episode.sensor, edge) for edge in edges) and not moved_along

    def _is_confirmed(self, episode: Episode, company: list[Episode]) -> bool:
        """Whether it looks wrong only once a suspect neighbour that agrees with it is removed."""
        virtual = self.panel.virtual[episode.sensor]
        if not any(other.sensor in virtual.neighbours[: virtual.vouchers] for other in company):
            return False
        level = self.ticks.level[episode.ticks]
        with_all = np.abs(level - self.blamed.first_opinion[episode.ticks]).sum()
        return bool(
            with_all < 0.3 * np.abs(level - self.blamed.expected.mean[0][episode.ticks]).sum()
        )

    def may_be_new_ground(self, episode: Episode) -> bool:
        """Whether a wrong level came unnoticed, while a neighbour was beyond what was learned."""
        rows = self.panel.virtual[episode.sensor].neighbours
        rows, during = rows[rows < len(self.unfamiliar)], slice(episode.start, episode.stop)
        beyond = self.unfamiliar[rows, during] & (np.abs(self.ticks.level[rows, during]) > _FAR_OUT)
        is_new = episode.kind in LEVEL_KINDS and beyond.any(axis=0).mean() > 0.5
        return bool(is_new and not self._is_abrupt(episode.sensor, episode.start))

    def is_idle_total(self, episode: Episode) -> bool:
        """Whether it only ever rises, and has nothing to catch up on after standing still."""
        jumps = self.ticks.jump[episode.sensor]
        if episode.kind not in FROZEN_KINDS or jumps.min() < 0 or not jumps.any():
            return False
        during = slice(episode.start, episode.stop + 2)
        return bool(jumps[during].max() <= _CATCHING_UP * np.delete(jumps, during).max(initial=0))

    def _is_between_steps(self, episode: Episode) -> bool:
        """Whether a sensor that moves by single steps stood still, and moved on by no more."""
        habits, sensor = self.panel.habits, episode.sensor
        jumps = np.abs(self.ticks.jump[sensor, max(episode.start - 1, 0) : episode.stop + 2])
        largest = max(jumps.max(), habits.usual[sensor, JUMP, RARE])
        return episode.kind in FROZEN_KINDS and largest < _FEWEST_STEPS * habits.resolution[sensor]

    def is_shared_stop(self, episode: Episode) -> bool:
        """Whether it is at zero, or at the top of its range, just while another sensor is too."""
        if episode.kind not in FROZEN_KINDS:
            return False
        habits = self.panel.habits
        level = self.ticks.level[: len(habits.zero)]
        off = np.abs(level - habits.zero[:, None]) < habits.resolution[:, None] / 2 + 1e-6
        flat_out = (level > NEAR_EDGE) & (level < PAST_EDGE)
        edges = [t for t in (episode.start - 6, episode.stop + 5) if 0 <= t < level.shape[1]]
        for stopped in (off, flat_out):
            during = stopped[:, episode.start : episode.stop].mean(axis=1) > 0.7
            if during[episode.sensor] and (during & ~stopped[:, edges].all(axis=1)).sum() > 1:
                return True
        return False

    def is_shared_jolt(self, episode: Episode) -> bool:
        """Whether other sensors too moved out of character as it began, and it stayed plausible."""
        # A slow logger cannot show a jolt: what strikes all its sensors at once struck the logger.
        is_slow = self.ticks.count[episode.ticks].max() < 2 and episode.kind != "erratic"
        is_wild = np.abs(self.ticks.level[episode.ticks]).max() > _WILD
        if is_slow or is_wild or episode.kind in FROZEN_KINDS:
            return False
        usual = self.panel.habits.usual[:, JUMP, TYPICAL]
        onset = slice(max(episode.start - 1, 0), episode.start + 2)
        jolts = np.abs(self.ticks.jump[: len(usual), onset]).max(axis=1) / usual
        own, others = jolts[episode.sensor], np.delete(jolts, episode.sensor)
        return bool((others > max(_JOLT, own / 4)).sum() >= min(2, max(len(others), 1)))

    def is_among_strange(self, episode: Episode) -> bool:
        """Whether the sensor was outside the learned range anyway, or with many others."""
        strange = self.unfamiliar[episode.sensor]
        before = strange[max(episode.start - _AROUND_TICKS, 0) : episode.start]
        around = np.r_[before, strange[episode.stop :][:_AROUND_TICKS]]
        crowded = (strange & self.crowded)[episode.start : episode.stop]
        is_new_state = episode.kind not in FROZEN_KINDS and crowded.mean() > 0.5
        return bool(is_new_state or (len(around) > 0 and around.mean() > 0.8))

    def _is_among_gaps(self, episode: Episode) -> bool:
        """Whether the log breaks off so often that neighbouring readings have little in common."""
        present = self.ticks.present[episode.ticks]
        return bool(self.ticks.resumed[episode.ticks].sum() > max(2, present.sum() / 20))

    def _is_contradicted(self, episode: Episode) -> bool:
        judged = self.blamed.expected.vouched[episode.ticks] & ~self.unfamiliar[episode.ticks]
        return bool(judged.mean() > 0.5)

    def _is_abrupt(self, sensor: int, tick: int) -> bool:
        jump = np.abs(self.ticks.jump[sensor, max(tick - 2, 0) : tick + 3]).max()
        return bool(jump > ABRUPT * self.panel.habits.usual[sensor, JUMP, COMMON])
