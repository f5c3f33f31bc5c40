"""All who are told of what a watch finds: the findings file, a broker, the page and the caller."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from unshaken.live.appending import Journal
from unshaken.live.events import Event, Standing, utc_now
from unshaken.live.page.board import Board
from unshaken.live.tally import Tally

if TYPE_CHECKING:
    from unshaken.live.mqtt.announcer import Announcer


class Audience:
    """Events wait for the next `tell`. `errors` are the complaints so far."""

    def __init__(
        self, board: Board, tally: Tally, on_event: Callable[[Event], None] | None
    ) -> None:
        self._board, self._tally, self._on_event = board, tally, on_event
        self._run = utc_now()
        self._untold: list[Event] = []
        self.journal: Journal | None = None
        self.announcer: Announcer | None = None
        self.errors: list[str] = []

    def add(self, events: Iterable[Event]) -> None:
        self._untold += events

    def say(self, sentence: str) -> None:
        self._untold.append(Event("note", sentence))

    def complain(self, problem: str) -> None:
        if problem not in self.errors:
            self.errors.append(problem)
            self._untold.append(Event("error", problem, "bad"))

    def tell(self, standing: Standing) -> None:
        if self.announcer:
            self.announcer.report(self._tally, self.say)
        for sentence in self._tally.news():
            self.say(sentence)
        told, self._untold = self._untold, []
        records = [event.record(self._run) for event in told]
        if self.journal:
            self.journal.write(records)
        if self.announcer:
            self.announcer.announce(records, standing, self._tally)
        self._board.show(told, standing)
        if self._on_event:
            for event in told:
                self._on_event(event)

    def finish(self, standing: Standing) -> None:
        """Wait for the broker, and end with the counts."""
        if self.announcer:
            self._tally.add("unpublished", self.announcer.drain())
        if self.journal:
            self._tally.add("unwritten", self.journal.unwritten)
        self.add([Event("counts", details=dict(self._tally.counts))])
        self.tell(standing)
        # That last record may have been the one to find the disk full.
        if self._untold:
            self.tell(standing)
