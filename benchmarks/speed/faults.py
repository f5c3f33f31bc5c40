"""Finding, repairing and planting sensor faults, beside the paper's cascade on scikit-learn."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.svm import SVC

import unshaken
from benchmarks.faults_data import Drives, obd_files, race_car
from benchmarks.speed.bench import Bench, Size, duration, sizes
from benchmarks.speed.clock import call_seconds
from unshaken import Recording, TimeBase, faults, formats
from unshaken.faults import paper
from unshaken.faults.paper.cascade import combined
from unshaken.models.svm import Svm

PEERS = ("scikit-learn",)
PEER = "cascade on scikit-learn"


def on_scikit_learn(svm: Svm) -> Callable[[np.ndarray], np.ndarray]:
    """The same untuned SVM as an `SVC`, which its support vectors alone determine."""
    earlier, later = np.triu_indices(len(svm.classes), 1)
    pair = np.abs(svm.weights).argmax(axis=1)
    owner = np.where(svm.weights[np.arange(len(pair)), pair] > 0, later[pair], earlier[pair])
    svc = SVC(gamma=1.0).fit(svm.support, svm.classes[owner])
    return lambda rows: svc.predict((rows - svm.mean) / svm.scale) if len(rows) else np.empty(0)


def cascade_on_scikit_learn(model: paper.PaperModel) -> Callable[[Recording], object]:
    """Its least work: no health scores, and isolation only where detection asks for it."""
    detect = on_scikit_learn(model.cascade.detection)
    isolate = [on_scikit_learn(svm) for svm in model.cascade.isolation]
    identify = on_scikit_learn(model.cascade.identification)

    def judge(log: Recording) -> object:
        table = model.windows(log)[1]
        table = table[:, np.isfinite(table).all(axis=(0, 2))]
        suspects = table[:, detect(combined(table)) == 1]
        return [identify(rows[svc(rows) == 1]) for svc, rows in zip(isolate, suspects, strict=True)]

    return judge


def hours(log: Recording) -> float:
    return len(log.channels[0]) / log.channels[0].rate_hz / 3600


def repeated(log: Recording, seconds: int) -> Recording:
    """The log over and over, until it lasts so long."""
    rate_hz = round(log.channels[0].rate_hz)
    time = TimeBase.uniform(seconds * rate_hz, rate_hz=rate_hz)
    return log.with_channels(
        replace(c, values=np.resize(c.values, time.count), time=time) for c in log
    )


def fit_obd(bench: Bench) -> tuple[Drives, faults.Model]:
    """Through the command, on one hour and on ten. The drives that are left are for testing."""
    files = obd_files(bench.data)
    logs, out = [unshaken.read(file) for file in files], bench.scratch / "obd.model"
    elapsed = np.cumsum([hours(log) for log in logs])
    for wanted in (1, 10):
        count = int(np.searchsorted(elapsed, wanted)) + 1
        size = Size(wanted, f"OBD, {elapsed[count - 1]:.1f} h", tenfold=wanted == 10)
        bench.time("faults fit", size, command=["faults", "fit", *files[:count], "--out", out])
    return Drives(logs[:count], logs[count:]), faults.load(out)


def rates(drives: Drives, model: faults.Model, cascade: paper.PaperModel) -> list[float]:
    """Millions of samples a second on logs with faults, and the default's lead over the peer."""
    broken = [faults.inject(log).recording for log in drives.test]
    millions = sum(len(channel) for log in broken for channel in log) / 1e6

    def rate(detect: Callable[[Recording], object]) -> float:
        return millions / call_seconds(lambda: list(map(detect, broken)), warm_up=True)

    ours, theirs = rate(partial(faults.detect, model=model)), rate(cascade_on_scikit_learn(cascade))
    return [ours, rate(faults.detect), rate(cascade.detect), theirs, ours / theirs]


def time_commands(bench: Bench, lap: Recording, model: faults.Model, peer: Callable) -> None:
    model.save(bench.scratch / "race.model")
    given, out = ["--model", "race.model"], ["--out", "out.csv"]
    for size in sizes(60, 360, duration):
        healthy = repeated(lap, size.amount)
        broken = faults.inject(healthy).recording
        formats.write(healthy, bench.scratch / "healthy.csv")
        formats.write(broken, bench.scratch / "broken.csv")
        for name, python, words in (
            ("detect", partial(faults.detect, broken, model), ["broken.csv", *given]),
            ("repair", partial(faults.repair, broken, model), ["broken.csv", *given, *out]),
            ("inject", partial(faults.inject, healthy), ["healthy.csv", *out]),
            ("evaluate", partial(faults.evaluate, [healthy], model), ["healthy.csv", *given]),
        ):
            peers = {PEER: partial(peer, broken)} if name == "detect" else None
            command = ["faults", name, *words]
            bench.time(f"faults {name}", size, python=python, command=command, peers=peers)


def measure(bench: Bench) -> None:
    obd, obd_model = fit_obd(bench)
    race, fitted = race_car(bench.data), []
    bench.time(
        "faults fit", "race car, 6 min", python=lambda: fitted.append(faults.fit(race.healthy))
    )
    obd_cascade, race_cascade = paper.fit(obd.healthy), paper.fit(race.healthy)
    time_commands(bench, race.test[0], fitted[-1], cascade_on_scikit_learn(race_cascade))
    bench.say("""The OBD logs are a Seat Leon's as written: ten channels, each poll held for ten
        rows. The other rows use a race car's five sensors at 100 Hz and a model of its first six
        minutes; the rest of that run is repeated to each length. Python starts from a recording
        in memory, and the commands from CSV. The peer is the paper's cascade with its least work:
        no health scores, and one row of each OBD poll. The target is twice its rate.""")
    bench.say("Detection in millions of samples a second, on held-out drives with planted faults:")
    bench.table(
        ("logs", "default", "no model", "`--method paper`", PEER, "default / that"),
        [
            ["raw OBD", *rates(obd, obd_model, obd_cascade)],
            ["race car", *rates(race, fitted[-1], race_cascade)],
        ],
    )
