"""What following a vehicle's sensors returns. Amounts are in each sensor's own unit."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from unshaken.core.arrays import FloatArray
from unshaken.core.plain import NOT_IN_JSON
from unshaken.workflows.trends.witnesses import Reference

Order = Literal["timestamps", "dates in names", "names"]
# From worst to best.
Status = Literal["drifting", "accepted", "stepped", "steady", "not_evaluated"]


@dataclass(frozen=True)
class Step:
    """The bias leapt by `size` just before the drive `source`, as when a sensor is replaced."""

    source: str
    size: float


@dataclass(frozen=True)
class Drift:
    """A bias that has been growing since the drive `since`, and when it will reach the limit.

    Drives count from the vehicle's last; below zero, the limit is already passed. Earliest to
    latest is an 80% interval. The dates, in ISO 8601, are None where the drives have none.
    """

    since: str
    drives_left: float
    earliest_drives: float
    latest_drives: float
    fails_on: str | None
    earliest_on: str | None
    latest_on: str | None


@dataclass(frozen=True, eq=False)
class Curves:
    """A sensor's bias in the `drives` that were compared, counted from 1, and its course."""

    drives: FloatArray
    bias: FloatArray
    fitted: FloatArray


@dataclass(frozen=True)
class Health:
    """In how many `drives` a sensor was judged, and in how many of them it read wrongly.

    A drive's health is its lowest, from 1 (sound) to 0. `first` and `latest` are the means of
    five drives. `curve` has the drives, counted from 1, in one row and their health in another.
    """

    drives: int
    faulty_drives: int
    first: float | None
    latest: float | None
    curve: FloatArray = field(metadata=NOT_IN_JSON, repr=False, compare=False)


@dataclass(frozen=True)
class Trend:
    """One sensor across one vehicle's drives.

    `bias` is its error now: against the model if there is one, else against the first drives.
    `reference` says what showed it. `or_else` names sensors whose drift would look the same.
    """

    channel: str
    status: Status
    evidence: str
    health: Health
    unit: str | None = None
    limit: float | None = None
    bias: float | None = None
    reference: Reference | None = None
    or_else: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    drift: Drift | None = None
    curves: Curves | None = field(default=None, metadata=NOT_IN_JSON, repr=False, compare=False)

    @property
    def urgency(self) -> tuple[int, float, float]:
        """Sorts the worst first: by the drives that a drift has left, then by health."""
        status = get_args(Status).index(self.status)
        if self.drift and self.status == "drifting":
            return 0, self.drift.drives_left, status
        health = 1 if self.health.latest is None else round(self.health.latest, 1)
        return 1, health - self.health.faulty_drives / self.health.drives, status


@dataclass(frozen=True)
class Vehicle:
    """One vehicle's logs: what judged them, how they were put in order, and its sensors' trends.

    `drives` are the logs that have a place in that order, oldest first. `model`, `shock_model`
    and `settings` are files. `notes` say what was in doubt.
    """

    name: str
    model: str | None
    shock_model: str | None
    settings: str | None
    ordered_by: Order
    first_on: str | None
    last_on: str | None
    notes: tuple[str, ...]
    trends: tuple[Trend, ...]
    drives: tuple[str, ...] = field(metadata=NOT_IN_JSON, repr=False)

    @property
    def drifting(self) -> list[Trend]:
        return [trend for trend in self.trends if trend.status == "drifting"]
