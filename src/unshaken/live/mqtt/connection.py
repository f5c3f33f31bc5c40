"""A connection to a broker that comes back by itself."""

import ssl
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from typing import Any

from unshaken.core.errors import UnshakenError, import_extra, warn
from unshaken.live.intake.inbox import Message, wall_s
from unshaken.live.mqtt.broker import PASSWORD_VARIABLE, Broker
from unshaken.live.mqtt.topics import READINGS, require_topic

_KEEPALIVE_S, _RETRY_S = 15, (1, 2)
_MOST_IN_FLIGHT = 500
_POLL_S = 0.01
# At the end, a broker that takes nothing for this long is given up on.
_PATIENCE_S = 5.0


class Connection:
    """paho's thread calls `on_message`. All else is for the owner's thread.

    `connections` counts how often it has been made. Messages are `acknowledged` in the order in
    which they were `sent`. `refused` are the filters that may not be read. `failure` is set if the
    broker turns us away the first time, which trying again would not mend. `notes` are sentences
    for the user.
    """

    def __init__(
        self,
        broker: Broker,
        *,
        filters: Sequence[str] = (),
        on_message: Callable[[Message], None] | None = None,
        will: tuple[str, str] | None = None,
    ) -> None:
        paho = import_extra("paho.mqtt.client", purpose="MQTT", install="paho-mqtt")
        self._broker, self._filters, self._on_message = broker, filters, on_message
        self.sent = self.acknowledged = self.connections = 0
        self.is_up = self._is_closing = False
        self._last_note = ""
        self.refused: set[str] = set()
        self.failure: UnshakenError | None = None
        self.notes: deque[str] = deque(maxlen=100)
        self._client = client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        if broker.uses_tls:
            client.tls_set_context(broker.tls_context())
        elif broker.password and not broker.is_local:
            warn(f"{broker} is not encrypted, so the password travels in the clear; use mqtts://")
        if broker.user:
            client.username_pw_set(broker.user, broker.password)
        if will:
            client.will_set(*will, qos=1, retain=True)
        client.reconnect_delay_set(*_RETRY_S)
        client.on_connect, client.on_connect_fail = self._connected, self._unreachable
        client.on_disconnect, client.on_subscribe = self._disconnected, self._subscribed
        client.on_message, client.on_publish = self._received, self._delivered
        client.connect_async(broker.host, broker.port, _KEEPALIVE_S)
        client.loop_start()

    @property
    def unacknowledged(self) -> int:
        return self.sent - self.acknowledged

    def send(self, topic: str, payload: str | bytes, *, retain: bool = False) -> bool:
        """False if it cannot be taken now. What is taken is sent again until it is acknowledged."""
        if not self.is_up or self.unacknowledged >= _MOST_IN_FLIGHT:
            return False
        self.sent += 1
        self._client.publish(topic, payload, qos=1, retain=retain)
        return True

    def wait_until(self, is_done: Callable[[], bool]) -> bool:
        """Wait for as long as the broker goes on acknowledging."""
        acknowledged, since_s = self.acknowledged, time.monotonic()
        while not is_done():
            if self.acknowledged != acknowledged:
                acknowledged, since_s = self.acknowledged, time.monotonic()
            if self.failure or time.monotonic() - since_s > _PATIENCE_S:
                return False
            time.sleep(_POLL_S)
        return True

    def close(self) -> None:
        self._is_closing = True
        self._client.disconnect()
        # paho's thread may be stuck in reaching a host that does not answer.
        stopping = threading.Thread(target=self._client.loop_stop, daemon=True)
        stopping.start()
        stopping.join(_RETRY_S[0])

    def _note(self, sentence: str) -> None:
        if sentence != self._last_note and not self._is_closing:
            self._last_note = sentence
            self.notes.append(sentence)

    def _turned_away(self, problem: str) -> None:
        if self.connections:
            self._note(f"{self._broker} {problem}; trying again.")
        else:
            self.failure = self.failure or UnshakenError(f"{self._broker} {problem}")

    def _connected(self, client: Any, _data: Any, _flags: Any, reason: Any, _more: Any) -> None:
        if reason.is_failure:
            advice = f"check --user, and the password in {PASSWORD_VARIABLE} or --password-file"
            if reason == "Server unavailable":
                self._note(f"{self._broker} is not ready; trying again.")
            else:
                self._turned_away(f"refused the connection ({str(reason).lower()}); {advice}")
            return
        if self._filters:
            client.subscribe([(pattern, 1) for pattern in self._filters])
        self.is_up = True
        self.connections += 1
        self._note(f"Connected to {self._broker}.")

    def _unreachable(self, _client: Any, _data: Any) -> None:
        # paho calls this while it handles the error, and does not pass it on.
        error = sys.exception()
        if isinstance(error, ssl.SSLCertVerificationError):
            cause = error.verify_message.rstrip(".")
            self._turned_away(f"has a certificate that is not trusted ({cause}); see --ca-file")
        elif isinstance(error, ssl.SSLError | ConnectionResetError) and self._broker.uses_tls:
            self._turned_away("did not agree on TLS; for a broker without it, write mqtt://")
        elif not self.connections:
            cause = (getattr(error, "strerror", None) or "no answer").lower()
            hint = "; for a broker without TLS, write mqtt://" * self._broker.uses_tls
            self._note(f"Waiting for {self._broker} ({cause}{hint}).")

    def _disconnected(self, *_: Any) -> None:
        if self.is_up:
            self._note(f"Lost {self._broker}; trying again.")
        elif not self.connections:
            wish = "a client certificate" if self._broker.uses_tls else "TLS (mqtts://)"
            self._note(f"{self._broker} hung up; it may want {wish}. Trying again.")
        self.is_up = False

    def _subscribed(self, _client: Any, _data: Any, _id: int, reasons: Any, _more: Any) -> None:
        answers = zip(self._filters, reasons, strict=False)
        self.refused = {pattern for pattern, reason in answers if reason.is_failure}

    def _received(self, _client: Any, _data: Any, message: Any) -> None:
        with suppress(UnicodeDecodeError):
            if self._on_message:
                self._on_message(Message(message.payload, message.topic, wall_s(), message.retain))

    def _delivered(self, *_: Any) -> None:
        self.acknowledged += 1


def publish(
    messages: Iterable[bytes],
    broker: Broker,
    topic: str = READINGS,
    *,
    on_note: Callable[[str], None] | None = None,
) -> int:
    """Send messages such as those of `replay`, and say how many. It waits while the broker is away.

    >>> publish(replay("drive.csv"), Broker("localhost"))
    """
    require_topic(topic)
    count = 0
    with closing(Connection(broker)) as connection:
        for payload in messages:
            while True:
                while connection.notes and on_note:
                    on_note(connection.notes.popleft())
                if connection.failure:
                    raise connection.failure
                if connection.send(topic, payload):
                    break
                time.sleep(_POLL_S)
            count += 1
        if not connection.wait_until(lambda: not connection.unacknowledged):
            raise UnshakenError(
                f"{broker} never took the last {connection.unacknowledged} messages"
            )
    return count
