"""The one way in which work goes to processes or to a cluster, and survives their deaths."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# One at work and one waiting keep a worker busy, and memory bounded.
_ITEMS_PER_WORKER = 2
_WATCH_S = 1.0


class Workers(Protocol):
    """A `concurrent.futures` executor, with what differs between one kind and another."""

    count: int
    death: type[BaseException]

    def submit(self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        """Start an item, after replacing any workers that died."""

    def watch(self) -> None:
        """Called while waiting: brings `count` up to date, and raises if waiting is in vain."""


def run_all(
    function: Callable[[Item], Result], items: Iterable[Item], workers: Workers
) -> Iterator[tuple[Item, Result | None]]:
    """Each item with its result, as they finish; None where the item kills its worker.

    A death takes other items with it, and may come from their sharing the memory. So each is
    tried once more, with nothing else running.
    """
    waiting = iter(items)
    running: dict[Future[Result], Item] = {}
    suspects: list[Item] = []
    while True:
        is_trial = bool(suspects) and not running
        if is_trial:
            item = suspects.pop(0)
            running[workers.submit(function, item)] = item
        elif not suspects:
            room = max(_ITEMS_PER_WORKER * max(workers.count, 1) - len(running), 0)
            running |= {workers.submit(function, item): item for item in islice(waiting, room)}
        if not running:
            return
        while not (done := wait(running, _WATCH_S, FIRST_COMPLETED).done):
            workers.watch()
        for future in done:
            item = running.pop(future)
            has_died = not future.cancelled() and isinstance(future.exception(), workers.death)
            if not has_died and (future.cancelled() or future.exception()):
                workers.watch()  # it may be the cluster that is gone
            if not (has_died or future.cancelled()):
                yield item, future.result()
            elif is_trial:
                yield item, None
            else:
                suspects.append(item)
