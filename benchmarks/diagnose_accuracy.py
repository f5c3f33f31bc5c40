"""Diagnosis from one example on real machines, beside the paper's network and MiniRocket.

    python -m benchmarks.diagnose_accuracy --data DATA [--peer PYTHON] [--filters 16] [TABLE...]

DATA/diagnose holds cwru, bldc and uav. PYTHON is an interpreter that has aeon. Each run that has
every condition teaches one 4 s take of each, and one-second clips of the other runs are tested.
"""

import argparse
import math
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from benchmarks.timing import print_table
from tests.phone import scene
from unshaken.diagnose import Capture, Diagnosis, Example, evaluate, fit, read_examples
from unshaken.diagnose.evaluation import split_by_run
from unshaken.imaging.images import read_image
from unshaken.imaging.markers import find_markers
from unshaken.phone.floor import Floor
from unshaken.phone.locating import locate

Machines = dict[str, list[Example]]
Fold = tuple[list[Example], list[Example]]

MINIROCKET = """
import sys, numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
folds = np.load(sys.argv[1])
for fold in range(len(folds) // 3):
    taught, labels, tested = (folds[f"arr_{3 * fold + part}"] for part in range(3))
    print(*MiniRocketClassifier(random_state=0).fit(taught, labels).predict(tested))
"""


def read_machines(data: Path) -> Machines:
    # The healthy bearing was recorded at one load only, so no other run could test it.
    bearings = [e for e in read_examples(data / "diagnose/cwru") if e.condition != "healthy"]
    return {
        "bearing, drive end": [e for e in bearings if e.position == "drive_end"],
        "bearing, base": [e for e in bearings if e.position == "base"],
        "motor": read_examples(data / "diagnose/bldc"),
        "drone": read_examples(data / "diagnose/uav"),
    }


def clips(examples: list[Example]) -> list[Example]:
    return [replace(example, take=clip) for example in examples for clip in example.take.clips(1)]


def folds(examples: list[Example]) -> list[Fold]:
    return [(taught, clips(tested)) for _, taught, tested in split_by_run(examples)]


def diagnoses(
    taught: list[Example], tested: list[Example], learn: Callable = fit
) -> list[Diagnosis]:
    model = learn(taught)
    return [model.predict(Capture("", [(clip.position, clip.take)])) for clip in tested]


def minirocket(python: str, chosen: list[Fold]) -> float:
    names, arrays, truths = sorted({example.condition for example in chosen[0][0]}), [], []
    for taught, tested in chosen:
        sets = clips(taught), tested
        signals = [np.array([e.take.values / e.take.values.std() for e in each]) for each in sets]
        labels = [[names.index(e.condition) for e in each] for each in sets]
        arrays += [signals[0], labels[0], signals[1]]
        truths.append(labels[1])
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "folds.npz"), *arrays)
        lines = subprocess.check_output([python, "-c", MINIROCKET, path], text=True).splitlines()
    said = ([int(word) for word in line.split()] for line in lines)
    return 100 * np.mean([balanced_accuracy_score(*two) for two in zip(truths, said, strict=True)])


def mean_accuracy(chosen: list[Fold], learn: Callable = fit) -> float:
    scores = []
    for taught, tested in chosen:
        said = [found.nearest for found in diagnoses(taught, tested, learn)]
        scores.append(balanced_accuracy_score([clip.condition for clip in tested], said))
    return 100 * np.mean(scores)


def accuracy(machines: Machines, options: argparse.Namespace) -> None:
    from unshaken.diagnose.paper import system

    def paper(taught: list[Example]) -> object:
        return system.fit(clips(taught), filters=options.filters)

    def row(name: str) -> tuple[object, ...]:
        chosen = folds(machines[name])
        peer = minirocket(options.peer, chosen) if options.peer else "not run"
        return name, mean_accuracy(chosen), mean_accuracy(chosen, paper), peer

    header = ("balanced accuracy, %", "default", "paper's network", "MiniRocket")
    print_table(header, map(row, machines))


def unknown(machines: Machines, options: argparse.Namespace) -> None:
    """Each condition is left out in turn."""
    rows = []
    for name, examples in machines.items():
        known, refused, areas = [], [], []
        for taught, tested in folds(examples):
            known += zip(diagnoses(taught, tested), tested, strict=True)
            for left_out in taught:
                found = diagnoses([e for e in taught if e is not left_out], tested)
                novelty = np.array([one.novelty for one in found])
                new = np.array([clip.condition == left_out.condition for clip in tested])
                refused.append((novelty[new] > 1).mean())
                areas.append(roc_auc_score(new, novelty))
        answered = [(one, one.condition == clip.condition) for one, clip in known if one.condition]
        sure = [right for one, right in answered if one.confidence >= 0.9]
        more = evaluate(examples, teach="others", clip_s=1).accuracy
        shares = len(answered) / len(known), np.mean(sure), np.mean(refused), more
        rows.append((name, *(100 * share for share in shares), np.mean(areas)))
    header = "known, answered", "right when 90% sure", "untaught, called unknown"
    print_table(("%", *header, "accuracy, all other runs taught", "untaught, AUROC"), rows)


def healthy_only(machines: Machines, options: argparse.Namespace) -> None:
    def measured(teach: str, *units: list[Example]) -> tuple[float, ...]:
        outcomes = [outcome for examples in units for outcome in novelties(examples, teach)]
        faulty, novelty = map(np.array, zip(*outcomes, strict=True))
        shares = (novelty[~faulty] <= 1).mean(), (novelty[faulty] > 1).mean()
        return 100 * shares[0], 100 * shares[1], roc_auc_score(faulty, novelty)

    def novelties(examples: list[Example], teach: str) -> list[tuple[bool, float]]:
        healthy = [example for example in examples if example.condition == "healthy"]
        outcomes = []
        for _, taught, tested in split_by_run(healthy, teach):
            runs = {example.run for example in tested}
            tested = clips([example for example in examples if example.run in runs])
            found = diagnoses(taught, tested)
            outcomes += [
                (c.condition != "healthy", d.novelty) for c, d in zip(tested, found, strict=True)
            ]
        return outcomes

    drone, motors = machines["drone"], machines["motor"]
    # A take is named for its motor. These two were recorded both healthy and faulty.
    each = [[e for e in motors if Path(e.take.source).stem == name] for name in ("M1", "M2")]
    print_table(
        ("only healthy taught", "healthy: as before, %", "faulty: changed, %", "AUROC"),
        [
            ("drone, one take", *measured("one", drone)),
            ("drone, all other runs", *measured("others", drone)),
            ("one motor, one take", *measured("one", *each)),
            ("all motors, one take", *measured("one", motors)),
            ("all motors, all other runs", *measured("others", motors)),
        ],
    )


def pose(machines: Machines, options: argparse.Namespace) -> None:
    """From rendered frames, 1 m from a sheet and up to 35 degrees to its side."""
    errors_cm, floor = [], Floor()
    for seed, (around, up) in enumerate(np.random.default_rng(0).uniform(-0.6, 0.6, (40, 2))):
        direction = np.array([np.sin(around), -np.cos(around), up / 2])
        at = (0, -0.5, 1.2) + direction / np.linalg.norm(direction)
        frame = read_image(scene.jpeg(scene.render(floor, at, seed=seed)), name="a frame")
        errors_cm.append(
            100 * math.dist(locate(find_markers(frame), scene.SIZE, floor).position, at)
        )
    print_table(("pose error, cm: median", "worst"), [(np.median(errors_cm), max(errors_cm))])


if __name__ == "__main__":
    tables = {table.__name__: table for table in (accuracy, unknown, healthy_only, pose)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--filters", type=int, default=16, help="the paper's network has 64")
    parser.add_argument("tables", nargs="*", default=list(tables))
    given = parser.parse_args()
    all_machines = read_machines(given.data)
    for table in given.tables:
        tables[table](all_machines, given)
