"""`learn`: a site, and perhaps a walk through it, become a model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from unshaken.core.arrays import FloatArray, IntArray
from unshaken.core.errors import InputError, warn
from unshaken.core.progress import Progress, no_progress
from unshaken.presence import geometry
from unshaken.presence.inference.rivals import Rivals
from unshaken.presence.inference.sight import Sight
from unshaken.presence.learning import advice, discriminant, visibility
from unshaken.presence.learning.plan import FAINTEST, LEAST_LEAKS, Ladder, View, planned_view
from unshaken.presence.learning.walk import Walk, measure_walk
from unshaken.presence.meter import Baselines
from unshaken.presence.model import (
    LONGEST_STEP_S,
    SHORTEST_STEP_S,
    Advice,
    PresenceModel,
    link_names,
)
from unshaken.presence.rates import DEFAULT_PRIORS, Priors
from unshaken.presence.readings import NodeNumbers, measure_of
from unshaken.presence.site import Site
from unshaken.presence.whole_log import describe_dropped, unexpected, unknown_nodes

# Without a log, any two nodes this close in rank and in metres may turn out to be a link.
_NEIGHBOURS, _RANGE_M = 16, 15.0


def learn(
    site: Site,
    log: pl.DataFrame | None = None,
    labels: Iterable[tuple[float, float, str]] | None = None,
    *,
    priors: Priors = DEFAULT_PRIORS,
    step_s: float = 1.0,
    progress: Progress = no_progress,
) -> PresenceModel:
    """Learn each link's quiet level per radio channel, and what it sees.

    `labels` say where one person was moving, or that the site was `empty`. Without them the floor
    plan stands in for the walk, and a `log` only shows which links there are.

    >>> learn(read_site("site.toml"), read_log("walk.csv"), read_labels("labels.csv")).save("m")
    """
    if not SHORTEST_STEP_S <= step_s <= LONGEST_STEP_S:
        raise InputError(
            f"the step is {step_s:g} s; it must be {SHORTEST_STEP_S:g} to {LONGEST_STEP_S:g} s"
        )
    if log is None and labels is not None:
        raise InputError("labels need the log of the walk that they describe")
    measure = None if log is None else measure_of(log)
    links = _links(site, log)
    progress("Reading the floor plan", 0)
    exposures = list(geometry.exposures(site, links))
    planned = _planned(site, exposures, Ladder())
    views = [view.where(view.tails[:, 0] > FAINTEST) for view in planned]
    prior = priors.of(area.kind for area in site.areas)
    model = PresenceModel(
        site,
        float(step_s),
        measure,
        links,
        Baselines.unknown(len(links)),
        np.full(len(links), np.nan),
        _sight(views, np.tile(LEAST_LEAKS, (len(links), 1)), Ladder()),
        Rivals.none(),
        prior,
        np.zeros_like(prior),
    )
    if log is None or measure is None or labels is None:
        return _advised(model, None)
    progress("Measuring the walk", 0.2)
    walk, dropped = measure_walk(site, links, log, measure, labels, step_s)
    if lost := unexpected(dropped):
        warn(f"left out of the walk: {describe_dropped(lost, unknown_nodes(site, log))}")
    progress("Learning what each link sees", 0.5)
    return _advised(_walked(model, walk, exposures, visibility.fit_ladder(walk, planned)), walk)


def _links(site: Site, log: pl.DataFrame | None) -> IntArray:
    if log is None:
        links = geometry.nearby_pairs(site, neighbours=_NEIGHBOURS, range_m=_RANGE_M)
        if not len(links):
            raise InputError(f"no two nodes are within {_RANGE_M:g} m; give the plan in metres")
        return links
    heard = log.lazy().select("tx", "rx").unique(maintain_order=True).collect(engine="streaming")
    pairs = np.sort(np.column_stack(list(map(NodeNumbers(site), heard))), axis=1)
    links = np.unique(pairs[(pairs[:, 0] >= 0) & (pairs[:, 0] < pairs[:, 1])], axis=0)
    if not len(links):
        found = " and ".join(map(repr, heard.row(0))) if len(heard) else "none"
        raise InputError(
            f"no reading is between two nodes of the site, such as {site.node_names[0]!r}; "
            f"the log begins with {found}"
        )
    return links


def _planned(site: Site, exposures: Sequence[geometry.Exposure], ladder: Ladder) -> list[View]:
    return [planned_view(e, a.kind, ladder) for e, a in zip(exposures, site.areas, strict=True)]


def _walked(
    model: PresenceModel, walk: Walk, exposures: Sequence[geometry.Exposure], ladder: Ladder
) -> PresenceModel:
    planned, leaks = _planned(model.site, exposures, ladder), visibility.fit_leaks(walk, ladder)
    views, sees = [], np.zeros(len(model.links), bool)
    for area, view in enumerate(planned):
        expected = shown = view.tails[:, 0] > FAINTEST
        if len(walk.visits[area]) and len(view.links):
            view, gains = visibility.walked_view(walk, area, view, ladder, leaks)
            shown = gains > visibility.SIGNIFICANT
        sees[view.links[shown]] = True
        # A short walk misses faint crosstalk, so the plan's edges stay, however weak they proved.
        views.append(view.where((shown | expected) & shown.any()))
    useless = advice.useless_links(walk, planned, sees)
    misplaced = tuple(advice.misplaced_areas(model.site, planned, views))
    views = [view.where(~np.isin(view.links, list(useless))) for view in views]
    names = link_names(model.site, model.links)
    return replace(
        model,
        baselines=walk.baselines,
        change_shares=walk.change_shares(walk.empty),
        sight=_sight(views, leaks, ladder),
        useless_links=tuple(Advice(names[link], reason) for link, reason in useless.items()),
        weak_areas=misplaced,
    )


def _sight(views: Sequence[View], leaks: FloatArray, ladder: Ladder) -> Sight:
    links = np.concatenate([view.links for view in views])
    if not len(links):
        raise InputError(
            "no link sees any area; check that nodes and outlines share one plan in metres, and "
            "that any labels are on the log's clock"
        )
    areas = np.repeat(np.arange(len(views)), [len(view.links) for view in views])
    tails, order = np.concatenate([view.tails for view in views]), np.argsort(links, kind="stable")
    edges = links[order], areas[order], tails[order]
    return Sight(len(views), *edges, leaks, ladder.levels, ladder.most_freedom)


def _advised(model: PresenceModel, walk: Walk | None) -> PresenceModel:
    """Find the rivals, which takes a walk, and say what remains hard to see or to tell apart."""
    site, cosines = model.site, advice.likeness(model.sight)
    rivals, visited_s = model.rivals, None
    confusions: discriminant.ByPair = {}
    if walk is not None:
        rivals, confusions = discriminant.fit_rivals(site, walk, model.sight, cosines)
        visited_s = np.array([len(visit) * model.step_s for visit in walk.visits])
    return replace(
        model,
        rivals=rivals,
        weak_areas=(*model.weak_areas, *advice.weak_areas(site, model.sight, visited_s)),
        alike_areas=tuple(advice.alike_areas(site, cosines, confusions)),
    )
