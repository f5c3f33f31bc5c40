"""The default shock detector at its own threshold: what it finds, and what it invents.

    python -m benchmarks.shocks_default --data DATA

`shocks.py` ranks detectors at every threshold. This takes under a minute.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks import shocks_data
from benchmarks.timing import print_table
from unshaken import shocks
from unshaken.shocks.labelled import LabelledRide
from unshaken.shocks.simulation import VEHICLES, simulate_ride
from unshaken.shocks.standards import STANDARDS

# A detection is true if it peaks this near a label.
SLACK_S = 0.5
CLIP_S = 2
ASTM = STANDARDS["astm-medium"].profile
RIDES = {
    "truck, 1,024 Hz": {},
    "truck, 50 Hz": {"rate_hz": 50},
    "truck, 20 Hz": {"rate_hz": 20},
    "empty van, 200 Hz": {"vehicle": VEHICLES["empty van"], "rate_hz": 200},
    "car, sharp shocks, 100 Hz": {
        "vehicle": VEHICLES["car"],
        "rate_hz": 100,
        "widths_s": (0.02, 0.1),
    },
    "truck, ASTM D4169 spectrum, 2,000 Hz": {
        "spectrum": list(zip(ASTM.frequencies_hz, ASTM.density, strict=True)),
        "rate_hz": 2000,
    },
}


def outcome(
    rides: Sequence[LabelledRide], model: "shocks.Model | None" = None
) -> tuple[float, float, float]:
    """Recall, precision, and the squared peaks of the detections over those of the labels."""
    found, true, energy, real_energy = [], [], 0.0, 0.0
    for ride in rides:
        detected = shocks.detect(ride.recording, model).shocks
        start_s, end_s = ride.shocks.T / ride.vertical.rate_hz
        peaks_s = np.array([shock.peak_s for shock in detected])[:, None]
        hits = (start_s - SLACK_S <= peaks_s) & (peaks_s <= end_s + SLACK_S)
        found += hits.any(axis=0).tolist()
        true += hits.any(axis=1).tolist()
        energy += sum(shock.peak**2 for shock in detected)
        real_energy += sum(np.abs(ride.timeline.values[a:b]).max() ** 2 for a, b in ride.shocks)
    return float(np.mean(found)), float(np.mean(true)), float(energy / real_energy)


def simulated() -> Iterator[tuple[object, ...]]:
    for seed, (name, options) in enumerate(RIDES.items(), 100):
        ride = simulate_ride(3600, seed=seed, **options)
        calm = simulate_ride(3600, seed=seed, shocks_per_hour=0, **options)
        labelled = shocks_data.labelled(ride.acceleration, ride.rate_hz, ride.shocks)
        yield name, *outcome([labelled]), len(shocks.detect(calm.to_recording()).shocks)


def real(data: Path) -> Iterator[tuple[object, ...]]:
    sets = {"bumps": shocks_data.bumps(data), "tagged clips": shocks_data.clips(data)[0]}
    for name, folds in sets.items():
        as_shipped, fitted = [], []
        for fold in folds:
            labels = [ride.shocks / ride.vertical.rate_hz for ride in fold.train]
            model = shocks.fit([ride.recording for ride in fold.train], labels)
            as_shipped.append(outcome(fold.test)[:2])
            fitted.append(outcome(fold.test, model)[:2])
        yield name, *np.mean(as_shipped, axis=0), *np.mean(fitted, axis=0)


def bare_clips(data: Path) -> Iterator[tuple[object, ...]]:
    """Each clip alone. Calm ones are cut to the potholes' length, which would give the tag away."""
    for tag in (*shocks_data.SHOCK_CLIPS, *shocks_data.CALM_CLIPS):
        clips = [np.loadtxt(f, skiprows=1) for f in (data / "gonzalez_2017" / tag).iterdir()]
        if tag in shocks_data.CALM_CLIPS:
            clips = [clip[: CLIP_S * shocks_data.PHONE_HZ] for clip in clips]
        rides = [shocks_data.labelled(clip, shocks_data.PHONE_HZ, []) for clip in clips]
        flagged = [len(shocks.detect(ride.recording).shocks) > 0 for ride in rides]
        yield tag, float(np.median(list(map(len, clips))) / shocks_data.PHONE_HZ), np.mean(flagged)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data / "shocks"
    columns = ("recall", "precision")
    print_table(("an hour of", *columns, "pseudo-energy ratio", "shocks if none"), simulated())
    print_table(("real set", *columns, *(f"{name}, fitted" for name in columns)), real(data))
    print_table(("bare clips", "median seconds", "share with a shock"), bare_clips(data))


if __name__ == "__main__":
    main()
