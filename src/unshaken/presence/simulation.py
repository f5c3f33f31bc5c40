"""People and radio links on a floor plan, to try a layout before buying it.

It is deliberately not the model: people stay at a spot, fidget in bursts and stay for times that
are not exponential; variances add up; bodies cast shadows; and no two links are equally keen.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from unshaken.core.arrays import BoolArray, FloatArray, IntArray, runs
from unshaken.core.errors import InputError, require_positive
from unshaken.presence import geometry
from unshaken.presence.labels import Label
from unshaken.presence.site import EMPTY, Area, Point, Site

MAX_READINGS = 50_000_000
_NEIGHBOURS, _RANGE_M = 3, 10.0
_EMPTY_S, _WALK_S = 120, 90
_ROOM_STAY_S, _ROOM_AWAY_S, _PASSING_S = 900.0, 1200.0, 5.0
# Whoever enters or leaves a room is on their feet for this long.
_CROSSING_S = 3
_BURST_S, _STILL_S = 2.0, 9.0
# What desk motion right on a link adds to its variance, and a body there takes from its level.
_DESK_DB2, _SHADOW_DB = 12.0, 2.0
_QUIET_DB = 0.7
# The spread, in natural logarithms, between links, between spots and between seconds.
_LINK_SPREAD, _SPOT_SPREAD, _SECOND_SPREAD = 0.2, 0.5, 0.6
_FIRST_CHANNEL = 11
_MOST_CHANNELS = 16


@dataclass(frozen=True)
class Scenario:
    """Passages are occupied for the share `busy` of the time.

    Walking stirs a link `walking` times as much as desk work. Each link is probed `probes_per_s`
    times a second on `channels` in turn, and the share `loss` of the probes never arrives.
    """

    hours: float = 2.0
    busy: float = 0.3
    walking: float = 4.0
    probes_per_s: int = 5
    channels: int = 1
    loss: float = 0.05

    def __post_init__(self) -> None:
        for name in ("hours", "walking", "probes_per_s"):
            require_positive(name, getattr(self, name))
        for name, low, high in (
            ("busy", 0, 0.9),
            ("loss", 0, 0.9),
            ("channels", 1, _MOST_CHANNELS),
        ):
            if not low <= getattr(self, name) <= high:
                raise InputError(f"{name} is {getattr(self, name):g}; it must be {low} to {high}")


@dataclass(frozen=True)
class Simulated:
    """A calibration walk with its labels, and a stretch of use with who was really where."""

    walk: pl.DataFrame
    walk_labels: list[Label]
    log: pl.DataFrame
    truth: list[Label]

    def tables(self) -> dict[str, pl.DataFrame]:
        """All four by their names, with the columns that `read_log` and `read_labels` take."""
        labels = {"walk_labels": self.walk_labels, "truth": self.truth}
        return {"walk": self.walk, "log": self.log} | {
            name: pl.DataFrame(rows, Label._fields, orient="row") for name, rows in labels.items()
        }


def office_floor(segments: int = 4) -> Site:
    """A corridor with an office on both sides of each 4.5 m, and four lamps in each office."""
    width, depth, half = 4.5, 4.5, 1.0

    def box(left: float, near: float, far: float) -> tuple[Point, ...]:
        return (left, near), (left + width, near), (left + width, far), (left, far)

    nodes: dict[str, Point] = {}
    areas, links = [], []
    for segment in range(segments):
        left, hall = segment * width, f"corridor{segment + 1}"
        areas.append(Area(hall, "passage", box(left, -half, half)))
        nodes |= {f"{hall}_{lamp}": (left + 0.75 + 1.5 * n, 0.0) for n, lamp in enumerate("abc")}
        links += [(f"{hall}_a", f"{hall}_b"), (f"{hall}_b", f"{hall}_c")]
        for side, sign in enumerate((1, -1)):
            room = f"office{2 * segment + side + 1}"
            areas.append(Area(room, "room", box(left, sign * half, sign * (half + depth))))
            for lamp, x, y in (("a", 1, 1), ("b", 3.5, 1), ("c", 3.5, 3.5), ("d", 1, 3.5)):
                nodes[f"{room}_{lamp}"] = left + x, sign * (half + y)
            links += [(f"{room}_{a}", f"{room}_{b}") for a, b in ("ab", "bc", "cd", "ad", "ac")]
    return Site(nodes, tuple(areas), tuple(links))


def simulate(site: Site, scenario: Scenario | None = None, *, seed: int = 0) -> Simulated:
    """The links are those that the site states, or else each node's three nearest.

    >>> made = simulate(office_floor())
    >>> model = learn(office_floor(), made.walk, made.walk_labels)
    """
    scenario, areas = scenario or Scenario(), len(site.areas)
    links = geometry.nearby_pairs(site, neighbours=_NEIGHBOURS, range_m=_RANGE_M)
    if not len(links):
        raise InputError(f"no two nodes are within {_RANGE_M:g} m; give the plan in metres")
    seconds = max(round(scenario.hours * 3600), 1)
    size = (seconds + _EMPTY_S + _WALK_S * areas) * max(len(links) * scenario.probes_per_s, areas)
    if size > MAX_READINGS:
        raise InputError(
            f"that would be {size:,} readings, and the limit is {MAX_READINGS:,}; "
            "simulate fewer hours or a part of the site"
        )
    random = np.random.default_rng(seed)
    radio = _Radio(site, links, scenario, random)
    walker = np.r_[np.full(_EMPTY_S, -1), np.repeat(np.arange(areas), _WALK_S)]
    visited = walker[:, None] == np.arange(areas)
    # The installer walks the passages, and in a room moves from seat to seat as a worker would.
    walk = radio.readings(visited * np.where(site.is_room, 1, scenario.walking), visited, visited)
    present, effort, on_foot = _people(site, seconds, scenario, random)
    log = radio.readings(effort, present, on_foot)
    return Simulated(walk, _labels(site, visited), log, _labels(site, present))


def _spells(seconds: int, on_s: float, off_s: float, random: np.random.Generator) -> BoolArray:
    """On and off by turns, for times with these means that are seldom very short."""
    count = int(3 * seconds / (on_s + off_s)) + 20
    lengths = np.ceil(random.gamma(2, np.tile([off_s, on_s], count) / 2) - 0.5).clip(1, seconds)
    lengths[0] *= random.random()
    return np.searchsorted(np.cumsum(lengths), np.arange(seconds), side="right") % 2 == 1


def _people(
    site: Site, seconds: int, scenario: Scenario, random: np.random.Generator
) -> tuple[BoolArray, FloatArray, BoolArray]:
    """By second and area: is anyone there, how hard do they move, and are they walking?"""
    present, on_foot, fidgets = np.zeros((3, seconds, len(site.areas)), bool)
    for area, is_room in enumerate(site.is_room):
        if is_room:
            present[:, area] = _spells(seconds, _ROOM_STAY_S, _ROOM_AWAY_S, random)
            fidgets[:, area] = _spells(seconds, _BURST_S, _STILL_S, random)
            for start, stop in runs(present[:, area]):
                on_foot[start : start + _CROSSING_S, area] = True
                on_foot[max(stop - _CROSSING_S, start) : stop, area] = True
        elif scenario.busy:
            away_s = _PASSING_S * (1 / scenario.busy - 1)
            present[:, area] = on_foot[:, area] = _spells(seconds, _PASSING_S, away_s, random)
    return present, present * np.where(on_foot, scenario.walking, fidgets), on_foot


def _labels(site: Site, present: BoolArray) -> list[Label]:
    columns = zip((*site.area_names, EMPTY), (*present.T, ~present.any(axis=1)), strict=True)
    return sorted(
        Label(float(start), float(stop), name)
        for name, there in columns
        for start, stop in runs(np.asarray(there))
    )


class _Radio:
    """The links of one building, the same during the walk and in use."""

    def __init__(
        self, site: Site, links: IntArray, scenario: Scenario, random: np.random.Generator
    ) -> None:
        self._site, self._links, self._scenario, self._random = site, links, scenario, random
        self._gains = [
            (seen.links, seen.gain * random.lognormal(0, _SPOT_SPREAD, seen.gain.shape))
            for seen in geometry.exposures(site, links)
        ]
        lengths = np.linalg.norm(np.diff(site.places[links], axis=1)[:, 0], axis=1)
        shape = scenario.channels, len(links)
        self._levels = -48 - 22 * np.log10(lengths + 0.5) + random.normal(0, 3, shape)
        self._quiet = (_QUIET_DB * random.lognormal(0, _LINK_SPREAD, shape)) ** 2
        self._shadows = _SHADOW_DB * random.normal(0.5, 1, shape)

    def readings(self, effort: FloatArray, present: BoolArray, roaming: BoolArray) -> pl.DataFrame:
        """The log of people who move this hard, and take a new spot whenever they are `roaming`."""
        random = self._random
        stirred, shaded = np.zeros((2, len(effort), len(self._links)))
        for area, (links, gains) in enumerate(self._gains):
            seconds = np.flatnonzero(present[:, area])
            spots = random.integers(len(gains), size=len(seconds) + 1)[
                np.cumsum(roaming[seconds, area])
            ]
            cells, gain = np.ix_(seconds, links), gains[spots]
            luck = random.lognormal(0, _SECOND_SPREAD, gain.shape)
            stirred[cells] += _DESK_DB2 * effort[seconds, area, None] * gain * luck
            shaded[cells] += gain**2
        return pl.concat(self._probes(stirred, np.minimum(shaded, 1))).sort(
            "time_s", maintain_order=True
        )

    def _probes(self, stirred: FloatArray, shaded: FloatArray) -> Iterator[pl.DataFrame]:
        random, scenario, names = self._random, self._scenario, pl.Series(self._site.node_names)
        for probe in range(scenario.probes_per_s):
            second, link = np.nonzero(random.random(stirred.shape) >= scenario.loss)
            channel = (second * scenario.probes_per_s + probe) % scenario.channels
            level = (
                self._levels[channel, link] - shaded[second, link] * self._shadows[channel, link]
            )
            noise = np.sqrt(self._quiet[channel, link] + stirred[second, link])
            yield pl.DataFrame(
                {
                    "time_s": np.round(second + probe / scenario.probes_per_s, 3),
                    "tx": names.gather(self._links[link, 0]),
                    "rx": names.gather(self._links[link, 1]),
                    "rssi_dbm": np.rint(random.normal(level, noise))
                    .clip(-120, -1)
                    .astype(np.int16),
                    "channel": (channel + _FIRST_CHANNEL).astype(np.int16),
                }
            )
