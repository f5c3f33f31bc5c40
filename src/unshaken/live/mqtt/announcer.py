"""A watch on a broker: readings come in, and findings and states go out."""

import time
from collections import deque
from collections.abc import Callable

from unshaken.core.errors import UnshakenError
from unshaken.core.plain import to_json
from unshaken.live.events import AreaState, Standing
from unshaken.live.intake.inbox import Inbox, Message
from unshaken.live.limits import MAX_BACKLOG
from unshaken.live.mqtt import discovery
from unshaken.live.mqtt.broker import Broker
from unshaken.live.mqtt.connection import Connection
from unshaken.live.mqtt.discovery import OFFLINE, ONLINE
from unshaken.live.mqtt.topics import Topics
from unshaken.live.tally import Tally
from unshaken.workflows.watching import SensorState

_COUNTS_EVERY_S = 1.0
# A broker may hide topics from a user without a word, and a mistyped topic looks the same.
_QUIET_S = 30.0


class Announcer:
    """While the broker is away, findings wait and only each state's latest value is kept.

    With `reads`, the topics' messages go to `inbox`, which is closed if the broker refuses us.
    """

    def __init__(self, broker: Broker, topics: Topics, inbox: Inbox, *, reads: bool) -> None:
        self._broker, self._topics, self._inbox = broker, topics, inbox
        self._read = topics.read if reads else ()
        self._in_flight: deque[int] = deque()
        self._findings: deque[bytes] = deque(maxlen=MAX_BACKLOG)
        self._entities: dict[tuple[type, str], SensorState | AreaState] = {}
        self._states: dict[str, str] = {}
        self._unsent: dict[str, None] = {}
        self._overheard: deque[Message] = deque(maxlen=MAX_BACKLOG)
        self._began_s = time.monotonic()
        self._connections, self._counted_s, self._is_asked_again = 0, 0.0, False
        own = [topics.status, f"{topics.base}/+/+/availability", *filter(None, [topics.birth])]
        self._connection = Connection(
            broker,
            filters=[*own, *self._read],
            on_message=self._receive,
            will=(topics.status, OFFLINE),
        )
        self._set(topics.status, ONLINE)

    def report(self, tally: Tally, say: Callable[[str], None]) -> None:
        """Pass on what has happened to the connection."""
        connection = self._connection
        if connection.failure:
            self._inbox.close(connection.failure)
        while connection.notes:
            sentence = connection.notes.popleft()
            if not connection.failure:
                say(sentence)
        tally.add(
            "reconnections", max(connection.connections - 1, 0) - tally.counts["reconnections"]
        )
        refused = sorted(connection.refused)
        if self._read and connection.refused.issuperset(self._read) and not tally.counts["values"]:
            refusal = f"{self._broker} does not allow reading {', '.join(self._read)}"
            self._inbox.close(UnshakenError(f"{refusal}; check --topic and --user"))
        elif refused:
            tally.note(f"{self._broker} does not allow reading {', '.join(refused)}.")
        is_quiet = not tally.counts["messages"] and time.monotonic() - self._began_s > _QUIET_S
        if self._read and connection.is_up and is_quiet:
            tally.note("Nothing has come yet; check --topic, and that this user may read it.")

    def announce(self, records: list[bytes], standing: Standing, tally: Tally) -> None:
        tally.add("unpublished", max(len(self._findings) + len(records) - MAX_BACKLOG, 0))
        self._findings += records
        entities: tuple[SensorState | AreaState, ...] = (*standing.sensors, *standing.areas)
        for entity in entities:
            key = type(entity), entity.area if isinstance(entity, AreaState) else entity.channel
            if self._entities.get(key) is not entity:
                self._entities[key] = entity
                for topic, payload in discovery.retained(entity, self._topics):
                    self._set(topic, payload)
        if records or time.monotonic() - self._counted_s > _COUNTS_EVERY_S:
            self._counted_s = time.monotonic()
            self._set(f"{self._topics.base}/counts", to_json(standing.counts))
        self._flush()

    def drain(self) -> int:
        """Wait for all to be delivered, and return how many findings were not."""
        connection = self._connection
        connection.wait_until(lambda: self._flush() and not connection.unacknowledged)
        if connection.failure:
            self._inbox.close(connection.failure)
        unconfirmed = sum(number > connection.acknowledged for number in self._in_flight)
        return 0 if connection.failure else len(self._findings) + unconfirmed

    def close(self) -> None:
        # A will is not sent for a client that says goodbye.
        self._set(self._topics.status, OFFLINE)
        if self._connection.is_up:
            self.drain()
        self._connection.close()

    def _receive(self, message: Message) -> None:
        topic = message.topic
        if self._topics.holds_readings(topic):
            self._inbox.offer(message)
        elif topic == self._topics.birth:
            self._is_asked_again |= message.payload == ONLINE.encode() and not message.retained
        elif self._topics.tells_availability(topic) and len(message.payload) <= len(OFFLINE):
            self._overheard.append(message)

    def _correct(self, heard: Message) -> None:
        topic, ours = heard.topic, self._states.get(heard.topic)
        if heard.payload == OFFLINE.encode() and ours == ONLINE:
            # The will of a connection that died unnoticed comes after its successor is online.
            self._unsent[topic] = None
        elif heard.payload == ONLINE.encode() and heard.retained and ours is None:
            # An earlier watch left this sensor healthy, and this one has not judged it.
            self._set(topic, OFFLINE)

    def _set(self, topic: str, payload: str) -> None:
        if self._states.get(topic) != payload:
            self._states[topic], self._unsent[topic] = payload, None

    def _flush(self) -> bool:
        """Send what the connection takes, and say whether that was all."""
        connection = self._connection
        if self._is_asked_again or self._connections != connection.connections:
            self._is_asked_again, self._connections = False, connection.connections
            # The status goes last, so that nothing stale shows as available meanwhile.
            self._unsent = dict.fromkeys(sorted(self._states, key=self._topics.status.__eq__))
        while self._overheard:
            self._correct(self._overheard.popleft())
        while self._in_flight and self._in_flight[0] <= connection.acknowledged:
            self._in_flight.popleft()
        while self._findings and connection.send(
            f"{self._topics.base}/findings", self._findings[0]
        ):
            self._findings.popleft()
            self._in_flight.append(connection.sent)
        for topic in list(self._unsent) if connection.is_up else ():
            if not connection.send(topic, self._states[topic], retain=True):
                break
            del self._unsent[topic]
        return not (self._findings or self._unsent)
