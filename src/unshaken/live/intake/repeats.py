"""Telling a message that is delivered again from one that happens to read the same."""

from unshaken.live.intake.inbox import Message
from unshaken.live.intake.timeline import Timeline

# A broker sends again at most the messages that were in flight: 20, as Mosquitto is set up.
_MESSAGES_REMEMBERED = 128
# Past this, it is rather the sender's clock that stands still.
_MOST_DELIVERIES = 3


class Repeats:
    """Only for messages with their own time. Each may be asked about once for each of its rows."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._comings: dict[int, int] = {}
        self._last: Message | None = None
        self._verdict = False

    def is_repeat(self, message: Message) -> bool:
        if message is not self._last:
            mark = hash((message.topic, message.payload))
            comings = self._comings[mark] = self._comings.get(mark, 0) + 1
            if len(self._comings) > _MESSAGES_REMEMBERED:
                del self._comings[next(iter(self._comings))]
            self._last = message
            self._verdict = 1 < comings <= _MOST_DELIVERIES and not any(
                sender.startswith(message.topic) for sender in self._timeline.clockless
            )
        return self._verdict
