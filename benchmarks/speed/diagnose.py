"""The diagnose commands on a drone's flights, mel features beside librosa, and the phone app."""

import shutil
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

from benchmarks.speed.bench import UNSHAKEN, Bench, duration, sizes
from benchmarks.speed.clock import MOST_RUNS, call_seconds
from tests.conftest import CHROMIUM_FLAGS
from tests.diagnose import fans
from tests.phone import scene
from tests.phone.handset import FLOOR, SPOT, Phone
from tests.web.client import ask
from unshaken import diagnose
from unshaken.diagnose.fan import CONDITIONS
from unshaken.dsp.mel import mel_spectrogram
from unshaken.phone import phone_server
from unshaken.phone.machine import Machine
from unshaken.phone.uploads import Upload
from unshaken.web import LocalServer

PEERS = ("librosa",)
RATE_HZ, WATCHED_S = 48_000, 3
# From the choice of a file until the verdict is in the page, by the page's own clock.
_STOPWATCH = """
addEventListener("change", () => { window.chosen = performance.now(); window.waited = 0; }, true);
new MutationObserver(() => {
  if (document.querySelector(".verdict")) window.waited ||= performance.now() - window.chosen;
}).observe(document, { childList: true, subtree: true });
"""


def mel(bench: Bench) -> None:
    from librosa.feature import melspectrogram

    for size in sizes(1, 60, duration):
        values = np.random.default_rng(0).standard_normal(RATE_HZ * size.amount, np.float32)
        ours = partial(mel_spectrogram, values, rate_hz=RATE_HZ)
        theirs = partial(melspectrogram, y=values, sr=RATE_HZ, htk=True, norm=None, center=False)
        assert np.allclose(ours(), theirs(), rtol=1e-3)
        bench.time("mel spectrogram", size, python=ours, peers={"librosa": theirs})


def laid_out(bench: Bench, takes: int, runs: int = 1) -> Path:
    """So many of the flights, shared among runs and conditions. They repeat where they run out."""
    root, flights = bench.scratch / f"{takes} in {runs}", bench.data / "diagnose" / "uav"
    for run in sorted(flights.iterdir())[:runs]:
        for condition in (conditions := sorted(run.iterdir())):
            folder = root / run.name / condition.name / "microphone"
            folder.mkdir(parents=True)
            own = cycle(sorted(condition.glob("*/*.wav")))
            for number, take in enumerate(islice(own, takes // runs // len(conditions))):
                shutil.copyfile(take, folder / f"{number}.wav")
    return root if runs > 1 else next(root.iterdir())


def on_folder(call: Callable[..., object], folder: Path) -> None:
    call(diagnose.read_examples(folder))


def predict(model: diagnose.Diagnoser, captures: list[Path]) -> None:
    for capture in captures:
        model.predict(diagnose.read_capture(capture))


def commands(bench: Bench) -> None:
    model = diagnose.fit(diagnose.read_examples(laid_out(bench, 8)))
    model.save(bench.scratch / "drone.model")
    for size in sizes(4, 40, "{} takes".format):
        folder = laid_out(bench, size.amount)
        for name, options in (("fit", ["--out", "fit.model"]), ("plan", [])):
            call = partial(on_folder, getattr(diagnose, name), folder)
            bench.time(name, size, python=call, command=["diagnose", name, folder, *options])
        captures = sorted(folder.glob("*/*/*.wav"))
        bench.time(
            "predict",
            size,
            python=partial(predict, model, captures),
            command=["diagnose", "predict", "drone.model", *captures],
        )
    for size in sizes(8, 32, "{} takes".format):
        folder = laid_out(bench, size.amount, runs=2)
        call = partial(on_folder, diagnose.evaluate, folder)
        bench.time("evaluate", size, python=call, command=["diagnose", "evaluate", folder])
    bench.time("markers", "4 sheets", command=["diagnose", "markers"])
    demo_s = bench.run([*UNSHAKEN, "diagnose", "demo"], once=True).seconds
    paper = "diagnose", "plan", "fan-demo/runs/1", "--method", "paper"
    paper_s = bench.run([*UNSHAKEN, *paper], once=True).seconds
    bench.say(f"""A take is 4 s of a drone at 16 kHz, and times include reading it. The spectrogram
        is of noise at 48 kHz. `demo` takes {demo_s:.1f} s, and the paper's `plan` on its fan
        {paper_s:.1f} s.""")


def over_http(server: LocalServer, sound: bytes) -> tuple[float, float]:
    """Seconds for a diagnosis, and poses a second."""

    def post(path: str, body: object) -> dict:
        answer = ask(server, "POST", f"/api/machines/Fan/{path}", body)
        assert answer.status == 200, answer.body
        return answer.json

    def visit() -> None:
        name = post("visits", {})["visit"]
        post(f"visits/{name}/takes?position=front&name=a.wav", sound)
        post(f"visits/{name}/diagnosis", {})

    locate = partial(post, "locate?target=front", scene.jpeg(scene.render(FLOOR, (1.5, 0.1, 1.3))))
    return call_seconds(visit, warm_up=True), 1 / call_seconds(locate, warm_up=True)


def in_a_browser(server: LocalServer, sound: bytes, folder: Path) -> tuple[float, float]:
    with sync_playwright() as playwright:

        def launch(*flags: str) -> Browser:
            program = shutil.which("chromium")
            return playwright.chromium.launch(
                executable_path=program, args=[*CHROMIUM_FLAGS, *flags]
            )

        phone, waits_ms, poses = Phone(launch, server.url, folder), [], []
        page = phone.page
        page.evaluate(_STOPWATCH)
        phone.tap("Fan")
        for _ in range(MOST_RUNS):
            phone.tap("Diagnose")
            phone.upload(sound)
            waits_ms.append(page.wait_for_function("() => window.waited").json_value())
            phone.tap("Done")
        phone.stand((1.5, 0.1, 1.3))
        phone.tap("Diagnose")
        phone.sees("then walk")
        page.on("response", lambda answer: poses.append(time.perf_counter()))
        page.wait_for_timeout(1000 * WATCHED_S)
        return min(waits_ms) / 1000, (len(poses) - 1) / (poses[-1] - poses[0])


def app(bench: Bench) -> None:
    sounds = {name: fans.wav(fans.sound(name, seconds=5, rate_hz=RATE_HZ)) for name in CONDITIONS}
    machine = Machine.create(bench.scratch / "machines" / "Fan", FLOOR)
    machine.change_floor({"spots": {"front": SPOT}})
    for name, sound in sounds.items():
        machine.teach(name, [("front", Upload.received(sound, "a.wav", {}))])
    with phone_server(machine.folder.parent) as server:
        rows = [
            ("the server alone", *over_http(server, sounds["holes.two"])),
            ("the page in Chromium", *in_a_browser(server, sounds["holes.two"], bench.scratch)),
        ]
    bench.say("""The phone app runs over loopback, so a phone and its network are left out. It gets
        5 s of sound at 48 kHz, and frames of 720 x 960 for which it finds a pose and a route. The
        page asks for at most 25 poses a second.""")
    bench.table(("phone app", "upload to diagnosis (s)", "poses a second"), rows)


def measure(bench: Bench) -> None:
    commands(bench)
    mel(bench)
    app(bench)
