"""Feeding a watch without waiting, and running one beside a test."""

import json
import queue
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from tests.live.broker import PATIENCE_S
from unshaken.core.plain import plain
from unshaken.live import Reading
from unshaken.live.intake.inbox import Message
from unshaken.live.intake.reading import Intake
from unshaken.live.tally import Tally

WALL_S = 1_800_000_000.0


class Stream:
    """An intake on a made-up wall clock. `stream["a"]` ends it and gives that channel's values."""

    def __init__(self, shared="", **reading):
        self.tally, self.wall_s, self._ended = Tally(), WALL_S, False
        self.intake = Intake(Reading(**reading), self.tally, shared=shared)
        self._parts, self.signals, self.clocks, self.radio = defaultdict(list), {}, {}, []

    def send(self, *payloads, topic="", every_s=0.1, together=False, retained=False):
        messages = []
        for payload in payloads:
            self.wall_s += every_s
            text = payload if isinstance(payload, str | bytes) else json.dumps(payload)
            raw = text.encode() if isinstance(text, str) else text
            messages.append(Message(raw, topic, self.wall_s, retained))
            if not together:
                self._take([messages.pop()])
        self._take(messages)
        return self

    def end(self):
        if not self._ended:
            self._ended = True
            self._take([])
        return self

    @property
    def troubles(self):
        return {what: self.end().tally.counts[what] for what in self.end().tally.troubles}

    @property
    def names(self):
        return sorted(self.end().signals)

    def times(self, name):
        return np.concatenate([times for times, _ in self.end()._parts[name]])

    def __getitem__(self, name):
        return np.concatenate([values for _, values in self.end()._parts[name]]).tolist()

    def _take(self, messages):
        tables, radio = self.intake.take(messages, self.wall_s, ended=self._ended)
        self.radio += [] if radio is None else radio.rows()
        for table in tables:
            for signal, values in zip(table.signals, table.values.T, strict=True):
                self.signals[signal.name], self.clocks[signal.name] = signal, table.clock
                self._parts[signal.name].append((table.times_s, values))


@contextmanager
def running(watcher, source, **options):
    """Run a watcher in a thread. Yields the future of its summary, and stops it afterwards."""
    with ThreadPoolExecutor(1) as pool:
        summary = pool.submit(watcher.run, source, **options)
        try:
            yield summary
        finally:
            watcher.stop()
        summary.result(PATIENCE_S)


class Pipe(queue.Queue):
    """Lines that a test hands over as it goes. None ends them."""

    def send(self, lines):
        for line in lines:
            self.put(line)

    def __iter__(self):
        return iter(self.get, None)


def assert_same_findings(found, expected):
    """Findings or their JSON. Sums may round differently in chunks, and nothing else may differ."""

    def ordered(findings):
        return sorted(plain(list(findings)), key=lambda row: (row["start_s"], row["channel"]))

    assert len(found) == len(expected), (found, expected)
    for one, other in zip(ordered(found), ordered(expected), strict=True):
        for key in other.keys() - {"start_clock", "end_clock"}:
            is_number = isinstance(other[key], float)
            assert one[key] == (pytest.approx(other[key], 1e-4) if is_number else other[key]), key
