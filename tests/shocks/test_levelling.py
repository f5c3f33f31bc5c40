from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.shocks.roads import G, log, road, tilted
from unshaken import Fault
from unshaken.shocks.accelerometers import find_accelerometers
from unshaken.shocks.levelling import Leveller, Mount
from unshaken.shocks.vertical import find_verticals

RATE_HZ, COUNT = 50, 9000
EVEN = np.arange(COUNT) / RATE_HZ
PAUSED = EVEN + 4 * (EVEN >= 110)
CLOCKS = {
    "even": None,
    "paused": PAUSED,
    "coarse": np.floor(PAUSED + 1e-9),
    "uneven": PAUSED + np.sin(EVEN / 9),
    "partly uneven": PAUSED + 0.2 * np.sin(np.pi * (EVEN - 110) / 35) * (EVEN >= 110),
    "set back": EVEN - 3 * (EVEN >= 100),
}
FAULTS = [
    Fault("z", "spike", 30, 33, 1),
    Fault("z", "stuck", 140, 143, 1),
    Fault("x", "stuck", 9, 70, 1),
]


@pytest.mark.parametrize("clock", CLOCKS)
@settings(max_examples=6)
@given(st.lists(st.integers(1, COUNT - 1), unique=True, max_size=30))
def test_the_vertical_does_not_depend_on_how_the_rows_are_cut(clock, cuts):
    axes = tilted(road(RATE_HZ, 180), (0.1, 0.5, 1))
    axes["z"][[1500, 1560, 1561, 1650, 4000]] += 20
    axes["y"][[3000, 3001, *range(8000, 8020)]] = np.nan
    recording = log(axes, RATE_HZ, stamps=CLOCKS[clock])
    ((sensor,), _), edges = find_accelerometers(recording), [0, *sorted(cuts), COUNT]
    leveller, stretches = Leveller(Mount.of(sensor)), {}
    for first, stop in pairwise(edges):
        for part in leveller.advance(sensor.axes, slice(first, stop), FAULTS, ended=stop == COUNT):
            stretches.setdefault(part.start_s, []).extend(part.values)
    whole = find_verticals(recording, faults=FAULTS).only().stretches
    assert list(stretches) == pytest.approx([stretch.start_s for stretch in whole])
    for values, stretch in zip(stretches.values(), whole, strict=True):
        np.testing.assert_allclose(values, stretch.values, atol=1e-9)


def test_lost_samples_are_filled_in_and_the_others_stay_as_they_are():
    values, kept = road(RATE_HZ, 180) + G, (np.arange(COUNT) % 70 != 35) | (EVEN > 90)
    (whole,) = find_verticals(log(values, RATE_HZ)).only().stretches
    (holed,) = find_verticals(log(values[kept], stamps=EVEN[kept])).only().stretches
    assert holed.rate_hz == RATE_HZ
    np.testing.assert_allclose(holed.values[kept], whole.values[kept], atol=0.03)


def test_one_uneven_piece_does_not_soften_the_jittered_ones():
    values = road(RATE_HZ, 180) + G
    jittered = PAUSED + np.random.default_rng(0).uniform(-0.005, 0.005, COUNT)
    swaying = jittered + 0.2 * np.sin(np.pi * (EVEN - 110) / 35) * (EVEN >= 110)
    clean, mixed = (find_verticals(log(values, stamps=s)).only() for s in (PAUSED, swaying))
    np.testing.assert_allclose(mixed.stretches[0].values, clean.stretches[0].values, atol=1e-3)
