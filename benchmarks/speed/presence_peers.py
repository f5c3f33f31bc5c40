"""One step of the chapter's model in PGMax and in pyAgrum: each area's chance of motion."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from unshaken.core.arrays import FloatArray, IntArray

# Each of our three sweeps is two hops: from an area to its edges, and through the OR.
ITERATIONS = 6
_NEVER = -50.0


class Problem(NamedTuple):
    """Edges with their `visibility`, each area's `prior` of motion, and each link's evidence."""

    edge_links: IntArray
    edge_areas: IntArray
    visibility: FloatArray
    prior: FloatArray
    log_ratios: FloatArray


def pgmax_step(problem: Problem) -> Callable[[], FloatArray]:
    import jax
    import jax.extend

    # PGMax 0.6.1 asks for the backend by a name that later releases of JAX have dropped.
    jax.lib.xla_bridge = jax.extend.backend
    from pgmax import fgraph, fgroup, infer, vgroup

    links, areas, seen = problem.edge_links, problem.edge_areas, problem.visibility
    sizes = len(problem.prior), len(links), len(problem.log_ratios)
    moving, visible, stirred = (vgroup.NDVarArray(num_states=2, shape=(n,)) for n in sizes)
    graph = fgraph.FactorGraph(variable_groups=[moving, visible, stirred])
    potentials = np.stack([0 * seen, 0 * seen + _NEVER, np.log1p(-seen), np.log(seen)], axis=1)
    movers, edges, sensors = moving[:], visible[:], stirred[:]
    pairs = [[movers[area], edge] for area, edge in zip(areas, edges, strict=True)]
    starts = np.searchsorted(links, np.arange(sizes[2] + 1))
    ors = [[*edges[starts[n] : starts[n + 1]], sensor] for n, sensor in enumerate(sensors)]
    graph.add_factors(
        [fgroup.PairwiseFactorGroup(pairs, potentials.reshape(-1, 2, 2)), fgroup.ORFactorGroup(ors)]
    )
    solver = infer.build_inferer(graph.bp_state, backend="bp")

    @jax.jit
    def step(prior: Any, log_ratios: Any) -> Any:
        unary = {moving: jax.numpy.log(prior / (1 - prior)), stirred: log_ratios}
        evidence = {group: jax.numpy.stack([0 * odds, odds], 1) for group, odds in unary.items()}
        state = solver.init(evidence_updates=evidence)
        state = solver.run(state, num_iters=ITERATIONS, damping=0.0, temperature=1.0)
        return infer.get_marginals(solver.get_beliefs(state))[moving][:, 1]

    return lambda: np.asarray(step(problem.prior, problem.log_ratios))


def pyagrum_step(problem: Problem) -> Callable[[], FloatArray]:
    import pyagrum

    net = pyagrum.BayesNet()
    movers = [net.add(f"area{n}", 2) for n in range(len(problem.prior))]
    for mover, chance in zip(movers, problem.prior.tolist(), strict=True):
        net.cpt(mover).fillWith([1 - chance, chance])
    sensors = [
        net.addNoisyORNet(pyagrum.LabelizedVariable(f"link{n}", "", 2), 0.0)
        for n in range(len(problem.log_ratios))
    ]
    edges = (column.tolist() for column in problem[:3])
    for link, area, seen in zip(*edges, strict=True):
        net.addWeightedArc(movers[area], sensors[link], seen)
    solver = pyagrum.LazyPropagation(net)
    # Scaled by each link's own evidence, or their product would underflow.
    unseen = np.log1p(-problem.prior[problem.edge_areas] * problem.visibility)
    quiet, ratios = np.exp(np.bincount(problem.edge_links, unseen)), np.exp(problem.log_ratios)
    likelihoods = np.c_[np.ones(len(ratios)), ratios] / (quiet + (1 - quiet) * ratios)[:, None]

    def step() -> Any:
        solver.setEvidence(dict(zip(sensors, likelihoods.tolist(), strict=True)))
        return np.array([solver.posterior(mover)[1] for mover in movers])

    return step
