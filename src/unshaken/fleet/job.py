"""One log's check, as a worker does it: paths and plain options in, plain data out."""

import json
import logging
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from unshaken.core.errors import UnshakenError, UnshakenWarning, describe_failure
from unshaken.core.version import __version__
from unshaken.fleet.digests import digest
from unshaken.fleet.recipe import Recipe
from unshaken.fleet.records import Record
from unshaken.report.check.summary import Summary
from unshaken.report.fleet.entries import Entry
from unshaken.workflows.check import check, load_models
from unshaken.workflows.trends.sketch import Sketch

# Warnings are caught for a whole process, so its threads take one log at a time.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Job:
    """`source` is the log as the user named it, and `folder` where that name starts from.

    `files` has the digests of the recipe's files. A worker elsewhere also gets the log's digest,
    and so finds out if it sees another file or is another `version`.
    """

    source: str
    folder: Path
    recipe: Recipe
    files: Mapping[str, str | None]
    wants_page: bool
    log_digest: str | None = None
    version: str = __version__

    @property
    def path(self) -> Path:
        return self.folder / self.source if self.log_digest else Path(self.source)


@dataclass
class Outcome:
    """A record and its page, or else an `error`. `notes` are about the machine, not the log."""

    record: Record | None = None
    page: str | None = None
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def run(job: Job) -> Outcome:
    outcome = Outcome()
    with _one_at_a_time, _overhearing(outcome.notes) as raised:
        try:
            if job.log_digest:
                _require_same(job)
            outcome.record, outcome.page = _check(job)
        except Exception as failure:
            message = _as_named(describe_failure(failure), job)
            outcome.error = message if job.path.name in message else f"{job.source}: {message}"
    outcome.warnings = list(dict.fromkeys(_as_named(str(w.message), job) for w in raised))
    return outcome


def _as_named(text: str, job: Job) -> str:
    return text.replace(str(job.path), job.source)


def _check(job: Job) -> tuple[Record, str | None]:
    from unshaken.formats import read
    from unshaken.report.check.recording_page import recording_page

    recipe, reading = job.recipe, dict(job.recipe.reading)
    if job.log_digest:
        reading["dbc"] = [job.folder / dbc for dbc in reading.get("dbc", ())]
    recording = read(job.path, **reading)
    if job.log_digest:
        told = tuple(_as_named(text, job) for text in recording.warnings)
        recording = replace(recording, source=job.source, warnings=told)
    models = (model and job.folder / model for model in (recipe.model, recipe.shock_model))
    model, shock_model = _models(*models, tuple(job.files.items()))
    result = check(
        recording,
        model,
        settings=recipe.settings,
        shock_model=shock_model,
        axis=recipe.axis,
        positions=recipe.positions,
    )
    summary, sketch = Summary.of(result), Sketch.of(result, has_model=model is not None)
    head = {"entry": list(Entry.of(job.source, summary)), "rides": summary.rides}
    record = Record(head, json.dumps(summary.document), json.dumps(sketch.document()))
    return record, recording_page(result, summary) if job.wants_page else None


@lru_cache(maxsize=2)
def _models(
    model: Path | None, shock_model: Path | None, files: tuple[tuple[str, str | None], ...]
) -> tuple[Any, Any]:
    for path, expected in files:
        if digest(Path(path)) != expected:
            raise UnshakenError(f"{path} has changed, or is another file on the worker")
    return load_models(model, shock_model)


def _require_same(job: Job) -> None:
    """Also a worker that joins late, or a difference deep in a file, is found out."""
    if job.version != __version__:
        raise UnshakenError(f"the worker has unshaken {__version__}, not {job.version}")
    if (found := digest(job.path)) != job.log_digest:
        problem = "has changed, or is another file" if found else "cannot be read"
        raise UnshakenError(f"{job.path} {problem} on the worker")


@contextmanager
def _overhearing(notes: list[str]) -> Iterator[list[warnings.WarningMessage]]:
    logger, handler = logging.getLogger("unshaken"), BufferingHandler(capacity=100)
    level = logger.level
    if not logger.handlers:  # else this is the command's own process, which shows them itself
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
    try:
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always", UnshakenWarning)
            yield raised
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        notes += [entry.getMessage() for entry in handler.buffer]
