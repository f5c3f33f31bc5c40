"""A profile and a shaker signal in words, for the terminal and the pages alike."""

from unshaken.core.wording import amount, counted, duration, number
from unshaken.report.tables import Table
from unshaken.shocks.profiling.band import Band
from unshaken.shocks.profiling.results import RideProfile
from unshaken.shocks.synthesis.results import ShakerSignal

_NOTABLE_SHARE = 0.1


def name_of(sources: tuple[str, ...]) -> str:
    more = f" and {len(sources) - 1:,} more" if len(sources) > 1 else ""
    return sources[0] + more


def band(band_hz: Band) -> str:
    return f"{number(band_hz[0])} to {number(band_hz[1])} Hz"


def profile_headline(ride: RideProfile) -> str:
    shocks = counted(ride.shocks.count, "shock") if ride.shocks.count else "no shocks"
    return f"{number(ride.vibration.grms)} Grms and {shocks} in {duration(ride.moving_s)} of motion"


def profile_figures(ride: RideProfile) -> list[tuple[str, str]]:
    strongest = ride.shocks.peaks.levels_g[-1:]
    return [
        ("Grms, shocks out", number(ride.vibration.grms)),
        ("Grms, all", number(ride.whole.grms)),
        ("kurtosis, shocks out", number(ride.vibration.kurtosis)),
        ("kurtosis, all", number(ride.whole.kurtosis)),
        ("shocks an hour", number(ride.shocks.per_hour)),
        ("strongest shock", amount(strongest[0], "g") if len(strongest) else "none"),
    ]


def level_sentence(ride: RideProfile) -> str:
    levels = ride.levels.percentiles_g
    return (
        f"The RMS of a second is under {number(levels[50])} g half of the time, under "
        f"{number(levels[95])} g for 95% and under {number(levels[99])} g for 99%."
    )


def standards_verdicts(ride: RideProfile) -> list[str]:
    """For each standard's vertical profiles, the mildest that is stronger overall than the ride."""
    by_name = {comparison.name: comparison for comparison in ride.standards}
    verdicts = []
    for names in (("astm-low", "astm-medium", "astm-high"), ("mil-vertical",)):
        levels = [by_name[name] for name in names]
        chosen = next((c for c in levels if c.margin_db >= 0), levels[-1])
        overall = "stronger" if chosen.margin_db >= 0 else "weaker"
        text = f"{chosen.title}: {abs(chosen.margin_db):.1f} dB {overall} than this vibration, "
        if chosen.covers_ride:
            text += f"and covers it from {band(chosen.band_hz)}."
        else:
            text += (
                f"{'but' if chosen.margin_db >= 0 else 'and'} {-chosen.worst_margin_db:.1f} dB "
                f"too weak near {number(chosen.worst_hz, 2)} Hz."
            )
            if covering := next((c for c in levels if c.covers_ride), None):
                text += f" {covering.name} is strong enough there too."
        if (outside := 1 - (chosen.ride_grms / ride.vibration.grms) ** 2) > _NOTABLE_SHARE:
            text += f" Its band leaves out {outside:.0%} of the vibration's power."
        verdicts.append(text)
    return verdicts


def standards(ride: RideProfile) -> Table:
    header = ("standard", "band", "its Grms", "ride's", "margin", "least margin")
    rows = [
        (
            c.name,
            band(c.band_hz),
            number(c.standard_grms),
            number(c.ride_grms),
            f"{c.margin_db:+.1f} dB",
            f"{c.worst_margin_db:+.1f} dB at {number(c.worst_hz, 2)} Hz",
        )
        for c in ride.standards
    ]
    return Table("Against the standards", header, rows)


def table_sentence(ride: RideProfile) -> str:
    return (
        f"{counted(len(ride.breakpoints.density), 'breakpoint')} from "
        f"{band(ride.breakpoints.band_hz)}, {number(ride.breakpoints_grms)} Grms. "
        "They describe the vibration alone, without its shocks or changes of level."
    )


def signal_headline(signal: ShakerSignal) -> str:
    text = f"{duration(signal.seconds)} at {number(signal.grms)} Grms"
    if signal.shocks:
        text += f", with {counted(signal.shocks, 'shock')}"
    if signal.compression > 1:
        text += f", standing for {duration(signal.stands_for_s)}"
    return text


def signal_figures(signal: ShakerSignal) -> list[tuple[str, str]]:
    demand = signal.demand
    return [
        ("band", band(signal.band_hz)),
        ("peak acceleration", amount(demand.acceleration_g, "g")),
        ("peak velocity", amount(demand.velocity_m_s, "m/s")),
        ("peak displacement", f"±{amount(demand.displacement_mm, 'mm')}"),
        ("stroke needed", amount(demand.stroke_mm, "mm")),
    ]


def agreement_sentence(signal: ShakerSignal) -> str:
    found, original = signal.agreement, "ride" if signal.evidence.ride else "standard"
    scaled = ", scaled up," if signal.compression > 1 else ""
    text = (
        f"Against the {original}{scaled} in this band: RMS {found.rms_ratio - 1:+z.1%}, worst "
        f"third octave {found.worst_band_db:+z.1f} dB, kurtosis {number(found.kurtosis)} for "
        f"{number(found.wanted_kurtosis)}"
    )
    if found.damage_ratios:
        lowest, median, highest = (number(ratio, 2) for ratio in found.damage_ratios)
        text += f", fatigue damage ×{median} (×{lowest} to ×{highest} by resonance)"
    return f"{text}."


def scale_sentence(full_scale: float, unit: str) -> str:
    return f"In the WAV file, 1.0 is {amount(full_scale, unit)}."
