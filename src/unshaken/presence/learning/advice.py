"""What the installer should hear: useless links, and areas that are unseen or look alike."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from unshaken.core.arrays import BoolArray, FloatArray
from unshaken.presence.inference.sight import Sight
from unshaken.presence.learning.plan import View
from unshaken.presence.learning.walk import Walk
from unshaken.presence.model import Advice
from unshaken.presence.site import Site

# A link that a plan gives this chance of seeing an area is asked whether it got quieter there.
_CLOSE = 0.2
_QUIETER, _LEAST_STEPS = 0.5, 10
_POORLY_SEEN = 0.5
# Areas are alike if their links' responses have this cosine, or the walk confused them this often.
_ALIKE, _CONFUSED = 0.9, 0.2
_SHORT_VISIT_S = 20
# The least cosine between what the walk and the plan say of an area's links.
_AS_PLANNED = 0.7


def useless_links(walk: Walk, planned: Sequence[View], sees: BoolArray) -> dict[int, str]:
    """Why each link that is to be left out is. `sees` says which of them see any area."""
    fluctuations, freedom = walk.metered.fluctuations, walk.metered.freedom
    total, steps = np.zeros((2, len(sees)))
    for visit, view in zip(walk.visits, planned, strict=True):
        close = view.links[view.tails[:, 0] > _CLOSE]
        total[close] += fluctuations[np.ix_(visit, close)].sum(axis=0)
        steps[close] += (freedom[np.ix_(visit, close)] > 0).sum(axis=0)
    empty = fluctuations[walk.empty].sum(axis=0) / np.maximum((freedom[walk.empty] > 0).sum(0), 1)
    reasons = {
        "its reading never changed": walk.change_shares(np.arange(len(freedom))) == 0,
        "it was quieter with someone near than with nobody; does a fan or a blind move there?": (
            (steps >= _LEAST_STEPS) & (total < _QUIETER * steps * empty) & (empty > _QUIETER)
        ),
        "it saw no motion in any area": ~sees,
    }
    found: dict[int, str] = {}
    for reason, holds in reasons.items():
        found = dict.fromkeys(np.flatnonzero(holds).tolist(), reason) | found
    return dict(sorted(found.items()))


def weak_areas(site: Site, sight: Sight, visited_s: FloatArray | None) -> Iterator[Advice]:
    """`visited_s` is how long the walk stayed in each area, if there was one."""
    log_missed = np.bincount(sight.edge_areas, np.log1p(-sight.tails[:, 0]), sight.area_count)
    for number, (area, seen) in enumerate(zip(site.areas, -np.expm1(log_missed), strict=True)):
        if not seen and visited_s is not None and visited_s[number]:
            doubt = "check its labels, or add nodes"
            yield Advice(area.name, f"no link saw the walk in it, so it is unavailable; {doubt}")
        elif not seen:
            yield Advice(area.name, "no link sees it, so it is always unavailable; add nodes")
        elif seen < _POORLY_SEEN:
            yield Advice(area.name, f"only {seen:.0%} of its motion is seen; add a link across it")
        elif visited_s is not None and not visited_s[number]:
            yield Advice(area.name, "the walk left it out, so only the floor plan is used")
        elif visited_s is not None and area.kind == "room" and visited_s[number] < _SHORT_VISIT_S:
            yield Advice(area.name, f"the walk stayed only {visited_s[number]:g} s; take a minute")


def misplaced_areas(
    site: Site, planned: Sequence[View], walked: Sequence[View]
) -> Iterator[Advice]:
    """Swapped labels or lamps would otherwise light the wrong room without a word."""
    for name, plan, view in zip(site.area_names, planned, walked, strict=True):
        expected, found = plan.tails[:, 0], view.tails[:, 0]
        agreement = expected[np.searchsorted(plan.links, view.links)] @ found
        if agreement < _AS_PLANNED * np.linalg.norm(expected) * np.linalg.norm(found):
            yield Advice(
                name, "other links saw it than the plan suggests; check its labels and the nodes"
            )


def likeness(sight: Sight) -> dict[tuple[int, int], float]:
    """For each pair of areas with a link in common, the cosine between their links' responses."""
    lengths = np.sqrt(np.bincount(sight.edge_areas, sight.strengths**2, sight.area_count))
    units = sight.strengths / np.maximum(lengths[sight.edge_areas], 1e-12)
    shape = sight.area_count, sight.link_count
    responses = sparse.csr_array((units, (sight.edge_areas, sight.edge_links)), shape)
    pairs = sparse.triu(responses @ responses.T, 1).tocoo()
    found = zip(pairs.row.tolist(), pairs.col.tolist(), pairs.data.tolist(), strict=True)
    return {(first, second): cosine for first, second, cosine in found}


def alike_areas(
    site: Site, cosines: dict[tuple[int, int], float], confusions: dict[tuple[int, int], float]
) -> Iterator[Advice]:
    """`confusions` are those of rivals, which a discriminant may part although they are alike."""
    for pair in sorted(cosines):
        subject = " and ".join(site.area_names[area] for area in pair)
        if confusions.get(pair, 0) > _CONFUSED:
            yield Advice(
                subject, f"confused in {confusions[pair]:.0%} of the walk's held-out steps"
            )
        elif pair not in confusions and cosines[pair] > _ALIKE:
            yield Advice(subject, "the same links see both alike; merge them or add a link in one")
