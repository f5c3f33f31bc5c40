from itertools import combinations, permutations

import numpy as np
import pytest
import torch

from tests.diagnose.fans import BACK, FRONT, capture, examples
from unshaken.core.errors import InputError
from unshaken.diagnose import Example, Sound, load, plan
from unshaken.diagnose.fan import fan_photo
from unshaken.diagnose.paper.dqn import q_network
from unshaken.diagnose.paper.environment import Environment
from unshaken.diagnose.paper.model import PaperModel, embedding_network
from unshaken.diagnose.paper.pictures import picture_of, similarities

NAMES = ["blades lost.two", "healthy", "holes.two"]


@pytest.fixture(scope="module")
def taught():
    photos = [Example(c, p, fan_photo(c, p)) for c in NAMES for p in (FRONT, BACK)]
    return examples(NAMES, (FRONT, BACK)) + photos


@pytest.fixture(scope="module")
def environment(taught):
    return Environment.of(taught)


def test_a_tone_is_a_bright_row_at_its_mel():
    tone = Sound.of(np.sin(2 * np.pi * 1000 * np.arange(80_000) / 16_000), rate_hz=16_000)
    picture = picture_of(tone, seconds=5, high_hz=8000)
    assert picture.shape == (3, 120, 160)
    assert 0 <= picture.min() < picture.max() <= 1
    assert picture.sum(axis=(0, 2)).argmax() == pytest.approx(120 - 121 * 1000 / 2840, abs=1)


def test_ssim_equals_its_definition_window_by_window():
    a, b = np.random.default_rng(0).random((2, 3, 14, 13)).astype(np.float32)
    b = (a + b) / 2
    weights = np.exp(-(np.mgrid[-5:6, -5:6] ** 2).sum(axis=0) / 4.5).ravel()
    values = []
    for colour, row, column in np.ndindex(3, 4, 3):
        pair = [one[colour, row : row + 11, column : column + 11].ravel() for one in (a, b)]
        (x, y), spread = np.average(pair, 1, weights), np.cov(pair, aweights=weights, ddof=0)
        top = (2 * x * y + 1e-4) * (2 * spread[0, 1] + 9e-4)
        values.append(top / (x * x + y * y + 1e-4) / (spread.trace() + 9e-4))
    assert similarities(np.stack([a, b]))[0, 1] == pytest.approx(np.mean(values), rel=1e-4)


def test_the_reward_follows_equations_2_to_4(environment):
    captures, pairs = [0, 3], list(permutations(range(3), 2))
    first = np.mean([environment.ssim[z, i, j] for z in captures for i, j in pairs])
    second = max(
        np.mean([environment.ssim[z, i, j] for z in captures for j in range(3) if j != i])
        for i in range(3)
    )
    assert environment.reward(captures) == pytest.approx(-first - second - 2 / 3)


def test_enumeration_skips_no_winner(environment):
    lists = [some for size in range(1, 5) for some in combinations(range(4), size)]
    assert environment.best_by_enumeration() == max(lists, key=environment.reward)


def test_the_dqn_reaches_the_plan_that_enumeration_finds(taught, environment):
    found = plan(taught, method="paper")
    assert found.chosen == [environment.views[index] for index in environment.best_by_enumeration()]
    assert found.notes == ("Enumeration finds the same plan.",)


def test_the_networks_have_the_papers_shapes():
    def convolutions(network):
        return sum(isinstance(layer, torch.nn.Conv2d) for layer in network.modules())

    planner, embedder = q_network(10), embedding_network(2)
    assert (convolutions(planner), planner(torch.zeros(1, 3, 120, 160)).shape) == (5, (1, 10))
    assert (convolutions(embedder), embedder(torch.zeros(1, 6, 120, 160)).shape) == (4, (1, 128))


def test_a_small_network_on_stacked_sounds_diagnoses_and_is_saved(environment, tmp_path):
    sounds = [i for i, view in enumerate(environment.views) if view.modality == "sound"]
    PaperModel.train(environment, sounds, epochs=60, filters=8).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert [model.predict(capture(name, (FRONT, BACK))).condition for name in NAMES] == NAMES
    with pytest.raises(InputError, match="also needs back 1 ft"):
        model.predict(capture("healthy"))
