import numpy as np
import pytest

from unshaken.dsp.noise import log_uniform, wander


def test_wander_is_smooth_and_forgets_itself_within_two_changes():
    values = wander(400_000, 20, np.random.default_rng(0))
    assert values.std() == pytest.approx(np.sqrt(26 / 35), rel=0.02)
    assert np.corrcoef(values[1:], values[:-1])[0, 1] > 0.99
    assert np.corrcoef(values[40:], values[:-40])[0, 1] == pytest.approx(0, abs=0.02)


def test_each_decade_is_drawn_as_often():
    rng = np.random.default_rng(0)
    counts, _ = np.histogram([log_uniform(0.1, 100, rng) for _ in range(6000)], [0.1, 1, 10, 100])
    assert counts == pytest.approx([2000] * 3, rel=0.06)
