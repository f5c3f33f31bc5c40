"""Bringing the record of every log up to date."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from unshaken.core.progress import Progress
from unshaken.core.threads import thread_count
from unshaken.fleet.digests import digest, size, stamp
from unshaken.fleet.job import Job, Outcome, run
from unshaken.fleet.recipe import Recipe
from unshaken.fleet.records import Record, Records
from unshaken.fleet.scheduling import Workers, run_all
from unshaken.report.fleet.entries import Entry

# So few and small logs are done before a process has started, and cannot exhaust the memory.
_MOST_LOGS_HERE, _MOST_BYTES_HERE = 4, 2**23
# Before the work, every remote worker looks at up to this many logs.
_MOST_COMPARED = 1000
_KILLS = "its worker died, also with nothing else running; it may need more memory than there is"


@dataclass(frozen=True)
class Plan:
    """A recipe, with the digests of its `files` and its `key`, which are taken once."""

    recipe: Recipe
    files: Mapping[str, str | None]
    key: str

    @classmethod
    def of(cls, recipe: Recipe) -> "Plan":
        files = recipe.digests()
        return cls(recipe, files, recipe.key(files))


@dataclass
class Work:
    """Each log ends up in `entries` or in `errors`."""

    records: Records
    wants_pages: bool
    entries: dict[str, Entry] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    warnings: dict[str, list[str]] = field(default_factory=dict)
    _seen: dict[str, dict[str, object]] = field(default_factory=dict)

    def reuse(self, source: str, plan: Plan) -> bool:
        """Take an earlier run's result, if nothing that decides it has changed."""
        record, now = self.records.earlier(source), _stamp(source)
        if not (record and now and record.head["key"] == plan.key):
            return False
        if record.head["stamp"] != now:  # copied or touched, which need not change it
            if record.head["digest"] != digest(Path(source)):
                return False
            record.head["stamp"] = now
            self.records.keep(source, record)
        self._note(source, record)
        return True

    def check(
        self, todo: Mapping[str, Plan], jobs: int | None, scheduler: str | None, progress: Progress
    ) -> None:
        # A pipe can only be read here, and a missing file needs no worker.
        files = [source for source in todo if _stamp(source)]
        chosen = _workers(files, todo, jobs, scheduler)
        sent = set(files if chosen else ())
        here = (self._job(source, todo[source]) for source in todo if source not in sent)
        outcomes: Iterator[tuple[Job, Outcome | None]] = ((job, run(job)) for job in here)
        notes: set[str] = set()
        with ExitStack() as stack:
            progress("Starting", 0)
            if chosen:
                there = (self._job(source, todo[source], bool(scheduler)) for source in files)
                outcomes = chain(run_all(run, there, stack.enter_context(chosen)), outcomes)
            for done, (job, outcome) in enumerate(outcomes, 1):
                progress(f"{done:,} of {len(todo):,} logs", done / len(todo))
                outcome = outcome or Outcome(error=f"{job.source}: {_KILLS}")
                self._settle(job.source, outcome)
                for note in set(outcome.notes) - notes:
                    logging.getLogger("unshaken").info("%s", note)
                    notes.add(note)

    def _job(self, source: str, plan: Plan, is_remote: bool = False) -> Job:
        now = _stamp(source)
        content = digest(Path(source)) if now and (self.wants_pages or is_remote) else None
        self._seen[source] = {"key": plan.key, "stamp": now, "digest": content}
        log_digest = content if is_remote else None
        return Job(source, Path.cwd(), plan.recipe, plan.files, self.wants_pages, log_digest)

    def _settle(self, source: str, outcome: Outcome) -> None:
        seen = self._seen.pop(source)
        if seen["stamp"] != _stamp(source):  # it changed meanwhile, so never reuse this
            seen.update(stamp=None, digest="")
        if outcome.record:
            outcome.record.head.update(seen, warnings=outcome.warnings)
            self.records.keep(source, outcome.record, outcome.page)
            self._note(source, outcome.record)
        else:
            self.errors[source], self.warnings[source] = str(outcome.error), outcome.warnings

    def _note(self, source: str, record: Record) -> None:
        self.records.adopt(source, record)
        self.entries[source] = record.entry
        if record.head["warnings"]:
            self.warnings[source] = record.head["warnings"]


def _stamp(source: str) -> list[int] | None:
    is_stream = source == "-" or source.startswith(("/dev/std", "/dev/fd/"))
    return None if is_stream else stamp(Path(source))


def _workers(
    files: Sequence[str], plans: Mapping[str, Plan], jobs: int | None, scheduler: str | None
) -> AbstractContextManager[Workers] | None:
    """None where this process had better do the work itself."""
    if files and scheduler:
        from unshaken.fleet.cluster import cluster

        named = dict.fromkeys(path for source in files for path in plans[source].files)
        logs = files[:: len(files) // _MOST_COMPARED + 1]
        return cluster(scheduler, [*named, *(str(Path(log).absolute()) for log in logs)])
    is_few = len(files) <= (_MOST_LOGS_HERE if jobs in (None, 1) else 1)
    if is_few and sum(size(Path(source)) for source in files) <= _MOST_BYTES_HERE:
        return None
    from unshaken.fleet.local import processes

    return processes(min(jobs or thread_count(), len(files)))
