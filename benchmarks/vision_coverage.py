"""How often the camera job's 90% intervals hold the true limit, in simulation.

    python -m benchmarks.vision_coverage [--trials N]

Tables: sets whose bent paths scatter normally or skewed. Studies: images drawn from a large
population of simulated detections, in which each object has its own blur that it survives.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import polars as pl

from benchmarks.timing import print_table
from unshaken import vision
from unshaken.vision.reliability.resampled import (
    Resamples,
    draw_weights,
    resampled_curve,
    retained_shares,
)
from unshaken.vision.studies.matches import Matches

LEVELS = np.array([0, 4, 6.4, 8, 10, 16])
CLASSES, OVERLAPS = 20, 10
SCATTERS = {
    "normal": lambda rng, count: rng.normal(1, 0.08, count),
    "skewed": lambda rng, count: rng.lognormal(0, 0.25, count),
}


def covers(interval: tuple[float | None, float | None], truth: float) -> bool:
    low, high = interval
    return (LEVELS[-1] if low is None else low) <= truth <= (np.inf if high is None else high)


def tables(trials: int, rng: np.random.Generator) -> Iterator[tuple]:
    levels = np.linspace(0, 16, 13)
    for name, scatter in SCATTERS.items():
        truth = -18 * np.log(1 - 0.4 / np.quantile(scatter(rng, 10**6), 0.9))
        for sets in 5, 10, 30:
            limits = []
            for _ in range(trials):
                lost = np.outer(scatter(rng, sets), 1 - np.exp(-levels / 18))
                columns = {"set": np.repeat(np.arange(sets), 13), "level": np.tile(levels, sets)}
                columns |= {"discrepancy": 8 * columns["level"], "performance": 1 - lost.ravel()}
                limits.append(vision.fit(pl.DataFrame(columns)).limit)
            held = np.mean([covers(limit.level_interval, truth) for limit in limits])
            bias = np.median([limit.level for limit in limits]) / truth - 1
            yield f"table, {sets} sets, {name}", f"{held:.0%}", f"{bias:+.1%}"


def simulated_matches(images: int, rng: np.random.Generator) -> list[Matches]:
    """Per level. Classes are unequally common, and some images are harder than others."""
    owner = np.repeat(np.arange(images), 1 + rng.poisson(4, images))
    common = 1 / np.arange(1, CLASSES + 1)
    label = rng.choice(CLASSES, len(owner), p=common / common.sum())
    survives_px = 14 * rng.lognormal(0, 0.4, images)[owner] * rng.lognormal(0, 0.5, len(owner))
    fit, luck = rng.uniform(0, 12, len(owner)), rng.normal(0, 2, len(owner))
    objects = np.zeros((images, CLASSES))
    np.add.at(objects, (owner, label), 1)
    levels = []
    for level in LEVELS:
        quality = fit * np.exp(-((level / survives_px) ** 1.5)) + rng.normal(0, 0.5, len(owner))
        order = np.lexsort((-(quality + luck), label))
        hits = (quality[order] > np.arange(OVERLAPS)[:, None] + 1).astype(np.int8)
        edges = np.searchsorted(label[order], np.arange(CLASSES + 1))
        levels.append(Matches(owner[order], hits, edges, objects))
    return levels


def kept(levels: list[Matches], weights: np.ndarray) -> np.ndarray:
    return retained_shares(np.transpose([matches.mean_precision(weights) for matches in levels]))


def studies(trials: int, rng: np.random.Generator) -> Iterator[tuple]:
    criterion = vision.Criterion()
    for images in 15, 40, 100:
        everything = np.ones((1, images))
        fresh = np.vstack([kept(simulated_matches(images, rng), everything) for _ in range(1000)])
        true = resampled_curve(
            LEVELS, fresh.mean(axis=0), Resamples(fresh, fresh, images, images), criterion
        )
        truth, limits = true.limit(0.9)[0], []
        for _ in range(trials):
            levels = simulated_matches(images, rng)
            drawn = kept(levels, draw_weights(images, images, rng)[:300])
            curve = resampled_curve(
                LEVELS,
                kept(levels, everything)[0],
                Resamples(drawn, drawn, images, images),
                criterion,
            )
            limits.append(curve.limit(0.9))
        held = np.mean([covers(limit[1:], truth) for limit in limits])
        bias = np.median([limit[0] for limit in limits]) / truth - 1
        yield f"study, {images} images", f"{held:.0%}", f"{bias:+.1%}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    trials = parser.parse_args().trials
    rows = [*tables(trials, np.random.default_rng(0)), *studies(trials, np.random.default_rng(1))]
    print_table(("case", "covered", "median error"), rows)
