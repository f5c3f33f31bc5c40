"""A labelled walk, measured against the quiet levels of its own empty stretches."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from unshaken.core.arrays import FloatArray, IntArray
from unshaken.core.errors import InputError
from unshaken.core.wording import counted
from unshaken.formats.limits import max_bytes
from unshaken.presence.intake import Block, Intake
from unshaken.presence.labels import label_steps
from unshaken.presence.meter import NOISE_FLOOR_DB2, Baselines, Meter, Metered
from unshaken.presence.readings import Measure
from unshaken.presence.site import EMPTY, Site
from unshaken.presence.whole_log import describe_dropped, require_pace

LEAST_EMPTY_STEPS = 10
# A stream's own variance is weighed against this many readings of its link's.
_POOLED_READINGS = 10
# A ready fluctuation's quiet level is at least this share of its mean over the whole walk.
_READY_FLOOR = 0.05


@dataclass(frozen=True)
class Walk:
    """`empty` are the steps with nobody about, and `visits` each area's with motion there alone."""

    baselines: Baselines
    metered: Metered
    empty: IntArray
    visits: list[IntArray]

    def change_shares(self, steps: IntArray) -> FloatArray:
        """How often each link's reading differs from the one before, over these steps."""
        changes = np.abs(np.diff(self.metered.traces[steps], axis=0))
        return (changes > 0).sum(axis=0) / np.maximum(np.isfinite(changes).sum(axis=0), 1)


def measure_walk(
    site: Site,
    links: IntArray,
    log: pl.DataFrame,
    measure: Measure,
    labels: Iterable[tuple[float, float, str]],
    step_s: float,
) -> tuple[Walk, dict[str, int]]:
    """The walk, and how many readings were dropped for each reason."""
    if not log["time_s"].is_sorted():
        log = log.sort("time_s", maintain_order=True)
    require_pace(log, step_s)
    intake = Intake(site, links, (), step_s=step_s)
    intake.add(log, measure)
    channels = tuple(intake.channels)
    # The metered walk is held whole, about ten times over.
    most_steps = max_bytes() // (80 * (len(links) * (1 + len(channels)) + len(site.areas)))
    blocks = list(intake.blocks(most_steps, ended=True))
    if not blocks:
        raise InputError(f"the walk has no usable reading: {describe_dropped(intake.dropped)}")
    if len(blocks) > 1:
        raise InputError("the walk is too long for this many links; learn each floor on its own")
    block = blocks[0]
    present, labelled = label_steps(labels, site, (block.steps + 0.5) * step_s)
    people = present.sum(axis=1)
    empty = np.flatnonzero(labelled & (people == 0))
    if len(empty) < LEAST_EMPTY_STEPS:
        raise InputError(
            f"the walk has {counted(len(empty), 'step')} labelled `{EMPTY}`; it needs "
            f"{LEAST_EMPTY_STEPS} at least, and a minute or more is better"
        )
    visits = [np.flatnonzero(column & (people == 1)) for column in present.T]
    baselines = _baselines(block, empty, channels, len(links), measure)
    metered = Meter(baselines, with_shifts=True).measure(block, measure)
    return Walk(baselines, metered, empty, visits), dict(intake.dropped)


def _baselines(
    block: Block, empty: IntArray, channels: tuple[str, ...], links: int, measure: Measure
) -> Baselines:
    shape = len(channels), links, 2

    def summed(streams: IntArray, values: FloatArray | None) -> FloatArray:
        return np.bincount(streams, values, np.prod(shape)).reshape(shape).astype(float)

    is_empty = np.isin(block.rows, empty)
    streams, values = block.streams[is_empty], block.values[is_empty]
    count = summed(streams, None)
    mean = np.where(count > 0, summed(streams, values) / np.maximum(count, 1), np.nan)
    if measure == "fluctuation":
        usual = summed(block.streams, block.values) / np.maximum(summed(block.streams, None), 1)
        return Baselines(channels, mean, np.maximum(mean, _READY_FLOOR * usual + 1e-9))
    # Differences, so that a level that moved between two empty stretches is not taken for noise.
    order = np.argsort(streams, kind="stable")
    streams, follows = streams[order][1:], np.diff(streams[order]) == 0
    squares = summed(streams[follows], np.diff(values[order])[follows] ** 2 / 2)
    degrees = np.maximum(count - 1, 0)
    pooled = squares.sum(axis=(0, 2)) / np.maximum(degrees.sum(axis=(0, 2)), 1)
    quiet = (squares + _POOLED_READINGS * pooled[:, None]) / (degrees + _POOLED_READINGS)
    return Baselines(
        channels, mean, np.where(degrees > 0, np.maximum(quiet, NOISE_FLOOR_DB2), np.nan)
    )
