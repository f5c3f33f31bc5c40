"""Streams: judging readings as they arrive, and playing a recording as if it were one."""

from typing import TYPE_CHECKING

from unshaken.core.lazy import lazy_exports

if TYPE_CHECKING:
    from unshaken.live.events import Event as Event
    from unshaken.live.intake.reading import Reading as Reading
    from unshaken.live.mqtt.broker import Broker as Broker
    from unshaken.live.mqtt.connection import publish as publish
    from unshaken.live.mqtt.topics import Topics as Topics
    from unshaken.live.playing import replay as replay
    from unshaken.live.summary import Summary as Summary
    from unshaken.live.watcher import Watcher as Watcher

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "events": ["Event"],
        "intake.reading": ["Reading"],
        "mqtt.broker": ["Broker"],
        "mqtt.connection": ["publish"],
        "mqtt.topics": ["Topics"],
        "playing": ["replay"],
        "summary": ["Summary"],
        "watcher": ["Watcher"],
    },
)
