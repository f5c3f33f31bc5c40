"""Counting what went wrong with a stream, and saying so without flooding anyone."""

import math
import time
from collections import Counter
from typing import SupportsInt

from unshaken.core.wording import counted

# What each count is of, and the words for it.
TROUBLES = {
    "malformed": ("message", "could not be read"),
    "without_readings": ("message", "held no readings"),
    "retained": ("retained message", "skipped, as of unknown age"),
    "dropped": ("message", "dropped, because they came faster than they could be judged"),
    "repeated": ("value", "came again"),
    "reordered": ("value", "put back in order"),
    "late": ("value", "came too late"),
    "mistimed": ("value", "had no time, or a stray one"),
    "missing": ("value", "missing"),
    "unused": ("radio reading", "not used"),
    "over_limit": ("value", "left out, past the limit on channels"),
    "clock_jumps": ("jump", "of a sender's clock"),
    "reconnections": ("reconnection", "to the broker"),
    "unpublished": ("finding", "never published"),
    "unwritten": ("finding", "never written"),
    "unrecorded": ("value", "not recorded"),
}
_ORDINARY = ("reordered", "missing", "reconnections")
_REMINDER_S = 30.0
_MOST_NOTES = 200


def describe(trouble: str, count: int) -> str:
    noun, words = TROUBLES[trouble]
    return f"{counted(count, noun)} {words}"


class Tally:
    """`counts` has `messages`, `values` and the `TROUBLES` that have happened."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter(messages=0, values=0)
        self._causes: dict[str, str] = {}
        self._told: dict[str, tuple[int, float]] = {}
        self._notes: dict[str, None] = {}
        self._untold: list[str] = []

    def add(self, what: str, count: SupportsInt = 1, cause: str = "") -> None:
        if count:
            self.counts[what] += int(count)
            if cause:
                self._causes[what] = cause

    def note(self, sentence: str) -> None:
        """Something that was assumed, to be said once."""
        if sentence not in self._notes and len(self._notes) < _MOST_NOTES:
            self._notes[sentence] = None
            self._untold.append(sentence)

    @property
    def notes(self) -> list[str]:
        return list(self._notes)

    @property
    def troubles(self) -> list[str]:
        return [what for what in self.counts if what in TROUBLES]

    def explained(self, trouble: str) -> str:
        """Its count so far, and its latest cause."""
        cause = f": {self._causes[trouble]}" if trouble in self._causes else ""
        return describe(trouble, self.counts[trouble]) + cause

    def news(self) -> list[str]:
        """New notes, and each trouble when it first happens and now and then while it grows."""
        now_s, sentences, self._untold = time.monotonic(), self._untold, []
        for trouble in self.troubles:
            told, told_s = self._told.get(trouble, (0, -math.inf))
            is_due = self.counts[trouble] > told and now_s - told_s > _REMINDER_S
            if is_due and trouble not in _ORDINARY:
                self._told[trouble] = self.counts[trouble], now_s
                sentences.append(f"{self.explained(trouble)}.")
        return sentences
