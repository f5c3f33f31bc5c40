"""The signal kernels' peers, each given the same work as ours. They return our kind of result."""

import contextlib
import io
from collections.abc import Callable

import FatigueDS
import numpy as np
import pandas as pd
from emd import sift
from endaq.calc import shock, stats
from PyEMD import EMD
from pyyeti import fdepsd, srs

from unshaken.core.arrays import FloatArray

Q = 10
EXPONENT = 8  # one of the three that pyyeti offers
MODES, STABLE_SIFTS, MAX_SIFTS = 10, 8, 100

Peers = dict[str, Callable[[], object]]


def of_detection(values: FloatArray, rate_hz: float) -> Peers:
    frame = pd.DataFrame({"z": values}, np.arange(len(values)) / rate_hz)
    return {"endaq": lambda: stats.find_peaks(frame)}


def of_srs(values: FloatArray, rate_hz: float, hz: FloatArray) -> Peers:
    frame = pd.DataFrame(values, np.arange(len(values)) / rate_hz)
    plain = {"rolloff": "none", "time": "total", "parallel": "no"}
    return {
        "pyyeti": lambda: srs.srs(values, rate_hz, hz, Q, **plain),
        "endaq": lambda: shock.shock_spectrum(frame, hz, damp=0.5 / Q, max_time=None).iloc[:, 0],
    }


def of_fds(values: FloatArray, rate_hz: float, hz: FloatArray) -> Peers:
    def pyyeti() -> FloatArray:
        plain = {"detrend": False, "winends": None, "hpfilter": None, "rolloff": "none"}
        found = fdepsd.fdepsd(values, rate_hz, hz, Q, resp="pvelo", parallel="no", **plain)
        return found.di_sig[f"b={EXPONENT}"].to_numpy()

    def fatigue_ds() -> FloatArray:
        spectrum = FatigueDS.Spectrum(hz, Q=Q)
        spectrum.set_random_load((values, 1 / rate_hz))
        with contextlib.redirect_stderr(io.StringIO()):  # its progress bar
            spectrum.get_fds(k=EXPONENT)
        return spectrum.fds * (2 * np.pi * hz) ** EXPONENT

    return {"pyyeti": pyyeti, "FatigueDS": fatigue_ds}


def of_emd(values: FloatArray) -> Peers:
    time = np.arange(len(values), dtype=float)
    return {
        "PyEMD": lambda: _sift(values, lambda x: EMD().extract_max_min_spline(time, x)[:2]),
        "emd": lambda: _sift(values, sift.interp_envelope),
    }


def of_moving_statistics(values: FloatArray, width: int) -> Peers:
    series = pd.Series(values)

    def rms() -> pd.Series:
        return np.sqrt((series * series).rolling(width).mean())

    return {"pandas": lambda: (rms(), series.abs() / rms(), series.rolling(width).kurt())}


def _sift(values: FloatArray, envelopes: Callable[[FloatArray], FloatArray]) -> None:
    """Neither peer has the paper's stopping rule, so it is run around their envelopes."""
    rest = values
    for _ in range(MODES):
        mode, history = rest, []
        for _ in range(MAX_SIFTS):
            mode = mode - np.mean(envelopes(mode), axis=0)
            counts = tuple(np.count_nonzero(np.diff(x > 0)) for x in (np.diff(mode), mode))
            history.append(counts)
            if history[-STABLE_SIFTS:] == [counts] * STABLE_SIFTS and np.ptp(counts) <= 1:
                break
        rest = rest - mode
