"""Following a site as its readings arrive. A whole log goes the same way."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Protocol

import numpy as np
import polars as pl

from unshaken.core.arrays import BoolArray, FloatArray, IntArray
from unshaken.core.errors import InputError, require_choice
from unshaken.presence.inference import rivals
from unshaken.presence.inference.chains import Chains
from unshaken.presence.inference.mesh import Mesh
from unshaken.presence.inference.propagation import BeliefPropagation
from unshaken.presence.inference.sight import Sight
from unshaken.presence.inference.variational import VariationalBayes
from unshaken.presence.intake import LATENESS_S, Block, Intake
from unshaken.presence.meter import Meter
from unshaken.presence.model import PresenceModel
from unshaken.presence.rates import BOUNDS
from unshaken.presence.readings import Measure, measure_of
from unshaken.presence.steps import Steps
from unshaken.presence.switching import Switches, Switching

METHODS = ("default", "paper", "mesh")
# A link that has been silent for this many steps is gone, whatever a screen says.
LONGEST_WAIT = 60
# An area is unavailable with less than this share of its links' information left.
LEAST_SIGHT = 1 / 3
CELLS_AT_ONCE = 1 << 19

# Takes the ends of some steps and the links' traces in them. Returns where each link is sound.
Screen = Callable[[FloatArray, FloatArray], BoolArray]


class Inference(Protocol):
    """A way to weigh one step's readings."""

    sight: Sight

    def evidence(
        self, presence: FloatArray, motion_rate: FloatArray, likelihoods: FloatArray
    ) -> FloatArray: ...


def mesh_of(model: PresenceModel, *, loss: float = 0.0, seed: int = 0) -> Mesh:
    """The model spread over its nodes, which lose the share `loss` of each other's frames."""
    from unshaken.presence.geometry import nearest_nodes

    return Mesh(model.sight, model.links, nearest_nodes(model.site), loss=loss, seed=seed)


class Tracker:
    """Feed it readings with `update`, then call `finish`. Memory does not grow with time.

    `method` is one of `METHODS` or an `Inference`. With `adapts`, the rates go on being learnt.
    Readings may arrive `lateness_s` out of order. `screen` names links to leave out;
    `unshaken.Occupancy` is a tracker whose screen is the sensor-fault job.

    >>> tracker = Tracker(model)
    >>> for readings in batches:
    ...     steps = tracker.update(readings)
    """

    def __init__(
        self,
        model: PresenceModel,
        *,
        method: str | Inference = "default",
        switching: Switching | None = None,
        adapts: bool = True,
        lateness_s: float = LATENESS_S,
        screen: Screen | None = None,
    ) -> None:
        site, step_s = model.site, model.step_s
        self._model, self._screen, self._measure = model, screen, model.measure
        self._inference = _inference(model, method) if isinstance(method, str) else method
        self.method = method if isinstance(method, str) else type(method).__name__.lower()
        self._shares = method == "default" and len(model.rivals.pairs) > 0
        channels = model.baselines.channels
        self._intake = Intake(site, model.links, channels, step_s=step_s, lateness_s=lateness_s)
        self._meter = Meter(model.baselines, with_shifts=self._shares)
        bounds = np.array([BOUNDS[area.kind] for area in site.areas])
        self._chains = Chains(model.prior, model.counts, bounds, step_s=step_s, adapts=adapts)
        self._switches = Switches(switching or Switching(), len(site.areas), step_s)
        self._coverage = _Coverage(model.sight, expected=np.isfinite(model.change_shares))
        cells = max(len(model.links) * (1 + self._shares * len(channels)), len(site.areas))
        self._most_steps = max(CELLS_AT_ONCE // cells, 1)

    @property
    def dropped(self) -> Mapping[str, int]:
        """How many readings were not used so far, by reason."""
        return dict(self._intake.dropped)

    @property
    def used(self) -> int:
        """How many readings went into finished steps."""
        return self._intake.taken

    def learnt(self) -> PresenceModel:
        """The model with the rates that use has shown so far."""
        return replace(self._model, counts=self._chains.counts)

    def update(self, readings: pl.DataFrame | None = None, *, now_s: float | None = None) -> Steps:
        """Take readings in order of arrival, and return the steps that are finished.

        The columns are `time_s`, `tx`, `rx`, `rssi_dbm` or `fluctuation`, and perhaps `channel`.
        `now_s`, on the readings' clock, finishes steps even if nothing arrives.
        """
        if readings is not None and readings.height:
            self._intake.add(readings, self._checked_measure(readings))
        if now_s is not None:
            self._intake.advance(now_s)
        return self._advance(ended=False)

    def finish(self) -> Steps:
        """The steps that were still waiting for late readings."""
        return self._advance(ended=True)

    def _checked_measure(self, readings: pl.DataFrame) -> Measure:
        measure = measure_of(readings)
        if self._measure is not None and self._measure not in readings.columns:
            raise InputError(f"the readings have {measure}, but the model takes {self._measure}")
        if len(self._model.baselines.channels) > 1 and "channel" not in readings.columns:
            raise InputError("the walk used several radio channels; add the column `channel`")
        self._measure = self._measure or measure
        return self._measure

    def _advance(self, *, ended: bool) -> Steps:
        blocks = self._intake.blocks(self._most_steps, ended=ended)
        return Steps.joined(self._model.site.area_names, [self._judge(block) for block in blocks])

    def _judge(self, block: Block) -> Steps:
        model, chains, sight = self._model, self._chains, self._inference.sight
        time_s = np.round((block.steps + 1) * model.step_s, 6)
        fluctuations, freedom, traces, shifts = self._meter.measure(
            block, self._measure or "rssi_dbm"
        )
        sound = self._screen(time_s, traces) if self._screen else np.ones(traces.shape, bool)
        freedom *= sound
        watched = self._coverage.watched(block.steps, np.isfinite(traces), sound)
        presence = np.empty(watched.shape)
        for step in range(len(time_s)):
            likelihoods = sight.likelihoods(fluctuations[step], freedom[step])
            evidence = self._inference.evidence(chains.predicted(), chains.motion_rate, likelihoods)
            chains.update(evidence, watched[step])
            presence[step] = chains.presence
        if self._shares:
            features = rivals.with_fallback(rivals.features(fluctuations, freedom, shifts))
            presence = model.rivals.share(presence, model.rivals.scores(features, sight.area_count))
        presence[~watched] = np.nan
        return Steps(model.site.area_names, time_s, presence, self._switches.update(presence))


def _inference(model: PresenceModel, method: str) -> Inference:
    require_choice("method", method, METHODS)
    if method == "paper":
        return VariationalBayes(model.sight.plain())
    return mesh_of(model) if method == "mesh" else BeliefPropagation(model.sight)


class _Coverage:
    """Which areas have enough working links. Without a walk, a link counts once it is heard."""

    def __init__(self, sight: Sight, *, expected: BoolArray) -> None:
        self._sight, self._expected = sight, expected
        self._last_heard = np.full(sight.link_count, -np.inf)
        self._working = np.zeros(sight.link_count, bool)
        self._watched = np.zeros(sight.area_count, bool)

    def watched(self, steps: IntArray, heard: BoolArray, sound: BoolArray) -> BoolArray:
        stamps = np.where(heard, steps[:, None], self._last_heard)
        last_heard = np.maximum.accumulate(stamps, axis=0)
        working = sound & (steps[:, None] - last_heard < LONGEST_WAIT)
        changes = np.diff(working, axis=0, prepend=self._working[None]).any(axis=1)
        verdicts = [self._watched, *map(self._enough, working[changes])]
        self._last_heard, self._working, self._watched = last_heard[-1], working[-1], verdicts[-1]
        return np.array(verdicts)[np.cumsum(changes)]

    def _enough(self, working: BoolArray) -> BoolArray:
        sight, self._expected = self._sight, self._expected | working
        left, whole = (
            np.bincount(
                sight.edge_areas, sight.strengths**2 * links[sight.edge_links], sight.area_count
            )
            for links in (working, self._expected)
        )
        return left > LEAST_SIGHT * whole
