"""Vehicles and their trends in words, the same for the terminal and for pages."""

from collections.abc import Iterable, Sequence

from unshaken.core.wording import amount, counted
from unshaken.report.sentences import listing, short_name
from unshaken.workflows.trends.results import Drift, Trend, Vehicle

Followed = tuple[Vehicle, Trend]


def worst_sensors(vehicles: Iterable[Vehicle]) -> list[Followed]:
    pairs = ((vehicle, trend) for vehicle in vehicles for trend in vehicle.trends)
    return sorted(pairs, key=lambda pair: pair[1].urgency)


def suspects(trend: Trend) -> str:
    """`pedal D`, or `pedal D (or pedal E)` where the two cannot be told apart."""
    others = listing([short_name(name) for name in trend.or_else])
    return short_name(trend.channel) + (f" (or {others})" if others else "")


def bias_text(trend: Trend) -> str:
    """`+2.1 km/h, 35% of its limit`."""
    if trend.bias is None or not trend.limit:
        return ""
    share = abs(trend.bias) / trend.limit
    if share < 0.005:
        return "no bias"
    return f"{'+' * (trend.bias > 0)}{amount(trend.bias, trend.unit, 2)}, {share:.0%} of its limit"


def drift_outlook(drift: Drift) -> str:
    """When a drifting sensor will reach its limit."""
    left, earliest, latest = (
        max(round(drives), 0)
        for drives in (drift.drives_left, drift.earliest_drives, drift.latest_drives)
    )
    if not left:
        return "has reached its limit"
    if drift.fails_on:
        return (
            f"reaches its limit near {drift.fails_on}, in {counted(left, 'drive')}; "
            f"80% interval {drift.earliest_on} to {drift.latest_on}"
        )
    return f"reaches its limit in {counted(left, 'drive')}; 80% interval {earliest:,} to {latest:,}"


def judged_with(vehicle: Vehicle) -> str:
    files = vehicle.model or "no model", vehicle.shock_model, vehicle.settings
    return ", ".join(filter(None, files))


def order_text(vehicle: Vehicle) -> str:
    if vehicle.ordered_by == "names":
        return "ordered by name, as most drives have no date"
    return f"{vehicle.first_on} to {vehicle.last_on}, ordered by {vehicle.ordered_by}"


def trends_headline(vehicles: Sequence[Vehicle]) -> str:
    trends = [trend for vehicle in vehicles for trend in vehicle.trends]
    followed = sum(trend.status != "not_evaluated" for trend in trends)
    drifting = sum(trend.status == "drifting" for trend in trends)
    if not followed:
        return "No sensor could be followed across drives"
    among = f"{counted(followed, 'sensor')} followed across drives"
    if not drifting:
        return f"No {'new ' * any(trend.drift for trend in trends)}drift in {among}"
    return f"{drifting:,} of {among} {'is' if drifting == 1 else 'are'} drifting"
