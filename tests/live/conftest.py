from dataclasses import replace

import pytest

from tests.live.broker import Mosquitto
from unshaken import faults, presence
from unshaken.faults.injection import plant

SENSORS = ("wheel speed FL", "wheel speed FR", "wheel speed RL", "accel z", "steering angle")


def _drive(seconds, seed):
    drive = faults.simulate_drive(seconds, rate_hz=20, seed=seed)
    return drive.with_channels(drive[name] for name in SENSORS)


@pytest.fixture(scope="session")
def car_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("live") / "car.model"
    faults.fit([_drive(600, seed) for seed in (1, 2)]).save(path)
    return path


@pytest.fixture(scope="session")
def broken_drive():
    """Stuck early on, then blank for a while, and hard over from 270 s to its end."""
    drive = _drive(300, 3)
    drive, _ = plant(drive, "wheel speed FL", "stuck", start_s=60, end_s=80)
    drive, _ = plant(drive, "steering angle", "dropout", start_s=130, end_s=138)
    drive, _ = plant(drive, "wheel speed FR", "hard_over", start_s=270, end_s=300)
    return replace(drive, source="drive")


@pytest.fixture(scope="session")
def office():
    return presence.simulate(presence.office_floor(1), presence.Scenario(hours=0.1))


@pytest.fixture(scope="session")
def office_model(office):
    return presence.learn(presence.office_floor(1), office.walk, office.walk_labels)


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as running:
        yield running
