"""Photographs through the real pretrained encoder."""

import numpy as np
import pytest

from tests.diagnose.fans import FRONT, sound
from unshaken.core.errors import InputError
from unshaken.diagnose import Capture, Example, Photo, fit, load, plan
from unshaken.diagnose.fan import fan_photo

NAMES = ["healthy", "blades lost.two", "holes.three"]


@pytest.fixture(scope="module")
def photos():
    return [Example(c, p, fan_photo(c, p)) for c in NAMES for p in (FRONT, "left 5 ft")]


def test_photographs_are_diagnosed_also_after_saving(photos, tmp_path):
    fit(photos).save(tmp_path / "model")
    model = load(tmp_path / "model")
    for name in NAMES:
        assert (
            model.predict(Capture("", [(FRONT, fan_photo(name, FRONT, seed=5))])).condition == name
        )
    static = Photo("", np.random.default_rng(0).integers(0, 255, (99, 99, 3), dtype=np.uint8))
    assert model.predict(Capture("", [(FRONT, static)])).answer == "unknown"


def test_with_only_healthy_a_lost_blade_is_a_change(photos):
    model = fit(photos[:1])
    asked = (Capture("", [(FRONT, fan_photo(name, FRONT, seed=5))]) for name in NAMES[:2])
    assert [model.predict(capture).answer for capture in asked] == ["as before", "changed"]


def test_the_plan_prefers_the_view_that_shows_the_blades(photos):
    assert [one.position for one in plan(photos).positions] == [FRONT, "left 5 ft"]


def test_sound_and_a_photograph_are_fused(photos):
    model = fit(photos + [Example(name, FRONT, sound(name)) for name in NAMES])
    takes = [(FRONT, sound(NAMES[1], seed=5)), (FRONT, fan_photo(NAMES[1], FRONT, seed=5))]
    alone = [model.predict(Capture("", [take])).novelty for take in takes]
    both = model.predict(Capture("", takes))
    assert both.condition == NAMES[1]
    assert min(alone) < both.novelty < max(alone)


def test_a_black_picture_is_refused():
    with pytest.raises(InputError, match="permission to use the camera"):
        Photo("dark.jpg", np.zeros((9, 9, 3), np.uint8))
