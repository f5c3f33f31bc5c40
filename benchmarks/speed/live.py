"""`watch` through a pipe and through Mosquitto: its rate, its time per batch, and its memory."""

import json
import math
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from benchmarks.speed.bench import UNSHAKEN, Bench
from benchmarks.speed.check import CHANNELS, RATE_HZ, drive
from tests.live.broker import Mosquitto, wait_for
from unshaken import Recording, TimeBase, Watch, faults, live
from unshaken.faults.default.learning import learn_from_itself
from unshaken.live.intake.inbox import Message
from unshaken.live.mqtt.connection import Connection
from unshaken.live.mqtt.topics import READINGS

PEERS = ("paho-mqtt",)
VALUES_A_SECOND, MESSAGES_A_SECOND, PACED_S = 100_000, 5_000, 3
DAY_HZ, HOURS_SHOWN = 2, (1, 6, 12, 18, 24)
BATCH_VALUES, TIMED_BATCHES = 10_000, 100
# Else a full pipe would bring many minutes within the lateness, to be judged in one cheap go.
_AT_ONCE = ("--lateness", 0)
# A watch has caught up once it takes less than this share of a core for this long.
_IDLE_SHARE, _IDLE_S = 0.1, 0.6


def rounded(recording: Recording) -> Recording:
    """With four decimals, as a logger sends them."""
    return recording.with_channels(replace(c, values=c.values.round(4)) for c in recording)


def batches(recording: Recording) -> list[bytes]:
    return list(live.replay(recording, speed=math.inf))


def singles(recording: Recording, count: int) -> Iterator[tuple[str, float, float]]:
    for row in range(count // len(recording)):
        yield from ((c.name, row / RATE_HZ, float(c.values[row])) for c in recording)


@contextmanager
def watching(bench: Bench, *words: object) -> Iterator[psutil.Popen]:
    """The command with its page and its findings file, once it is ready."""
    log = bench.scratch / "said"
    with log.open("w") as said:
        command = [*UNSHAKEN, "watch", "--json", "--port", "0", *map(str, words)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": said}
        with psutil.Popen(command, cwd=bench.scratch, **pipes) as process:
            wait_for(
                lambda: ("Connected" if "--broker" in words else "Watching") in log.read_text()
            )
            yield process


def cpu_s(process: psutil.Popen) -> float:
    return sum(process.cpu_times()[:2])


def let_catch_up(process: psutil.Popen) -> None:
    while process.cpu_percent(_IDLE_S) > 100 * _IDLE_SHARE:
        pass


def piped_rate(bench: Bench, lines: list[bytes], *words: object) -> int:
    """Values a second, from the first line to the summary."""
    with watching(bench, *_AT_ONCE, *words) as process:
        start = time.perf_counter()
        summary = json.loads(process.communicate(b"\n".join(lines))[0])
        return round(summary["counts"]["values"] / (time.perf_counter() - start), -3)


def paced(
    bench: Bench, messages: Sequence[tuple[str, bytes]], per_s: float, model: Path
) -> tuple[str, str]:
    """How many values a second were taken at this pace, and the share of a core that it took."""
    with Mosquitto(bench.scratch) as broker:
        access = "--broker", broker.address
        with (
            watching(bench, "--model", model, *access) as process,
            closing(Connection(live.Broker(broker.address))) as sender,
        ):
            wait_for(lambda: sender.is_up)
            before_s, start = cpu_s(process), time.perf_counter()
            for number, (topic, payload) in enumerate(messages):
                time.sleep(max(start + number / per_s - time.perf_counter(), 0))
                while not sender.send(topic, payload):
                    time.sleep(0.001)
            wait_for(lambda: not sender.unacknowledged)
            sent_s = time.perf_counter() - start
            let_catch_up(process)
            busy = (cpu_s(process) - before_s) / sent_s
            process.terminate()
            counts = json.loads(process.communicate()[0])["counts"]
    return (
        f"{round(counts['values'] / sent_s, -2):,.0f}",
        f"{counts['messages']:,} of {len(messages):,} messages came, on {busy:.0%} of a core",
    )


def spread_ms(taken_s: Sequence[float]) -> list[float]:
    """The mean, the median, the 99th percentile and the longest."""
    taken_ms = 1000 * np.array(taken_s)
    return [taken_ms.mean(), *np.percentile(taken_ms, [50, 99, 100])]


def receiving_ms(lines: list[bytes], model: Path | None) -> list[float]:
    """How long each batch holds up the stream, while the detectors work beside it."""
    watcher, taken_s = live.Watcher(model), []
    with watcher.page():
        began = time.perf_counter()
        for number, line in enumerate(lines[:TIMED_BATCHES]):
            now_s = number * BATCH_VALUES / VALUES_A_SECOND
            time.sleep(max(began + now_s - time.perf_counter(), 0))
            start = time.perf_counter()
            watcher.take([Message(line, "", now_s)], now_s)
            taken_s.append(time.perf_counter() - start)
        watcher.take([], now_s, ended=True)
    return spread_ms(taken_s)


def judging_ms(recording: Recording, model: Path | None) -> list[float]:
    """How long the detectors work on each batch."""
    watch, taken_s, step_s = Watch(model), [], BATCH_VALUES / (CHANNELS * RATE_HZ)
    for start_s in np.arange(0, recording.duration_s, step_s):
        chunk = recording.crop(start_s, start_s + step_s - 0.5 / RATE_HZ)
        start = time.perf_counter()
        watch.update(chunk)
        taken_s.append(time.perf_counter() - start)
    return spread_ms(taken_s)


def day_mb(bench: Bench, with_model: bool) -> list[int]:
    """The command's resident memory after each of `HOURS_SHOWN`."""
    hour, sizes = rounded(faults.simulate_drive(3600, rate_hz=DAY_HZ, seed=5)), []
    if with_model:
        learn_from_itself(hour).save(bench.scratch / "day.model")
    with watching(bench, *_AT_ONCE, *["--model", "day.model"] * with_model) as process:
        for number in range(HOURS_SHOWN[-1]):
            base = TimeBase.uniform(3600 * DAY_HZ, rate_hz=DAY_HZ, start_s=3600 * number)
            later = hour.with_channels(replace(channel, time=base) for channel in hour)
            process.stdin.write(b"\n".join([*batches(later), b""]))
            if number + 1 in HOURS_SHOWN:
                process.stdin.flush()
                let_catch_up(process)
                sizes.append(round(process.memory_info().rss / 1e6))
        process.communicate()
    return sizes


def measure(bench: Bench) -> None:
    model, recording = bench.scratch / "car.model", rounded(drive(1200, seed=3))
    faults.fit([drive(600)]).save(model)
    lines, taught = batches(recording), ("--model", model)
    live.Watcher().run(lines[:40])
    one_by_one = [
        json.dumps({"time_s": time_s, "sensor": name, "value": value}).encode()
        for name, time_s, value in singles(recording, 80_000)
    ]
    batches_a_second = VALUES_A_SECOND / BATCH_VALUES
    batched = [(READINGS, line) for line in lines[: round(PACED_S * batches_a_second)]]
    per_topic = [
        (f"{READINGS}/{name}", b"%r" % value)
        for name, _, value in singles(recording, MESSAGES_A_SECOND * PACED_S)
    ]
    flat_out = "as fast as it takes them"
    rows = [
        ("batches, pipe", f"{piped_rate(bench, lines, *taught):,.0f}", flat_out),
        ("the same, no model", f"{piped_rate(bench, lines):,.0f}", flat_out),
        (
            "the same, `--record`",
            f"{piped_rate(bench, lines, *taught, '--record', 'log.csv'):,.0f}",
            flat_out,
        ),
        ("one value a line, pipe", f"{piped_rate(bench, one_by_one, *taught):,.0f}", flat_out),
        ("batches, MQTT", *paced(bench, batched, batches_a_second, model)),
        ("one value a topic, MQTT", *paced(bench, per_topic, MESSAGES_A_SECOND, model)),
    ]
    bench.say(f"""The stream is a simulated drive of {CHANNELS} channels at {RATE_HZ} Hz, sent
        faster than it was driven, in batches of 10,000 values. The command has a model unless
        said, serves its page and writes its findings; its start is not counted. Over MQTT, a
        Mosquitto on loopback is sent {VALUES_A_SECOND:,} values or {MESSAGES_A_SECOND:,} messages
        a second for {PACED_S} s. No other tool does this job.""")
    bench.table(("input", "values a second", "note"), rows)
    parsing_s = [time.perf_counter() for _ in map(json.loads, lines)]
    bench.say(f"""A batch is received on one thread, which reads it, feeds the page and tells the
        news. That is timed for {TIMED_BATCHES} batches at {VALUES_A_SECOND:,} values a second. It
        is judged on another, by `unshaken.Watch`, which is timed alone on all {len(lines)}.""")
    bench.table(
        ("a batch (ms)", "mean", "median", "99%", "longest"),
        [
            ("receiving, with a model", *receiving_ms(lines, model)),
            ("receiving, without", *receiving_ms(lines, None)),
            ("judging, with a model", *judging_ms(recording, model)),
            ("judging, without, lessons included", *judging_ms(recording, None)),
            ("only `json.loads`", *spread_ms(np.diff(parsing_s).tolist())),
        ],
    )
    bench.table(
        (f"memory (MB) in a day of a drive at {DAY_HZ} Hz", *(f"{h} h" for h in HOURS_SHOWN)),
        [("with a model", *day_mb(bench, True)), ("without", *day_mb(bench, False))],
    )
