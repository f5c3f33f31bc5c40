"""The paper's experiment on the simulated fan: its DQN beside enumeration, and Tables II and III.

    python -m benchmarks.diagnose_paper [--filters 16] [--seeds 6] [TABLE...]

One run teaches and two others are tested. The default method is scored beside it.
"""

import argparse

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from benchmarks.timing import print_table
from unshaken.diagnose import Capture, Diagnoser, Example, fit, simulate_fan
from unshaken.diagnose.paper.dqn import explore
from unshaken.diagnose.paper.environment import Environment
from unshaken.diagnose.paper.model import PaperModel


def plans(environment: Environment, seeds: int) -> None:
    def row(finder: str, captures: tuple[int, ...]) -> tuple[str, str, str]:
        views = ", ".join(str(environment.views[index]) for index in captures)
        return finder, views, f"{environment.reward(captures):.4f}"

    found = (row(f"DQN, seed {seed}", explore(environment, seed=seed)) for seed in range(seeds))
    best = row("enumeration", environment.best_by_enumeration())
    print_table(("found by", "plan", "reward"), [best, *found])


def scored(model: Diagnoser, tested: list[Example]) -> str:
    said = [model.predict(Capture("", [(e.position, e.take)])).nearest for e in tested]
    truth = [example.condition for example in tested]
    precision, recall, *_ = precision_recall_fscore_support(
        truth, said, average="macro", zero_division=0
    )
    return f"{precision:.2f} / {recall:.2f}"


def positions(environment: Environment, examples: list[Example], filters: int) -> None:
    cells: dict[str, list[str]] = {}
    for index, view in enumerate(environment.views):
        taught = [example for example in examples if example.view == view and example.run == "1"]
        tested = [example for example in examples if example.view == view and example.run != "1"]
        ssim = environment.ssim[index][np.triu_indices(len(environment.conditions), 1)].mean()
        paper = PaperModel.train(environment, [index], filters=filters)
        cells.setdefault(view.position, []).extend(
            [f"{ssim:.3f}", scored(paper, tested), scored(fit(taught), tested)]
        )
    header = [
        f"{kind}: {what}" for kind in ("photo", "sound") for what in ("SSIM", "paper", "default")
    ]
    print_table(("precision / recall", *header), ((name, *row) for name, row in cells.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filters", type=int, default=16, help="the paper's network has 64")
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("tables", nargs="*", default=["plans", "positions"])
    given = parser.parse_args()
    fan = simulate_fan(runs=3)
    virtual = Environment.of([example for example in fan if example.run == "1"])
    if "plans" in given.tables:
        plans(virtual, given.seeds)
    if "positions" in given.tables:
        positions(virtual, fan, given.filters)
