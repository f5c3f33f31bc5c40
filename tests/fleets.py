"""Small fleets for the tests: drives of a van whose sensors vouch for each other."""

import numpy as np

from tests.logs import write_log


def van_columns(seed, *, readings=400, load=0.0, weather=15.0, errors=None):
    """Three wheels, a flow that follows speed and pedal, and the air's temperature.

    `errors` maps a name to a function of its true values. The wheels span about 100 km/h.
    """
    random = np.random.default_rng(seed)
    time = np.arange(float(readings))

    def wander(period):
        return np.sin(2 * np.pi * time / period + random.uniform(0, 7))

    def noise(size):
        return random.normal(0, size, readings)

    speed = 70 + load + 35 * wander(130) + 15 * wander(47)
    pedal = 40 + 25 * wander(61) + 10 * wander(23)
    air = weather + wander(300) + 0.3 * wander(90)
    table = {f"wheel {side} [km/h]": speed + noise(0.3) for side in "ABC"}
    table["pedal [%]"] = pedal + noise(0.3)
    table["flow [g/s]"] = 0.3 * speed + 0.6 * pedal - 0.25 * (air - 15) + noise(0.4)
    table["air temperature [°C]"] = air + noise(0.02)
    for name, error in (errors or {}).items():
        (column,) = (key for key in table if key.startswith(name))
        table[column] = table[column] + error(table[column])
    return {"time [s]": time, **table}


def write_van(path, seed=0, *, only="wheel", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    table = van_columns(seed, **options)
    return write_log(path, {k: v for k, v in table.items() if k.startswith(("time", only))})


def write_worn_van(folder, count=8):
    """A drive a week. Wheel A reads 1.5 km/h more in each, and its limit is about 19."""
    for week in range(count):
        day = np.datetime64("2024-03-01") + 7 * week
        write_van(folder / f"{day}.csv", week, errors={"wheel A": lambda _, week=week: 1.5 * week})
    return folder
