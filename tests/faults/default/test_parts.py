import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.faults.default.logs import lively, log_of
from unshaken.faults.continuity import Continuity
from unshaken.faults.default import ledger
from unshaken.faults.default.cues import CUE_COUNT
from unshaken.faults.default.feed import Feed
from unshaken.faults.default.layers import layer
from unshaken.faults.default.neighbours import choose_neighbours
from unshaken.faults.default.segmenter import REACH_TICKS, Examples, Segmenter, shipped_segmenter
from unshaken.faults.default.survey import survey
from unshaken.faults.default.ticks import summarise
from unshaken.faults.default.tuning import threshold_for
from unshaken.faults.default.virtual import describe
from unshaken.faults.default.watch import MARGIN_TICKS
from unshaken.faults.training.__main__ import train
from unshaken.faults.traits import learn_traits


def ticks_of(log):
    (lane,) = survey([log]).lanes
    feed = Feed(lane)
    feed.push(log)
    return lane, summarise(feed.cut(0, feed.tick_count), lane)


def test_ticks_match_a_plain_calculation():
    values = lively(10_000, noise=0.1)
    lane, ticks = ticks_of(log_of({"a": values}, rate_hz=100))
    (traits,) = lane.sensors
    shares = (values - (traits.low + traits.high) / 2) / traits.span
    padded = np.r_[shares[0], shares, shares[-1]]
    trios = np.column_stack([padded[:-2], shares, padded[2:]])
    sticks_out = (shares - np.median(trios, axis=1)).reshape(-1, 10)
    bend = np.abs(shares - trios[:, ::2].mean(axis=1)).reshape(-1, 10)
    np.testing.assert_allclose(ticks.level[0], shares.reshape(-1, 10).mean(axis=1), atol=1e-6)
    np.testing.assert_allclose(ticks.rough[0], bend.mean(axis=1), atol=1e-6)
    np.testing.assert_allclose(np.abs(ticks.peak[0]), np.abs(sticks_out).max(axis=1), atol=1e-6)


def test_traits_see_through_holds_placeholders_and_glitches():
    values = np.repeat(np.round(lively() * 40) / 4 + np.arange(3000) % 2, 5)
    clean = learn_traits([log_of({"a": values})["a"]])
    values[100:200], values[5000:5050] = -9999, 500
    traits = learn_traits([log_of({"a": values})["a"]])
    assert (traits.hold, traits.resolution, traits.update_s) == (5, 0.25, pytest.approx(0.5))
    assert (traits.low, traits.high) == pytest.approx((clean.low, clean.high), abs=0.3)


def test_among_two_hundred_channels_each_finds_its_twin():
    rng = np.random.default_rng(0)
    causes = np.cumsum(rng.normal(size=(100, 1500)), axis=1)
    columns = {f"s{i}": causes[i % 100] + rng.normal(0, 0.1, 1500) for i in range(200)}
    _, ticks = ticks_of(log_of(columns))
    choices = choose_neighbours(describe(ticks), ticks.present, 200)
    assert [choice.neighbours[0] for choice in choices] == [(i + 100) % 200 for i in range(200)]


def plain_layer(rows, taps, lag):
    padded, count = np.pad(rows, ((0, 0), (lag, lag), (0, 0))), rows.shape[1]
    return sum(padded[:, i * lag :][:, :count] @ tap for i, tap in enumerate(taps))


def plain_scores(net, cues):
    state = cues @ net.entry
    for taps, biases, lag in zip(net.taps, net.biases, (1, 2, 4, 8, 16, 32, 48, 3, 1), strict=True):
        state = state + plain_layer(state.clip(0), taps, lag) + biases
    return state.clip(0) @ net.exit + net.exit_bias


@given(st.integers(1, 130), st.integers(8, 21), st.integers(1, 50), st.integers(0, 99))
def test_a_layer_matches_plain_products_at_any_size(ticks, outputs, lag, seed):
    rng = np.random.default_rng(seed)
    inputs, taps = rng.normal(size=(3, 5, ticks)), rng.normal(size=(3, 5, outputs))
    biases = rng.normal(size=(3, outputs))
    shared = layer(inputs, taps, lag=lag, rectify=True)
    np.testing.assert_allclose(shared.mT, plain_layer(inputs.mT.clip(0), taps, lag), atol=1e-4)
    stacked = layer(inputs, taps, biases)
    np.testing.assert_allclose(stacked, taps.mT @ inputs + biases[..., None], atol=1e-4)
    picks = np.repeat(rng.integers(3, size=ticks), lag)[:ticks]
    picked = np.einsum("tio,it->ot", taps[picks], inputs[0]) + biases[picks].T
    np.testing.assert_allclose(layer(inputs[:1], taps, biases, picks=picks)[0], picked, atol=1e-4)


def test_the_segmenter_matches_plain_products():
    cues = np.random.default_rng(0).normal(size=(2, 300, CUE_COUNT)).astype(np.float32)
    net = shipped_segmenter()
    np.testing.assert_allclose(net.scores(cues.mT).mT, plain_scores(net, cues), atol=2e-3)


def test_the_segmenters_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    net = Segmenter(*(a + rng.normal(0, 0.02, a.shape) for a in Segmenter.untrained(rng)))
    cues = rng.normal(size=(2, 70, CUE_COUNT)).astype(np.float16)
    batch = Examples(cues, rng.integers(-1, 8, (2, 70)), np.ones((2, 70), np.float16))

    def loss(weights):
        scores, faulty = plain_scores(Segmenter(*weights), cues.astype(float)), batch.labels >= 0
        named = np.take_along_axis(scores, 1 + batch.labels[..., None], -1)[..., 0]
        kind = (np.logaddexp.reduce(scores[..., 1:], axis=-1) - named) * faulty
        return np.mean(np.logaddexp(0, scores[..., 0]) - faulty * scores[..., 0] + kind / 2)

    for index, gradient in enumerate(net.gradients(batch)):
        nudge = [rng.normal(0, 1e-7, a.shape) * (i == index) for i, a in enumerate(net)]
        moved = loss([a + n for a, n in zip(net, nudge, strict=True)]) - loss(net)
        assert moved == pytest.approx((gradient * nudge[index]).sum(), rel=1e-2)


def test_the_segmenter_looks_no_further_than_the_margin():
    cues = np.random.default_rng(0).normal(size=(1, CUE_COUNT, 400)).astype(np.float32)
    later = cues.copy()
    later[..., 200 + REACH_TICKS + 1 :] = 0
    scores = shipped_segmenter().scores
    np.testing.assert_allclose(scores(cues)[..., :201], scores(later)[..., :201], atol=1e-4)
    assert REACH_TICKS < MARGIN_TICKS


def test_training_on_simulated_machines_runs_and_moves_the_weights():
    trained = train(worlds=3, steps=30)
    assert all(np.isfinite(array).all() for array in trained)
    assert trained.exit_bias[0] < 0  # it has learned that most ticks are healthy


@pytest.mark.parametrize("allowed", [1, 10])
def test_the_threshold_lets_through_about_the_allowed_false_alarms(allowed):
    draws = np.random.default_rng(0).exponential(0.8, (200, 300))
    passed = [300 * np.exp(-threshold_for(scores, 10, allowed / 10) / 0.8) for scores in draws]
    assert np.mean(passed) == pytest.approx(allowed, rel=0.25)


def test_the_ledger_stays_small_and_keeps_its_sums():
    book = ledger.Ledger()
    for block in range(200):
        book.add(ledger.Entries(np.full((1, 256, 3), 4.0), block * 256.0 + np.arange(256)))
    assert len(book.entries.seconds) <= 2048
    assert book.entries.sums.sum(axis=1).tolist() == [[4 * 256 * 200] * 3]
    assert book.entries.seconds[-1] == 256 * 200 - 1


@given(st.integers(0, 1000), st.integers(1, 300))
def test_gaps_and_blanks_do_not_depend_on_the_chunks(seed, rows):
    rng = np.random.default_rng(seed)
    seconds = np.cumsum(rng.choice([0.1, 0, -0.3, 9], 900, p=[0.991, 0.003, 0.003, 0.003]))
    values = lively(900)
    traits = learn_traits([log_of({"a": values})["a"]])
    for start in rng.integers(0, 900, 4):
        values[start : start + rng.integers(1, 80)] = np.nan
    whole, parts = Continuity([traits]), Continuity([traits])
    whole.update(log_of({"a": values}, seconds=seconds))
    for first in range(0, 900, rows):
        parts.update(log_of({"a": values[first : first + rows]}, seconds=seconds[first:][:rows]))
    assert parts.close(ended=True) == whole.close(ended=True)


def test_far_faster_context_is_thinned_and_keeps_its_level():
    fast = lively(600_000)
    slow = log_of({"slow": fast[::1000] + 5}, rate_hz=1)
    log = slow.with_channels([*slow, *log_of({"fast": fast}, rate_hz=1000)])
    lane = survey([log]).lanes[1]
    feed, (traits,) = Feed(lane), lane.context
    feed.push(log)
    ticks = summarise(feed.cut(1, 599), lane)
    assert 100 < ticks.count[1].mean() < 200
    level = ticks.level[1] * traits.span + (traits.low + traits.high) / 2
    np.testing.assert_allclose(level, fast.reshape(600, -1).mean(axis=1)[1:599], atol=0.02)
