"""The shocks commands on simulated rides, and their kernels beside other packages."""

import warnings
from functools import partial

import numpy as np

from benchmarks.speed import shocks_peers as peers
from benchmarks.speed.bench import Bench, Size, duration, sizes
from unshaken import dsp, formats, shocks
from unshaken.core.arrays import FloatArray

PEERS = ("pyyeti", "endaq", "FatigueDS", "EMD-signal", "emd", "pandas")
RATE_HZ, NOISE_RATE_HZ = 1024, 10_000
WINDOW_S, EMD_S = 4, 30


def measure(bench: Bench) -> None:
    warnings.simplefilter("ignore")
    for size in sizes(20, 180, duration):
        _commands(bench, size)
    bench.say(f"""The rides are a simulated truck at {RATE_HZ:,} Hz, as CSV, and a synthesised
        signal is as long as its ride. endaq's `find_peaks` only lists the peaks above a level, and
        [finds far fewer shocks](shocks.md#the-detectors-compared).""")
    apart = [_spectra(bench, size) for size in sizes(10_000, 100_000, "{:,} samples".format)]
    bench.say(f"""The spectra are of white noise at {NOISE_RATE_HZ:,} Hz, from 10 to 1,000 Hz, with
        nobody's resampling on. The peers' SRS differs from ours by a median of at most
        {np.max(apart, axis=0)[0]:.2%}, and their FDS by {np.max(apart, axis=0)[1]:.1%}. pyyeti's
        FDS call also bins its cycles and derives equivalent PSDs.""")
    _predictors(bench)


def _commands(bench: Bench, size: Size) -> None:
    ride = shocks.simulate_ride(size.amount, rate_hz=RATE_HZ)
    recording, spans = ride.to_recording(), ride.spans_s
    log, labels = (bench.scratch / f"{name}-{size.amount}.csv" for name in ("ride", "labels"))
    formats.write(recording, log)
    np.savetxt(labels, spans, delimiter=",", header="start_s,end_s", comments="")
    jobs = {
        "detect": (partial(shocks.detect, recording), []),
        "fit": (partial(shocks.fit, [recording], [spans]), ["--labels", labels, "--out", "m.zip"]),
        "evaluate": (partial(shocks.evaluate, [(recording, spans)]), ["--labels", labels]),
        "profile": (partial(shocks.profile, recording), ["--report", "profile.html"]),
        "synthesize": (lambda: shocks.synthesize(recording).to_recording(), ["--out", "test.wav"]),
    }
    others = {"detect": peers.of_detection(ride.acceleration, RATE_HZ)}
    for name, (call, options) in jobs.items():
        command = ["shocks", name, log, *options]
        bench.time(f"shocks {name}", size, python=call, command=command, peers=others.get(name))


def _spectra(bench: Bench, size: Size) -> list[float]:
    """Time the SRS and the FDS. Below the tenfold input, return how far the peers are from each."""
    values, apart = np.random.default_rng(0).normal(size=size.amount), []
    fds = partial(dsp.fds, exponent=peers.EXPONENT, points_per_cycle=10)
    for name, spectrum, peers_of, count in (
        ("SRS", dsp.srs, peers.of_srs, 100),
        ("FDS", fds, peers.of_fds, 20),
    ):
        hz = np.geomspace(10, 1000, count)
        ours = partial(spectrum, values, rate_hz=NOISE_RATE_HZ, frequencies_hz=hz)
        theirs = peers_of(values, NOISE_RATE_HZ, hz)
        bench.time(f"{name} at {count} frequencies", size, python=ours, peers=theirs)
        compared = [] if size.tenfold else theirs.values()
        apart.append(max((np.median(np.abs(peer() / ours() - 1)) for peer in compared), default=0))
    return apart


def _predictors(bench: Bench) -> None:
    def moving(values: FloatArray) -> list[FloatArray]:
        statistics = dsp.moving_rms, dsp.moving_crest_factor, dsp.moving_kurtosis
        return [statistic(values, rate_hz=RATE_HZ, window_s=WINDOW_S) for statistic in statistics]

    ride = shocks.simulate_ride(1800, rate_hz=RATE_HZ).acceleration
    for size in sizes(20, 180, duration):
        values = ride[: size.amount * RATE_HZ]
        theirs = peers.of_moving_statistics(values, WINDOW_S * RATE_HZ)
        bench.time("moving statistics", size, python=partial(moving, values), peers=theirs)
    for size in sizes(10, EMD_S, duration):
        values = ride[: size.amount * RATE_HZ]
        ours = partial(dsp.decompose, values, max_modes=peers.MODES)
        theirs = peers.of_emd(values) if size.amount == EMD_S else {}
        bench.time("EMD", size, python=ours, peers=theirs)
    bench.say(f"""The moving statistics are RMS, crest factor and kurtosis over {WINDOW_S} s. Their
        usual input fits the processor's cache, and ten times that does not. EMD takes
        {peers.MODES} modes by the paper's stopping rule, which needs more sifts on a longer signal,
        up to {peers.MAX_SIFTS} a mode. Neither peer has that rule, so it is run around their
        envelope functions.""")
