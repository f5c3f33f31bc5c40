"""The two things that a signal can be made after: a measured ride and a standard profile."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.errors import InputError
from unshaken.dsp.band_pass import band_pass_taps, filtered
from unshaken.dsp.spectrum import Spectrum, line_frequencies, psd
from unshaken.shocks.profiling.band import DEFAULT_LOW_HZ, Band, checked_band
from unshaken.shocks.profiling.pooling import PooledRide
from unshaken.shocks.profiling.severity import kurtosis
from unshaken.shocks.standards import SECOND_HAND, Standard

# At five samples a cycle, any controller reconstructs the top of a profile.
STANDARD_OVERSAMPLING = 5
MOST_RIDE_SAMPLES = 500_000_000


@dataclass(frozen=True, eq=False)
class Target:
    """What a signal should measure within one band, and a first guess at its noise's `colour`.

    `power` gives mean squares between edges. `ride` is what the band lets through of the ride.
    """

    power: Callable[[FloatArray], FloatArray]
    rms: float
    kurtosis: float
    colour: Spectrum
    ride: PooledRide | None = None


class RideOriginal:
    """A ride, at its own rate unless another is given."""

    def __init__(self, ride: PooledRide, rate_hz: float | None) -> None:
        self.top_hz = min(ride.rate_hz, rate_hz or ride.rate_hz) / 2
        if rate_hz is not None:
            if ride.duration_s * rate_hz > MOST_RIDE_SAMPLES:
                raise InputError(f"the ride is too long to resample to {rate_hz:g} Hz; go lower")
            ride = ride.resampled(rate_hz)
        self.ride, self.rate_hz, self.unit = ride, ride.rate_hz, ride.unit
        self.sources, self.assumptions = ride.sources, ride.assumptions
        self.rms = float(np.sqrt(np.mean(ride.values**2)))
        self._colour = psd(ride.values, rate_hz=ride.rate_hz, spans=ride.calm_spans)

    def band(self, wanted_hz: Band | None) -> Band:
        return checked_band(wanted_hz, (DEFAULT_LOW_HZ, self.top_hz))

    def target(self, band_hz: Band) -> Target:
        taps, spans = band_pass_taps(band_hz, self.rate_hz), self.ride.spans
        values = np.concatenate([filtered(stretch, taps) for stretch in self.ride.stretches])
        spectrum = psd(values, rate_hz=self.rate_hz, spans=spans)
        passed = replace(self.ride, values=values)
        return Target(spectrum.power, spectrum.rms(), kurtosis([values]), self._colour, passed)


class StandardOriginal:
    """A standard's steady Gaussian vibration, in g."""

    unit, ride, assumptions = "g", None, (SECOND_HAND,)

    def __init__(self, standard: Standard, rate_hz: float | None) -> None:
        top_hz = standard.profile.band_hz[1]
        self.profile, self.sources = standard.profile, (standard.title,)
        self.rms = self.profile.rms()
        self.rate_hz = rate_hz or STANDARD_OVERSAMPLING * top_hz
        if self.rate_hz <= 2 * top_hz:
            raise InputError(
                f"{standard.title} reaches {top_hz:g} Hz, so the rate must exceed {2 * top_hz:g} Hz"
            )

    def band(self, wanted_hz: Band | None) -> Band:
        own = self.profile.band_hz
        return checked_band(wanted_hz and (max(wanted_hz[0], own[0]), wanted_hz[1]), own)

    def target(self, band_hz: Band) -> Target:
        hz = line_frequencies(self.rate_hz)
        density = self.profile.power(np.r_[0, hz + hz[1] / 2].clip(*band_hz)) / hz[1]
        return Target(self.profile.power, self.profile.rms(*band_hz), 3.0, Spectrum(hz, density))


Original = RideOriginal | StandardOriginal
