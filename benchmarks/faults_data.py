"""The real drives of the fault benchmarks, split into those to learn from and those to test on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.ndimage import median_filter

import unshaken
from unshaken import Recording


@dataclass(frozen=True)
class Drives:
    healthy: list[Recording]
    test: list[Recording]


def obd_files(data: Path) -> list[Path]:
    """The drive marked as a measuring error has real faults, so it is left out."""
    files = sorted((data / "faults" / "kit_obd").glob("*.csv.gz"))
    return [file for file in files if "Messfehler" not in file.name]


def seat(data: Path) -> Drives:
    """OBD logs as the logger wrote them, each poll held for ten rows, without the temperatures."""
    signals = ["*Pressure*", "*RPM*", "*Speed*", "*Flow*", "*Position*"]
    drives = [unshaken.read(file, channels=signals) for file in obd_files(data)]
    return Drives([drive for i, drive in enumerate(drives) if i % 3 != 1], drives[1::3])


def kia(data: Path) -> Drives:
    """CAN signals at 1 Hz, among them the paper's three."""
    signals = [
        *("Steering_wheel_angle", "Master_cylinder_pressure", "Engine_torque", "Engine_speed"),
        *("Wheel_velocity*", "Acceleration_speed*", "Indication_of_brake*"),
    ]
    files = sorted((data / "faults" / "kia_soul_can").glob("*.csv"))
    drives = [_without_defects(unshaken.read(f, channels=signals, rate_hz=1)) for f in files]
    return Drives(drives[2:], drives[:2])


def race_car(data: Path) -> Drives:
    """One run at 100 Hz: its first six minutes to learn from, and the rest to test on."""
    run = unshaken.read(data / "faults" / "revs_250lm" / "laps.csv.gz")
    return Drives([run.crop(end_s=360)], [run.crop(start_s=365)])


def mended_race_car(data: Path) -> Drives:
    """Without the steering's four real glitches, which otherwise count as false alarms."""
    drives = race_car(data)
    return Drives(*([_bridged(log) for log in logs] for logs in (drives.healthy, drives.test)))


def _bridged(laps: Recording) -> Recording:
    """Each glitch is one sample, over 0.1 rad off; sound ones stand out by 0.002 at most."""
    steering = laps["steering"]
    smooth = median_filter(steering.values, 3)
    values = np.where(np.abs(steering.values - smooth) > 0.1, smooth, steering.values)
    return laps.with_channels(replace(c, values=values) if c is steering else c for c in laps)


def _without_defects(drive: Recording) -> Recording:
    """The lateral accelerometer drops to -10.2 for single samples, which is a real fault."""
    return drive.with_channels(
        replace(c, values=np.where(c.values < -10, np.nan, c.values)) if "Lateral" in c.name else c
        for c in drive
    )


VEHICLES: dict[str, Callable[[Path], Drives]] = {
    "Kia": kia,
    "Seat": seat,
    "race car": race_car,
    "race car, mended": mended_race_car,
}
