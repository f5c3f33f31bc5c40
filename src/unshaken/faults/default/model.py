"""What the default method learns, and how it is stored."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unshaken.core.files import PathLike
from unshaken.faults.default.cues import REST_LEVELS, SIGN_COUNT, USUAL_PERCENTILES, Habits
from unshaken.faults.default.lanes import Lane
from unshaken.faults.default.panel import Panel
from unshaken.faults.default.segmenter import Segmenter
from unshaken.faults.default.strays import Stray
from unshaken.faults.default.virtual import TARGETS, TRAITS, Layers, LinearPart, VirtualSensor
from unshaken.faults.default.wear import Norms
from unshaken.faults.traits import Traits
from unshaken.models.file import ModelFile, save_model

FORMAT_VERSION = 1
Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class LaneModel:
    """`fold_ticks` is set where the model was learned from the very log that it will judge.

    It was then learned without that log's `strays`.
    """

    panel: Panel
    norms: tuple[Norms, ...]
    fold_ticks: int | None = None
    strays: tuple[Stray, ...] = ()


@dataclass(frozen=True, eq=False)
class FaultModel:
    """Frozen settings for detection. An episode is a fault from the log odds `threshold` on.

    `exempt` gives the reason why each other channel is not judged, and `history` what the
    healthy logs were like.
    """

    lanes: tuple[LaneModel, ...]
    segmenter: Segmenter
    threshold: float
    exempt: Mapping[str, str]
    history: Mapping[str, Any]

    @property
    def sensors(self) -> tuple[Traits, ...]:
        return tuple(traits for lane in self.lanes for traits in lane.panel.lane.sensors)

    def summary(self) -> dict[str, Any]:
        """What was learned, fit for JSON."""
        sensors = [
            {
                "name": traits.name,
                "unit": traits.unit,
                "range": [traits.low, traits.high],
                "resolution": traits.resolution,
                "update_hz": 1 / traits.update_s,
                "vouched_by": list(lane.panel.vouchers(sensor)),
            }
            for lane in self.lanes
            for sensor, traits in enumerate(lane.panel.lane.sensors)
        ]
        return {"method": "default", **self.history, "sensors": sensors, "not_sensors": self.exempt}

    def save(self, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
        """Write one file, atomically, and never over one of `inputs`."""
        arrays, lanes = self.segmenter.to_arrays("segmenter/"), []
        for index, lane in enumerate(self.lanes):
            lanes.append(asdict(lane.panel.lane) | {"norms": lane.norms})
            arrays |= _prefixed(f"{index}/", lane.panel.habits._asdict())
            for sensor, virtual in enumerate(lane.panel.virtual):
                arrays |= _prefixed(f"{index}/{sensor}/", _virtual_arrays(virtual))
        settings = {
            "method": "default",
            "threshold": self.threshold,
            "lanes": lanes,
            "exempt": self.exempt,
            "history": self.history,
        }
        save_model(path, ModelFile("faults", FORMAT_VERSION, settings, arrays), inputs=inputs)

    @classmethod
    def from_file(cls, file: ModelFile) -> "FaultModel":
        settings, arrays = file.settings, file.arrays
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("an array is not finite")
        return cls(
            tuple(_lane(lane, arrays, f"{i}/") for i, lane in enumerate(settings["lanes"])),
            Segmenter.from_arrays(arrays, "segmenter/"),
            float(settings["threshold"]),
            {str(name): str(reason) for name, reason in settings["exempt"].items()},
            dict(settings["history"]),
        )


def _prefixed(prefix: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    return {prefix + name: array for name, array in arrays.items()}


def _virtual_arrays(virtual: VirtualSensor) -> Arrays:
    own = ("neighbours", "vouchers", "error_share", "centre", "scale", "rest", "floor", "stretch")
    arrays = {name: np.asarray(getattr(virtual, name)) for name in own}
    linear = {name: np.asarray(getattr(virtual.linear, name)) for name in _LINEAR}
    return arrays | linear | virtual.layers._asdict()


_LINEAR = ("mean", "covariance", "ridge")


def _lane(stored: Mapping[str, Any], arrays: Arrays, prefix: str) -> LaneModel:
    sensors, context = (tuple(map(_traits, stored[key])) for key in ("sensors", "context"))
    rows, count = stored["rows_per_tick"], len(sensors)
    lane = Lane(float(stored["tick_s"]), None if rows is None else int(rows), sensors, context)
    if not (count and 0 < lane.tick_s < math.inf and (rows is None or rows >= 1)):
        raise ValueError("a lane has no sensors or no pace")
    rests = (count, REST_LEVELS)
    shapes = (count, SIGN_COUNT, len(USUAL_PERCENTILES)), rests, rests, *[(count,)] * 4
    habits = Habits(*_shaped(arrays, prefix, dict(zip(Habits._fields, shapes, strict=True))))
    virtual = tuple(_virtual(arrays, f"{prefix}{s}/", len(lane.channels)) for s in range(count))
    norms = tuple(
        Norms(float(quick), float(slow), float(spikes), (float(a), float(b), float(c)), float(seen))
        for _, (quick, slow, spikes, (a, b, c), seen) in zip(sensors, stored["norms"], strict=True)
    )
    return LaneModel(Panel(lane, virtual, habits), norms)


def _traits(stored: Mapping[str, Any]) -> Traits:
    traits = Traits(**stored)
    positive = traits.span, traits.resolution, traits.step_s, traits.patience_s, traits.hold
    if not (all(0 < value < math.inf for value in positive) and isinstance(traits.hold, int)):
        raise ValueError("a sensor has no range or no pace")
    return traits


def _virtual(arrays: Arrays, prefix: str, channel_count: int) -> VirtualSensor:
    neighbours = arrays[prefix + "neighbours"].astype(np.int64).ravel()
    if ((neighbours < 0) | (neighbours >= channel_count)).any():
        raise ValueError("a neighbour does not exist")
    (folds, _, width), known = arrays[prefix + "first"].shape, len(neighbours) * TRAITS
    columns, ridge = known + TARGETS, float(arrays[prefix + "ridge"])
    if not (folds and width and ridge > 0):
        raise ValueError("a virtual sensor is empty, or cannot be solved")
    layers = {
        "first": (folds, columns + len(neighbours) + 1, width),
        "second": (folds, width + 1, width),
        "last": (folds, width + 1, 3 * TARGETS),
    }
    moments = {"mean": (folds, columns), "covariance": (folds, columns, columns)}
    mean, covariance = _shaped(arrays, prefix, moments, np.float64)
    centre, scale = _shaped(arrays, prefix, dict.fromkeys(("centre", "scale"), (known,)))
    rest, floor, stretch = _shaped(
        arrays, prefix, dict.fromkeys(("rest", "floor", "stretch"), (TARGETS,))
    )
    return VirtualSensor(
        neighbours,
        int(arrays[prefix + "vouchers"]),
        float(arrays[prefix + "error_share"]),
        centre,
        scale,
        LinearPart(mean, covariance, ridge),
        Layers(*_shaped(arrays, prefix, layers)),
        rest,
        floor,
        stretch,
    )


def _shaped(
    arrays: Arrays, prefix: str, shapes: Mapping[str, tuple[int, ...]], dtype: type = np.float32
) -> list[NDArray[Any]]:
    if any(arrays[prefix + name].shape != shape for name, shape in shapes.items()):
        raise ValueError("an array has the wrong shape")
    return [arrays[prefix + name].astype(dtype) for name in shapes]
