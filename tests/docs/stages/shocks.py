from contextlib import contextmanager

import numpy as np
import polars as pl

from unshaken import Channel, formats, shocks


@contextmanager
def stage(folder):
    (folder / "trips").mkdir()
    labels = []
    for seed, name in enumerate(("trips/a.csv", "trips/b.csv", "ride.csv")):
        ride = shocks.simulate_ride(60, rate_hz=200, seed=seed, rms=0.5, peaks=(2, 5))
        log, creeping = ride.to_recording(), np.linspace(0, 0.01, len(ride.acceleration))
        place = (
            Channel(coordinate, degrees + creeping, "deg", log.channels[0].time)
            for coordinate, degrees in (("latitude", 48), ("longitude", 17))
        )
        formats.write(log.with_channels([*log, *place]), folder / name)
        labels += [(name, *span) for span in ride.spans_s if name != "ride.csv"]
    table = pl.DataFrame(labels, ["source", "start_s", "end_s"], orient="row")
    table.write_csv(folder / "shocks.csv")
    table.with_row_index("score").write_csv(folder / "theirs.csv")
    yield {"--seconds 600": "--seconds 20"}
