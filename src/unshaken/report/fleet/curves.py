"""A sensor's bias and health over the drives, as charts."""

import numpy as np

from unshaken.core.wording import unit_text
from unshaken.report.charts import Band, Chart, Series, Style
from unshaken.workflows.trends.results import Trend

_MOST_DOTS = 60
# A forecast is drawn up to this many times as far ahead as the drives reach back.
_FURTHEST = 2


def bias_chart(trend: Trend) -> Chart | None:
    """Scaled to the limit, so that a steady sensor looks steady."""
    curves, limit = trend.curves, trend.limit
    if curves is None or not limit or trend.bias is None:
        return None
    known, drives = np.isfinite(curves.fitted), curves.drives
    series = [
        Series("bias", drives, curves.bias, _style(len(drives)), "blue"),
        Series("course", drives[known], curves.fitted[known], "line", "orange"),
    ]
    bands, end = [], drives[-1]
    edge = np.copysign(limit, trend.bias)
    if (drift := trend.drift) and drift.earliest_drives > 0:
        end = drives[-1] + min(drift.latest_drives, _FURTHEST * drives[-1])
        ahead = np.linspace(0, end - drives[-1], 30)
        early, likely, late = (
            trend.bias + (edge - trend.bias) * ahead / left
            for left in (drift.earliest_drives, drift.drives_left, drift.latest_drives)
        )
        series.append(Series("forecast", drives[-1] + ahead, likely, "dashed", "orange"))
        low, high = np.minimum(early, late), np.maximum(early, late)
        bands.append(Band("80% interval", drives[-1] + ahead, low, high, "orange"))
    margin = (end - 1) / 50
    span = 1 - margin, end + margin
    if drift:
        series.append(Series("limit", span, [edge, edge], "dashed", "red"))
    reach = 1.1 * max(limit, float(np.nanmax(np.abs(curves.fitted))))
    label = f"bias ({unit_text(trend.unit)})" if trend.unit else "bias"
    shown = (-reach, reach)
    if trend.drift and np.nanmin(curves.bias * np.sign(edge)) > -reach / 3:
        shown = (-reach / 3, reach) if edge > 0 else (-reach, reach / 3)
    return Chart(
        trend.channel, "drive", label, series, bands, x_range=span, y_range=shown, height=220
    )


def health_chart(trend: Trend) -> Chart | None:
    drives, health = trend.health.curve
    if len(drives) < 2:
        return None
    series = [Series("lowest health", drives, health, "thin", "green")]
    return Chart(trend.channel, "drive", "health", series, y_range=(0, 1.05), height=220)


def _style(count: int) -> Style:
    return "points" if count <= _MOST_DOTS else "thin"
