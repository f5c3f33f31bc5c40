"""The labelled rides of the shock detection benchmark, each split into folds by run."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.dsp.noise import log_uniform
from unshaken.shocks import simulation
from unshaken.shocks.labelled import LabelledRide
from unshaken.shocks.paper.training import VALIDATION_S
from unshaken.shocks.simulation import PAPER_SHOCK_S, VEHICLES, Ride, simulate_ride

BUS_HZ, PHONE_HZ = 500, 50
BUS_COPIES = 4
SHOCK_CLIPS = ("asphalt_bumps", "metal_bumps", "potholes")
CALM_CLIPS = ("regular_road", "worn_out_road")


@dataclass(frozen=True)
class Fold:
    """Rides to judge on, and rides for the paper's classifiers to learn from (None: its own)."""

    test: Sequence[LabelledRide]
    train: Sequence[LabelledRide] | None = None


def labelled(values: FloatArray, rate_hz: float, shocks: object) -> LabelledRide:
    ride = Ride(values, rate_hz, np.reshape(shocks, (-1, 2)))
    return LabelledRide.of(ride.to_recording(), ride.spans_s)


def crossed(one: Sequence[LabelledRide], other: Sequence[LabelledRide]) -> list[Fold]:
    return [Fold(one, other), Fold(other, one)]


def simulated() -> Iterator[tuple[str, list[Fold]]]:
    for seed, (name, changes) in enumerate(
        {
            "paper's ride": {},
            "another vehicle": {"vehicle": VEHICLES["empty van"]},
            "sharp shocks": {"widths_s": (0.02, 0.1)},
        }.items()
    ):
        ride = simulate_ride(VALIDATION_S, seed=seed, **changes)
        yield name, [Fold([labelled(ride.acceleration, ride.rate_hz, ride.shocks)])]


def buses(data: Path) -> list[Fold]:
    """Two real rides, with a truck's shock of 1 to 8 times their RMS added every ten seconds."""
    rng, length = np.random.default_rng(0), round(PAPER_SHOCK_S * BUS_HZ)

    def with_shocks(measured: FloatArray) -> LabelledRide:
        values = measured.copy()
        starts = simulation.scatter(rng, len(values) // (10 * BUS_HZ), length, len(values))
        for start in starts:
            bump = simulation.hann_bump(rng.uniform(0.1, 0.6), BUS_HZ)
            peak = rng.choice((-1, 1)) * log_uniform(1, 8, rng) * measured.std()
            simulation.add_at(values, start, peak * VEHICLES["truck"].crossing(bump, BUS_HZ))
        return labelled(values, BUS_HZ, np.column_stack((starts, starts + length)))

    files = sorted((data / "bratislava_bus").glob("*.csv"))
    rides = (np.loadtxt(file, skiprows=1, usecols=2) for file in files)
    return crossed(*([with_shocks(ride) for _ in range(BUS_COPIES)] for ride in rides))


def bumps(data: Path) -> list[Fold]:
    """Phones over bumps that the data's authors labelled, split by driver."""

    def passes(driver: str) -> list[LabelledRide]:
        files = sorted((data / "pothole_lab_passes").glob(f"driver{driver}_*.json"))
        records = (json.loads(file.read_text()) for file in files)
        return [
            labelled(
                np.array(record["rot_acc_z"]),
                PHONE_HZ,
                [(bump["start"], bump["end"]) for bump in record["anomalies"]],
            )
            for record in records
        ]

    return crossed(passes("A"), passes("B"))


def clips(data: Path) -> tuple[list[Fold], list[dict[str, np.ndarray]]]:
    """Tagged clips in two halves, and for each half where the clips of each tag lie.

    A clip's length gives its tag away, so each half is spliced into one ride, in random order and
    with two clips of regular road before each clip.
    """
    rng = np.random.default_rng(0)
    tagged = {
        tag: [np.loadtxt(f, skiprows=1) for f in sorted((data / "gonzalez_2017" / tag).iterdir())]
        for tag in (*SHOCK_CLIPS, *CALM_CLIPS)
    }
    rides, places = [], []
    for half in (0, 1):
        own = [(tag, clip) for tag, all_clips in tagged.items() for clip in all_clips[half::2]]
        regular, parts = tagged["regular_road"][half::2], []
        rng.shuffle(own)
        for _, clip in own:
            parts += [*(regular[i] for i in rng.integers(len(regular), size=2)), clip]
        spans = np.cumsum(list(map(len, parts))).reshape(-1, 3)[:, 1:]
        tags = np.array([tag for tag, _ in own])
        places.append({tag: spans[tags == tag] for tag in CALM_CLIPS})
        values = np.concatenate([part - part.mean() for part in [*parts, regular[0]]])
        rides.append([labelled(values, PHONE_HZ, spans[np.isin(tags, SHOCK_CLIPS)])])
    return crossed(*rides), places
