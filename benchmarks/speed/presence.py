"""The presence commands on simulated offices, and one step beside PGMax and pyAgrum."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import unshaken
from benchmarks.speed.bench import Bench, duration, sizes
from benchmarks.speed.presence_peers import Problem, pgmax_step, pyagrum_step
from unshaken import presence
from unshaken.core.arrays import FloatArray
from unshaken.presence.files import write_tables
from unshaken.presence.inference.chains import Chains
from unshaken.presence.inference.propagation import BeliefPropagation
from unshaken.presence.inference.sight import Sight
from unshaken.presence.rates import BOUNDS, DEFAULT_PRIORS

PEERS = ("pgmax", "pyagrum")
# Each peer, and the most areas that it sets up in reasonable time.
PEER_STEPS = {"PGMax": (pgmax_step, 10_000), "pyAgrum": (pyagrum_step, 1_000)}
LINKS_AN_AREA, EDGES_A_LINK, FREEDOM, MOVING = 3, 3, 5.0, 0.15
AREAS_A_SEGMENT = 3


def areas_label(count: int) -> str:
    return f"{count:,} areas"


def corridor(areas: int) -> tuple[Sight, FloatArray]:
    """A row of areas whose links also see the next two, and one step's fluctuations."""
    random, links = np.random.default_rng(0), LINKS_AN_AREA * areas
    edge_links = np.repeat(np.arange(links), EDGES_A_LINK)
    edge_areas = (edge_links // LINKS_AN_AREA + np.tile(np.arange(EDGES_A_LINK), links)) % areas
    seen = np.tile([0.7, 0.3, 0.1], links) * random.uniform(0.8, 1.2, len(edge_links))
    tails, levels = seen[:, None] * [1, 0.7, 0.3], 3.0 ** np.arange(4)
    sight = Sight(areas, edge_links, edge_areas, tails, np.full((links, 3), 1e-3), levels, FREEDOM)
    visible = (random.random(areas) < MOVING)[edge_areas] & (random.random(len(seen)) < seen)
    level = 1 + 8 * np.bincount(edge_links, visible)
    return sight, level * random.chisquare(FREEDOM, links) / FREEDOM


def our_step(sight: Sight, fluctuations: FloatArray) -> Callable[[], None]:
    prior = np.tile(DEFAULT_PRIORS.of(["room"]), (sight.area_count, 1, 1))
    bounds = np.tile(BOUNDS["room"], (sight.area_count, 1, 1))
    chains = Chains(prior, 0 * prior, bounds, step_s=1.0, adapts=True)
    inference, freedom = BeliefPropagation(sight), np.full(sight.link_count, FREEDOM)
    watched = np.ones(sight.area_count, bool)

    def step() -> None:
        likelihoods = sight.likelihoods(fluctuations, freedom)
        evidence = inference.evidence(chains.predicted(), chains.motion_rate, likelihoods)
        chains.update(evidence, watched)

    return step


def peer_steps(sight: Sight, fluctuations: FloatArray) -> dict[str, Callable[[], FloatArray]]:
    """Each has run once, which compiles it and shows that it solves the same problem."""
    plain, prior = sight.plain(), np.full(sight.area_count, MOVING)
    likelihoods = plain.likelihoods(fluctuations, np.full(sight.link_count, FREEDOM))
    log_ratios = np.log(likelihoods[:, -1] / likelihoods[:, 0])
    problem = Problem(plain.edge_links, plain.edge_areas, plain.tails[:, 0], prior, log_ratios)
    odds = BeliefPropagation(plain).evidence(prior, np.ones(len(prior)), likelihoods)
    odds *= prior / (1 - prior)
    steps = {name: make(problem) for name, (make, most) in PEER_STEPS.items() if len(prior) <= most}
    for name, step in steps.items():
        assert np.abs(odds / (1 + odds) - step()).mean() < 0.05, f"{name} finds other probabilities"
    return steps


def steps(bench: Bench) -> None:
    bytes_a_link = []
    for size in sizes(1_000, 10_000, areas_label):
        site = corridor(size.amount)
        bench.time("one step", size, python=our_step(*site), peers=peer_steps(*site))
        tracemalloc.start()
        step = our_step(*corridor(size.amount))
        tracemalloc.reset_peak()
        step()
        bytes_a_link.append(tracemalloc.get_traced_memory()[1] / size.amount / LINKS_AN_AREA)
        tracemalloc.stop()
    bench.say(f"""A step is the likelihoods, three sweeps and the learning of rates, with three
        links an area and three areas a link. It takes {min(bytes_a_link):.0f} to
        {max(bytes_a_link):.0f} bytes a link. The peers solve the chapter's simpler model: PGMax by
        belief propagation, and pyAgrum exactly.""")


def learn_from(site: Path, walk: Path, labels: Path) -> None:
    presence.learn(presence.read_site(site), presence.read_log(walk), presence.read_labels(labels))


def learning(bench: Bench) -> None:
    site, walk, labels = (bench.scratch / name for name in ("site.toml", "walk.csv", "labels.csv"))
    command = ["presence", "learn", site, "--out", "learnt.model"]
    for size in sizes(12, 120, areas_label):
        floor = presence.office_floor(size.amount // AREAS_A_SEGMENT)
        floor.save(site)
        bench.time("learn a plan", size, python=partial(presence.learn, floor), command=command)
    # A walk's readings grow with the square of the floor, so the probes grow in its place.
    (floor := presence.office_floor()).save(site)
    for size in sizes(1, 5, "probes at {} Hz".format):
        tables = presence.simulate(
            floor, presence.Scenario(0.01, probes_per_s=size.amount)
        ).tables()
        write_tables({walk: tables["walk"], labels: tables["walk_labels"]})
        bench.time(
            "learn a walk",
            size,
            python=partial(learn_from, site, walk, labels),
            command=[*command, walk, "--labels", labels],
        )


def locate_in(model: presence.PresenceModel, log: Path) -> None:
    unshaken.locate(model, presence.read_log(log))


def evaluate(site: presence.Site, scenario: presence.Scenario) -> None:
    made = presence.simulate(site, scenario)
    model = presence.learn(site, made.walk, made.walk_labels)
    presence.score(model, unshaken.locate(model, made.log).steps, made.truth)


def use(bench: Bench) -> None:
    site, log = presence.office_floor(), bench.scratch / "made" / "log.csv"
    made = presence.simulate(site, presence.Scenario(0.2))
    model = presence.learn(site, made.walk, made.walk_labels)
    model.save(bench.scratch / "site.model")
    for size in sizes(60, 1800, duration):
        scenario = presence.Scenario(size.amount / 3600)
        hours = "--hours", scenario.hours
        bench.time(
            "simulate",
            size,
            python=partial(presence.simulate, site, scenario),
            command=["presence", "simulate", *hours, "--out", log.parent, "--replace"],
        )
        bench.time(
            "locate",
            size,
            python=partial(locate_in, model, log),
            command=["presence", "locate", "site.model", log, "--out", "presence.csv"],
        )
        command = ["presence", "evaluate", *hours]
        bench.time("evaluate", size, python=partial(evaluate, site, scenario), command=command)
    for method in ("paper", "mesh"):
        locate = partial(unshaken.locate, model, made.log, method=method)
        bench.time(f"locate, {method}", "12 min", python=locate)
    used = unshaken.locate(model, made.log).model
    used.save(bench.scratch / "used.model")
    for size in sizes(2, 10, "{} sites".format):
        bench.time(
            "priors",
            size,
            python=partial(presence.best_priors, [used] * size.amount),
            command=["presence", "priors", *["used.model"] * size.amount],
        )


def measure(bench: Bench) -> None:
    bench.say("""Unless the input says otherwise, the site is the simulator's eight offices, with 48
        links that are probed five times a second. `learn` and `locate` include reading the CSV.""")
    learning(bench)
    use(bench)
    steps(bench)
