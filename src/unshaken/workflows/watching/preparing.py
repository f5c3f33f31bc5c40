"""Applying the settings to each chunk, matching their patterns only once for each channel."""

from unshaken.core.channel import Channel
from unshaken.core.recording import Recording
from unshaken.core.tape import copied
from unshaken.faults.results import SensorLimits
from unshaken.workflows.settings import ChannelSettings, Settings


class Preparer:
    """`names` holds each channel that has come, with its settings if it has any."""

    def __init__(self, rules: Settings) -> None:
        self._rules, self.source = rules, ""
        self.names: dict[str, ChannelSettings | None] = {}
        self.left_out: dict[str, str] = {}
        self.limits: dict[str, SensorLimits] = {}
        self.assumptions: list[str] = []

    def take(self, chunk: Recording) -> list[Channel]:
        if len(chunk):
            chunk.require_time()
        self.source, taken = self.source or chunk.source, []
        for channel in filter(len, chunk):
            if channel.name not in self.names:
                self._meet(chunk.with_channels([channel]))
            if channel.time is not None and channel.name not in self.left_out:
                settings = self.names[channel.name]
                taken.append(settings.applied_to(channel) if settings else channel)
        return copied(taken)

    def _meet(self, newcomer: Recording) -> None:
        (channel,) = newcomer
        name, settings = channel.name, self._rules.of(channel.name)
        self.names[name] = None if settings == ChannelSettings() else settings
        if self._rules.ignores(name):
            self.left_out[name] = "ignored by the settings"
        elif channel.time is None:
            self.left_out[name] = "no time base"
        else:
            alone = Settings(channels={name: settings})
            self.assumptions += alone.prepare(newcomer).assumptions
            self.limits |= alone.limits(newcomer)
