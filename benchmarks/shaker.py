"""How well a synthesised signal reproduces real rides.

python -m benchmarks.shaker --data DATA  # DATA/shocks/{bratislava_bus,pothole_lab_passes}
"""

import argparse
import json
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import signal, stats

import unshaken
from benchmarks.timing import print_table
from unshaken import shocks
from unshaken.core.arrays import FloatArray

SEEDS = range(3)


def rides(data: Path) -> Iterator[tuple[str, list[unshaken.Recording]]]:
    for file in sorted((data / "shocks/bratislava_bus").glob("*.csv")):
        yield f"bus {file.name.partition('_')[0]}, 500 Hz", [unshaken.read(file, rate_hz=500)]
    passes = []
    for file in sorted((data / "shocks/pothole_lab_passes").glob("*.json")):
        values = json.loads(file.read_text())["rot_acc_z"]
        channel = unshaken.Channel.uniform("accel z", values, rate_hz=50, unit="m/s²")
        passes.append(unshaken.Recording(file.name, (channel,)))
    yield f"{len(passes)} phone passes pooled, 50 Hz", passes
    yield "simulated truck, 1,024 Hz", [shocks.simulate_ride(300).to_recording()]


def errors(made: shocks.ShakerSignal) -> list[float]:
    """Measured by SciPy, against what the band lets through of the ride."""
    ride, rate_hz = made.evidence.passed.values, made.rate_hz
    values = np.concatenate(list(made.blocks())) / made.per_g

    def third_octaves(x: FloatArray) -> FloatArray:
        hz, density = signal.welch(x, rate_hz, nperseg=round(8 * rate_hz))
        edges = 2 ** np.arange(1, np.log2(0.4 * rate_hz), 1 / 3)
        return np.histogram(hz, edges, weights=density)[0]

    return [
        np.abs(10 * np.log10(third_octaves(values) / third_octaves(ride))).max(),
        100 * abs(values.std() / ride.std() - 1),
        100 * abs(stats.kurtosis(values, fisher=False) / stats.kurtosis(ride, fisher=False) - 1),
        np.abs(signal.correlate(values, ride, "valid")).max() / (ride @ ride),
    ]


def damage_range(signals: list[shocks.ShakerSignal]) -> str:
    lowest, median, highest = np.array([made.agreement.damage_ratios for made in signals]).T
    return f"{np.median(median):.2f} ({lowest.min():.2g} to {highest.max():.2g})"


def synthesis(data: Path) -> None:
    rows = []
    for name, recordings in rides(data):
        ride = shocks.pool(recordings)
        plain, compressed = (
            [shocks.synthesize(ride, seconds=seconds, seed=seed, compress=by) for seed in SEEDS]
            for seconds, by in ((10 * ride.duration_s, 1), (ride.duration_s, 10))
        )
        worst = [f"{error:.2f}" for error in np.max([errors(made) for made in plain], axis=0)]
        rows.append((name, ride.duration_s, *worst, damage_range(plain), damage_range(compressed)))
    header = "ride", "s", "third octave, dB", "RMS, %", "kurtosis, %", "likeness to a replay"
    print_table((*header, "damage ratio", "compressed 10 times"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    warnings.simplefilter("ignore")
    synthesis(parser.parse_args().data)
