"""All that is known of one site, and its file."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from unshaken.core.arrays import FloatArray, IntArray
from unshaken.core.files import PathLike
from unshaken.models.file import ModelFile, load_model, save_model
from unshaken.presence.inference.rivals import Rivals
from unshaken.presence.inference.sight import Sight
from unshaken.presence.meter import Baselines
from unshaken.presence.rates import RATES
from unshaken.presence.readings import MEASURES, Measure
from unshaken.presence.site import Site

FORMAT_VERSION = 1
SHORTEST_STEP_S, LONGEST_STEP_S = 0.2, 60.0


@dataclass(frozen=True)
class Advice:
    """Something that the installer should know about a link, an area or a pair of areas."""

    subject: str
    reason: str


@dataclass(frozen=True, eq=False)
class PresenceModel:
    """A site with what its links see.

    `links` has two node numbers a row. `measure` is None until a log has shown which it is.
    `change_shares` is how often each link's reading changes from step to step with nobody there,
    or NaN without a walk. `prior` and `counts` hold seconds with and without each of `RATES` for
    each area: those assumed, and those seen in use.
    """

    site: Site
    step_s: float
    measure: Measure | None
    links: IntArray
    baselines: Baselines
    change_shares: FloatArray
    sight: Sight
    rivals: Rivals
    prior: FloatArray
    counts: FloatArray
    useless_links: tuple[Advice, ...] = ()
    weak_areas: tuple[Advice, ...] = ()
    alike_areas: tuple[Advice, ...] = ()

    @cached_property
    def link_names(self) -> tuple[str, ...]:
        return link_names(self.site, self.links)

    def save(self, path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
        settings = {
            "site": self.site.to_dict(),
            "step_s": self.step_s,
            "measure": self.measure,
            "channels": self.baselines.channels,
            "most_freedom": self.sight.most_freedom,
            "advice": [self.useless_links, self.weak_areas, self.alike_areas],
        }
        parts: tuple[Any, ...] = self, self.baselines, self.sight, self.rivals
        values = ((f.name, getattr(part, f.name)) for part in parts for f in fields(part))
        arrays = {name: value for name, value in values if isinstance(value, np.ndarray)}
        save_model(path, ModelFile("presence", FORMAT_VERSION, settings, arrays), inputs=inputs)


def link_names(site: Site, links: IntArray) -> tuple[str, ...]:
    return tuple(f"{site.node_names[a]} - {site.node_names[b]}" for a, b in links.tolist())


def load(path: PathLike) -> PresenceModel:
    """Read a model that `learn` made."""
    return load_model(
        path, _from_file, job="presence", newest_version=FORMAT_VERSION, made_by="presence learn"
    )


def _from_file(file: ModelFile) -> PresenceModel:
    def whole(name: str) -> IntArray:
        return np.ascontiguousarray(file.arrays[name], np.int64)

    def real(name: str) -> FloatArray:
        return np.ascontiguousarray(file.arrays[name], np.float64)

    settings = file.settings
    site = Site.from_dict(settings["site"], "the model's site")
    edges = whole("edge_links"), whole("edge_areas"), real("tails")
    model = PresenceModel(
        site,
        float(settings["step_s"]),
        settings["measure"],
        whole("links"),
        Baselines(tuple(map(str, settings["channels"])), real("levels_dbm"), real("quiet")),
        real("change_shares"),
        Sight(
            len(site.areas), *edges, real("leaks"), real("levels"), float(settings["most_freedom"])
        ),
        Rivals(whole("pairs"), whole("distant"), whole("terms"), real("weights"), real("offsets")),
        real("prior"),
        real("counts"),
        *(tuple(Advice(**entry) for entry in entries) for entries in settings["advice"]),
    )
    _check(model)
    return model


def _check(model: PresenceModel) -> None:
    areas, links, baselines = len(model.site.areas), model.sight.link_count, model.baselines
    channels = len(baselines.channels)
    model.rivals.check(areas, links, channels)
    if not (
        links
        and model.links.shape == (links, 2)
        and 0 <= model.links.min() <= model.links.max() < len(model.site.nodes)
        and model.change_shares.shape == (links,)
        and baselines.quiet.shape == baselines.levels_dbm.shape == (channels, links, 2)
        and model.prior.shape == model.counts.shape == (areas, len(RATES), 2)
        and SHORTEST_STEP_S <= model.step_s <= LONGEST_STEP_S
        and model.measure in (None, *MEASURES)
    ):
        raise ValueError("the model's parts do not fit each other")
    sight, (first, second) = model.sight, model.links.T
    positive = model.prior, sight.levels, baselines.quiet[~np.isnan(baselines.quiet)]
    if not (
        (first < second).all()
        and (np.diff(first * len(model.site.nodes) + second) > 0).all()
        and all(((chances >= 0) & (chances <= 1)).all() for chances in (sight.tails, sight.leaks))
        and all(((values > 0) & (values < np.inf)).all() for values in positive)
        and ((model.counts >= 0) & (model.counts < np.inf)).all()
        and np.isfinite([model.rivals.weights, model.rivals.offsets]).all()
        and sight.most_freedom > 0
    ):
        raise ValueError("the model holds impossible values")
