"""Errors of the presence methods, on simulated offices and on the real basement walks.

python -m benchmarks.presence --data DATA
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import unshaken
from benchmarks import presence_baselines as baselines
from benchmarks.presence_data import Walk, read_site, read_walk
from benchmarks.timing import print_table
from unshaken import presence
from unshaken.core.arrays import BoolArray, FloatArray
from unshaken.presence.inference.propagation import BeliefPropagation
from unshaken.presence.labels import label_steps

SEEDS, HOURS = (11, 12), 3
VARIATIONAL = "variational Bayes (our reconstruction)"
TOMOGRAPHY_SETTINGS = list(product((0.05, 0.2, 0.6), (0.03, 0.3, 3)))


def methods(model: presence.PresenceModel) -> dict[str, Any]:
    return {
        "default": "default",
        "belief propagation on the chapter's model": BeliefPropagation(model.sight.plain()),
        VARIATIONAL: "paper",
        "independent HMMs": baselines.independent_hmms(model),
    }


def believed(model: presence.PresenceModel, log: pl.DataFrame, method: Any) -> FloatArray:
    return np.nan_to_num(unshaken.locate(model, log, method=method).steps.probability)


def office_runs(walking: float, seed: int) -> Iterator[tuple[str, BoolArray, BoolArray]]:
    """Each method's name, where it shows the rooms occupied, and where they are."""
    site = presence.office_floor()
    made = presence.simulate(site, presence.Scenario(HOURS, busy=0.5, walking=walking), seed=seed)
    model, rooms = presence.learn(site, made.walk, made.walk_labels), site.is_room
    present = label_steps(made.truth, site, np.arange(HOURS * 3600) + 0.5)[0][:, rooms]
    for name, method in methods(model).items():
        yield name, believed(model, made.log, method)[:, rooms] > 0.5, present
    unwalked = believed(presence.learn(site), made.log, "default")
    yield "default, from the floor plan alone", unwalked[:, rooms] > 0.5, present
    fluctuations = baselines.metered(model, made.log).fluctuations
    for name, signal in (
        ("threshold and hold, tuned", baselines.link_means(model, fluctuations)),
        (
            "radio tomography and hold, tuned",
            baselines.tomography(model, np.log1p(fluctuations), 0.2, 0.3),
        ),
    ):
        yield name, baselines.tuned_hold(signal[:, rooms], present), present


def offices() -> None:
    errors = defaultdict(list)
    for walking, seed in product((1, 4), SEEDS):
        for name, shown, present in office_runs(walking, seed):
            errors[name].append((1 - shown[present].mean(), shown[~present].mean()))
    means = {
        name: np.reshape(runs, (2, len(SEEDS), 2)).mean(axis=1) for name, runs in errors.items()
    }
    header = "rooms, simulated", "missed, 1x", "false, 1x", "missed, 4x", "false, 4x"
    print_table(header, ([name, *(f"{e:.1%}" for e in m.ravel())] for name, m in means.items()))


def mesh() -> None:
    site = presence.office_floor()
    made = presence.simulate(site, presence.Scenario(1, busy=0.5), seed=SEEDS[0])
    model = presence.learn(site, made.walk, made.walk_labels)
    present = label_steps(made.truth, site, np.arange(3600) + 0.5)[0][:, site.is_room]
    central, rows = believed(model, made.log, "default"), []
    for loss in (None, 0, 0.1, 0.3):
        found = (
            central
            if loss is None
            else believed(model, made.log, presence.mesh_of(model, loss=loss))
        )
        rooms = found[:, site.is_room] > 0.5
        shares = (
            ((found > 0.5) == (central > 0.5)).mean(),
            1 - rooms[present].mean(),
            rooms[~present].mean(),
        )
        name = "central" if loss is None else f"{loss:.0%}"
        rows.append([name, f"{np.abs(found - central).mean():.3f}", *(f"{s:.1%}" for s in shares)])
    print_table(
        ("messages lost", "mean gap in probability", "same verdict", "rooms missed", "rooms false"),
        rows,
    )
    traffic = presence.mesh_of(model).traffic(step_s=1, probes_per_s=5)
    print_table(list(vars(traffic)), [astuple(traffic)])


def basement_runs(
    model: presence.PresenceModel, walk: Walk
) -> Iterator[tuple[str, FloatArray, bool]]:
    """Each method's name, its score for each step and cell, and whether that is a probability."""
    log = walk.log
    for name, method in methods(model).items():
        yield name, believed(model, log, method), True
    yield (
        "default without the discriminant",
        believed(model, log, BeliefPropagation(model.sight)),
        True,
    )
    yield (
        "mesh, 10% of messages lost",
        believed(model, log, presence.mesh_of(model, loss=0.1)),
        True,
    )
    dead = log.filter(pl.col("tx") != "n3", pl.col("rx") != "n3")
    yield "default, one node of ten dead", believed(model, dead, "default"), True
    moved = log.with_columns(pl.col("channel") + 100)
    yield "default, on channels that it never learnt", believed(model, moved, "default"), True
    fluctuations, _, _, shifts = baselines.metered(model, log)
    yield "strongest links", baselines.link_means(model, fluctuations), False
    for measured in (np.log1p(fluctuations), np.nan_to_num(np.abs(shifts)).mean(axis=2)):
        for settings in TOMOGRAPHY_SETTINGS:
            yield (
                "radio tomography, best of 18 settings",
                baselines.tomography(model, measured, *settings),
                False,
            )


def basement(data: Path) -> None:
    walks = read_walk(data, 1), read_walk(data, 2)
    site, table = read_site(data, walks[0]), defaultdict(list)
    for taught, tested in (walks, walks[::-1]):
        model = presence.learn(site, taught.log, taught.labels)
        truth, found = np.array([site.area_names.index(cell) for cell in tested.cells]), {}
        for name, scores, is_probability in basement_runs(model, tested):
            scores = scores[tested.ends_s.astype(int) - 1]
            figures = scores.max(axis=1).mean(), (scores > 0.5).sum(axis=1).mean()
            row = (scores.argmax(axis=1) == truth).mean(), *(figures if is_probability else ())
            found[name] = max(found.get(name, row), row)
        for name, row in found.items():
            table[name].append(row)
    rows = (
        [name, *(f"{a:.2f}, {b:.2f}" for a, b in zip(*pair, strict=True)), "", ""][:4]
        for name, pair in table.items()
    )
    print_table(("basement: walk 2, walk 1", "right cell", "confidence", "areas on"), rows)
    two_walkers(presence.learn(site, walks[0].log, walks[0].labels), walks[1])


def two_walkers(model: presence.PresenceModel, walk: Walk, lag_s: int = 100) -> None:
    """A walk with the shifts of its own later self added in dB, which two bodies only resemble."""
    later = np.searchsorted(walk.time_s, walk.time_s + lag_s).clip(max=len(walk.time_s) - 1)
    shifts = np.nan_to_num(walk.shifts_db[later]) * (walk.time_s > walk.ends_s[0] - 10)[:, None]
    both = replace(walk, rssi=np.rint(walk.rssi + shifts))
    chances = believed(model, both.log, "default")[walk.ends_s.astype(int)[:-lag_s] - 1]
    pairs = np.stack([walk.places[:-lag_s], walk.places[lag_s:]], axis=1)
    apart = np.linalg.norm(pairs[:, 0] - pairs[:, 1], axis=1) > 4
    middles = np.array([area.corners.mean(axis=0) for area in model.site.areas])
    near = np.linalg.norm(pairs[:, :, None] - middles, axis=3) < 2.5
    on = chances[apart] > 0.5
    found = (near[apart] & on[:, None]).any(axis=2)
    header = (
        "steps with two walkers over 4 m apart",
        "both found within 2.5 m",
        "one or both",
        "areas on",
    )
    print_table(
        header, [[int(apart.sum()), found.all(1).mean(), found.any(1).mean(), on.sum(1).mean()]]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="without it, the basement is left out")
    parser.add_argument("--only", choices=("offices", "mesh", "basement"))
    arguments = parser.parse_args()
    if arguments.only in (None, "offices"):
        offices()
    if arguments.only in (None, "mesh"):
        mesh()
    if arguments.only in (None, "basement") and arguments.data:
        basement(arguments.data)
