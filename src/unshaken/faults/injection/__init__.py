"""Planting faults in healthy logs, so that the truth is known."""

from unshaken.faults.injection.planting import Injected, inject, plant, plant_wear
from unshaken.faults.injection.scale import SensorScale, sensor_scales
from unshaken.faults.injection.shapes import INJECTABLE_KINDS, distort, wear

__all__ = [
    "INJECTABLE_KINDS",
    "Injected",
    "SensorScale",
    "distort",
    "inject",
    "plant",
    "plant_wear",
    "sensor_scales",
    "wear",
]
