"""Forecasts on ledgers that are drawn directly, so that hundreds of cases take seconds."""

import numpy as np
import pytest
from scipy.signal import lfilter

from unshaken.faults.default import ledger, ramps
from unshaken.faults.default.wear import learn_norms, worn

LIMIT, EVERY = 0.2, ledger.ENTRY_TICKS


def entries(drift, rng, *, spread=0.02, spikes=0.0, ticks=EVERY):
    """A sensor whose virtual sensor has errors that linger, and a bias of its own in each log."""
    count, kept = len(drift), np.exp(-ticks / 40)
    lingering = lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=count))
    quick = rng.standard_t(5, count) / np.sqrt(ticks)
    errors = drift + spread * (0.7 * lingering + quick + 0.3 * rng.normal())
    sums = np.zeros((count, ledger.NOISE.start + len(ledger.NOISE_LEVELS)))
    sums[:, [ledger.TICKS, ledger.SAMPLES, ledger.VOUCHED]] = ticks
    sums[:, ledger.WEIGHT] = ticks / spread**2
    sums[:, ledger.WEIGHTED_ERROR] = errors * sums[:, ledger.WEIGHT]
    sums[:, ledger.SPIKES] = rng.binomial(ticks, spikes, count)
    sums[:, ledger.VOTES["drift"]] = ticks * np.minimum((errors / spread / 4) ** 2, 1)
    sums[:, ledger.VOTES["spike"]] = np.minimum(3 * sums[:, ledger.SPIKES], ticks)
    return sums


def grown(count, age, life, ticks=EVERY):
    """The share of its life that each of `count` entries is into a wear of `age` ticks."""
    return np.maximum(age - ticks * (np.arange(count)[::-1] + 0.5), 0) / life


@pytest.fixture(scope="module")
def norms():
    rng = np.random.default_rng(0)
    return learn_norms([entries(np.zeros(500), rng) for _ in range(4)])


@pytest.mark.parametrize("kind", ["drift", "spike"])
def test_the_interval_holds_about_four_times_in_five(norms, kind):
    rng, held = np.random.default_rng(1), []
    for _ in range(200):
        life = np.exp(rng.uniform(*np.log([200, 2000])))
        age = life * rng.uniform(0.3, 0.9)
        share = grown(600, age, life)
        drift, spikes = (LIMIT * share * (kind == which) for which in ("drift", "spike"))
        if ramp := worn(entries(drift, rng, spikes=spikes), norms, LIMIT):
            assert ramp.kind == kind
            held.append(ramp.left[0] <= life - age <= ramp.left[2])
    assert len(held) > 160
    assert 0.72 < np.mean(held) < 0.92


@pytest.mark.parametrize("spread", [0.02, 0.1])
def test_healthy_logs_seldom_get_a_forecast(norms, spread):
    rng = np.random.default_rng(2)
    counts = rng.integers(20, 900, 300)
    logs = (entries(np.zeros(count), rng, spread=spread, spikes=2e-4) for count in counts)
    assert sum(worn(log, norms, LIMIT) is not None for log in logs) <= 3


@pytest.mark.parametrize("ended_ticks_ago", [0, 120])
@pytest.mark.parametrize("kind", ["offset", "burst"])
def test_a_sudden_fault_is_no_wear(norms, kind, ended_ticks_ago):
    acting = np.zeros(500)
    acting[200 - ended_ticks_ago // EVERY : 500 - ended_ticks_ago // EVERY] = 1
    drift, spikes = (0.15 * acting * (kind == which) for which in ("offset", "burst"))
    assert worn(entries(drift, np.random.default_rng(3), spikes=spikes), norms, LIMIT) is None


def test_an_earlier_fault_does_not_hide_wear(norms):
    drift = LIMIT * grown(600, 400, 600)
    drift[100:250] = 0.3
    ramp = worn(entries(drift, np.random.default_rng(4)), norms, LIMIT)
    assert ramp.left[1] == pytest.approx(200, abs=80)


def test_wear_that_speeds_up_is_not_forecast_late(norms):
    drift = LIMIT * grown(600, 1400, 2000) ** 2
    ramp = worn(entries(drift, np.random.default_rng(5), spread=0.002), norms, LIMIT)
    assert ramp.left[1] == pytest.approx(600, rel=0.15)


def test_wear_over_months_is_forecast_and_an_offset_over_months_is_not(norms):
    rng, ticks = np.random.default_rng(6), 5000
    share = grown(2000, 4e6, 7e6, ticks)
    ramp = worn(entries(LIMIT * share, rng, ticks=ticks), norms, LIMIT)
    assert ramp.left[0] < 3e6 < ramp.left[2] < 2 * ramp.left[0]
    assert worn(entries(0.08 * (share > 0), rng, ticks=ticks), norms, LIMIT) is None


def test_the_odds_of_each_ramp_match_a_plain_sum():
    ticks, errors = np.full(30, 10.0), np.linspace(0.5, 0, 30)[:, None]

    def odds(sizes):
        return errors**2 - (errors - sizes) ** 2

    signs = ramps.Signs(ticks, 1000 * odds(ramps.SIZES)[None])
    fit = ramps.posterior(signs, faulty_share=0.1)
    best = fit.weights.argmax()
    assert (fit.ages[best], fit.lives[best]) == pytest.approx((300, 600), rel=0.05)
    plain = 1000 * odds(fit.wears * np.maximum(1 - signs.ages[:, None] / fit.ages, 0)).sum(axis=0)
    assert fit.against_health == pytest.approx(fit.weights @ plain, rel=0.01)
