"""An episode as a finding: its first and last faulty samples, its size and a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.findings import Fault, FaultKind
from unshaken.core.wording import amount, number
from unshaken.faults.default.clipping import Clip
from unshaken.faults.default.episodes import Episode
from unshaken.faults.default.feed import Samples
from unshaken.faults.traits import Traits

# Below this share of the votes, no kind is named.
_CLEAR_KIND = 0.34
_MOST_NAMES = 2
_LEAP = 4
_FINEST_SHARE = 1e-3
_SPIKE_REACH_TICKS = 3


@dataclass(frozen=True)
class Witness:
    """One sensor in one stretch. `expected` is per tick, in its unit, and NaN where unknown.

    The `usual` figures are its ordinary extremes of noise, of single samples and of steps.
    """

    traits: Traits
    samples: Samples
    expected: FloatArray
    vouchers: Sequence[str]
    usual_noise: float
    usual_peak: float
    usual_jump: float

    def fault(self, episode: Episode) -> Fault:
        rows = self.samples.of_ticks(episode.start, episode.stop)
        kind = episode.kind if episode.shares.max() >= _CLEAR_KIND * episode.shares.sum() else None
        if kind in ("stuck", "hard_over"):
            rows, error, sentence = self._frozen(rows, kind)
        elif kind == "spike":
            rows, error, sentence = self._spikes(episode)
        elif kind == "erratic":
            error, sentence = self._noise(rows)
        else:
            error, sentence = self._wrong_level(rows, kind)
        confidence = 1 / (1 + float(np.exp(-episode.score / 2)))
        return self._fault(kind or "unknown", rows, confidence, sentence, error)

    def clipping(self, clip: Clip) -> Fault:
        side = "higher" if clip.rail > (self.traits.low + self.traits.high) / 2 else "lower"
        sentence = f"Readings run into exactly {self._amount(clip.rail, 5)} and go no {side}."
        confidence = 1 - 1 / (1 + clip.hits)
        return self._fault("clipping", slice(clip.start, clip.stop), confidence, sentence, None)

    def _fault(
        self, kind: FaultKind, rows: slice, confidence: float, sentence: str, error: float | None
    ) -> Fault:
        seconds = self.samples.seconds[rows]
        size = None if error is None else round(abs(float(error)) / self.traits.span, 4)
        start_s, end_s = float(seconds.min()), float(seconds.max())
        return Fault(self.traits.name, kind, start_s, end_s, round(confidence, 3), sentence, size)

    @cached_property
    def _should_read(self) -> FloatArray:
        return np.repeat(self.expected, np.diff(self.samples.bounds))

    def _frozen(self, rows: slice, kind: FaultKind) -> tuple[slice, float | None, str]:
        levels, counts = np.unique(self.samples.values[rows], return_counts=True)
        held, values = levels[counts.argmax()], self.samples.values
        slack = 1.5 * self.traits.resolution if kind == "hard_over" else 0
        at = rows.start + np.flatnonzero(np.abs(values[rows] - held) <= slack)
        start, stop = at[0], at[-1] + 1
        stop += np.argmax(np.r_[values[stop:] != held, True])
        rows, truth = slice(start, stop), self._should_read[start:stop]
        truth = truth[np.isfinite(truth)]
        jumps = [abs(values[row] - held) for row in (start - 1, stop) if 0 <= row < len(values)]
        error = np.abs(truth - held).max() if len(truth) else max(jumps, default=None)
        if kind == "hard_over":
            sentence = f"Pinned at {self._amount(held, 4)}"
            sentence += f", after a jump from {self._amount(values[start - 1])}" if start else ""
        else:
            sentence = f"Frozen at exactly {self._amount(held, 4)}"
        if len(truth):
            span = self._span(truth)
            return rows, error, f"{sentence}, while {self._by()} it should read {span}."
        share = np.clip(self.traits.change_share * self.traits.hold, 0.01, 1)
        changes = f"{share:.0%} of its readings"
        return rows, error, f"{sentence}, though {changes} usually differ from the one before."

    def _spikes(self, episode: Episode) -> tuple[slice, float, str]:
        values, tick_count = self.samples.values, len(self.expected)
        # The segmenter knows best where a slow sensor's spikes begin and end; a fast one's are
        # plain to see among its samples.
        is_fast = len(values) >= 2 * tick_count
        reach = _SPIKE_REACH_TICKS * is_fast
        rows = self.samples.of_ticks(
            max(episode.start - reach, 0), min(episode.stop + reach, tick_count)
        )
        around = np.r_[values[max(rows.start - 3, 0) : rows.start], values[rows.stop :][:3]]
        if rows.stop - rows.start <= len(around):
            heights = np.abs(values[rows] - np.median(around))
        else:
            window = np.arange(rows.start, rows.stop)[:, None] + np.arange(-2, 3)
            middles = np.median(values[window.clip(0, len(values) - 1)], axis=1)
            heights = np.abs(values[rows] - middles)
        tall = rows.start + np.flatnonzero(heights >= heights.max() / 4)
        reached, height = self._amount(values[rows][heights.argmax()]), self._amount(heights.max())
        what = "One reading jumps by" if len(tall) == 1 else "Brief readings jump by up to"
        usual = f"single readings seldom stand out by more than {self._amount(self.usual_peak, 2)}"
        sentence = f"{what} {height}, to {reached}; {usual}."
        return slice(tall[0], tall[-1] + 1) if is_fast else rows, heights.max(), sentence

    def _noise(self, rows: slice) -> tuple[float, str]:
        values = self.samples.values[max(rows.start - 1, 0) : rows.stop + 1]
        scatter = float(np.abs(np.diff(values, 2)).sum()) / 2 / max(len(values) - 2, 1)
        usual = f"they usually scatter by {self._amount(self.usual_noise, 2)}"
        return scatter, f"Readings scatter by about {self._amount(scatter, 2)}; {usual}."

    def _wrong_level(self, rows: slice, kind: FaultKind | None) -> tuple[float, str]:
        values, truth, by = self.samples.values[rows], self._should_read[rows], self._by()
        if np.isnan(truth).mean() > 0.8:
            beside = [max(rows.start - 1, 0), min(rows.stop, len(self.samples.values) - 1)]
            truth = np.interp(np.arange(rows.start, rows.stop), beside, self.samples.values[beside])
            if kind == "drift":
                truth = values - (values[-1] - truth[-1]) * np.linspace(0, 1, len(values) + 1)[1:]
            by = "going by the readings before and after,"
        values, truth = values[np.isfinite(truth)], truth[np.isfinite(truth)]
        errors = values - truth
        if kind == "drift":
            error = float(np.median(errors[-max(len(errors) // 6, 1) :]))
        else:
            error = float(np.median(errors) if kind in ("offset", "gain") else errors.std())
        off = f"{self._amount(abs(error), 2)} too {'high' if error > 0 else 'low'}"
        if kind == "drift":
            return error, f"Creeps away until, {by} it reads {off}."
        if kind == "gain" and truth.any():
            ratio = float(values @ truth / (truth @ truth))
            largest = float(np.abs((ratio - 1) * truth).max())
            return largest, f"{by[0].upper()}{by[1:]} it reads {number(ratio)} times the truth."
        if kind in ("offset", "gain"):
            return error, f"{by[0].upper()}{by[1:]} it reads {off}."
        error, leap = float(np.abs(errors).max()), self._largest_step(rows)
        if leap > _LEAP * self.usual_jump:
            usual = f"it seldom moves by more than {self._amount(self.usual_jump, 2)} at once"
            reached = self._amount(values[np.abs(errors).argmax()])
            return error, f"Leaps by {self._amount(leap, 2)} and reaches {reached}; {usual}."
        return error, f"Off by up to {self._amount(error, 2)}, {by} in no pattern that has a name."

    def _largest_step(self, rows: slice) -> float:
        values = self.samples.values[max(rows.start - 1, 0) : rows.stop]
        return float(np.abs(np.diff(values)).max(initial=0))

    def _span(self, estimates: FloatArray) -> str:
        """From the lowest to the highest, in no finer steps than can mean anything."""
        step = max(self.traits.resolution, _FINEST_SHARE * self.traits.span)
        ends = np.round([estimates.min(), estimates.max()], -round(np.log10(step))) + 0.0
        lowest, highest = (number(float(end), 3) for end in ends)
        return f"{lowest} to " * (lowest != highest) + self._amount(ends[1])

    def _by(self) -> str:
        return f"going by {' and '.join(self.vouchers[:_MOST_NAMES]) or 'the other sensors'},"

    def _amount(self, value: float, digits: int = 3) -> str:
        return amount(float(value), self.traits.unit, digits)
