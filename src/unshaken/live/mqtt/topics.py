"""Which topics are read, and which are a watch's own."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from unshaken.core.errors import InputError
from unshaken.live.limits import MAX_CHANNELS

ROOT = "unshaken"
READINGS = f"{ROOT}/readings"
_READABLE = ("readings", "+", "#")
_HOME_ASSISTANT = "homeassistant"
_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_LEVEL = r"[^/+#\0]*"
_TOPIC = re.compile(rf"{_LEVEL}(/{_LEVEL})*")
_FILTER = re.compile(rf"(({_LEVEL}|\+)/)*({_LEVEL}|\+|#)")
_LONGEST_SLUG, _DIGEST_DIGITS = 40, 12


def require_topic(topic: str) -> None:
    if not topic or not _TOPIC.fullmatch(topic):
        raise InputError(f"{topic!r} is no topic to publish on; it must be there, without + or #")


@lru_cache(maxsize=4 * MAX_CHANNELS)
def identifier(name: str) -> str:
    """One topic level and discovery id for any name. Two names never share one."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    slug = "_".join(re.findall(r"[a-z0-9]+", letters))[:_LONGEST_SLUG]
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:_DIGEST_DIGITS]
    return f"{slug}-{digest}" if slug else digest


@dataclass(frozen=True)
class Topics:
    """`read` are the filters to subscribe to. A watch publishes under `unshaken/<name>`.

    `discovery` is Home Assistant's prefix, or None to announce nothing to it.
    """

    read: Sequence[str] = (f"{READINGS}/#",)
    name: str = "watch"
    discovery: str | None = _HOME_ASSISTANT

    def __post_init__(self) -> None:
        read = (self.read,) if isinstance(self.read, str) else tuple(dict.fromkeys(self.read))
        object.__setattr__(self, "read", read)
        for pattern in read or ("",):
            if not pattern or not _FILTER.fullmatch(pattern):
                raise InputError(
                    f"{pattern!r} is no topic filter; + stands for one whole level, # for the rest"
                )
            if pattern.startswith(f"{ROOT}/") and pattern.split("/")[1] not in _READABLE:
                raise InputError(
                    f"{pattern} is where watches publish; read {READINGS}/#, or elsewhere"
                )
        if not _ID.fullmatch(self.name) or self.base == READINGS:
            raise InputError(
                f"the name {self.name!r} must be letters, digits, _ and -, and not `readings`"
            )
        if self.discovery is not None:
            require_topic(self.discovery)

    @property
    def base(self) -> str:
        return f"{ROOT}/{self.name}"

    @property
    def status(self) -> str:
        return f"{self.base}/status"

    @property
    def birth(self) -> str | None:
        return self.discovery and f"{self.discovery}/status"

    @property
    def shared(self) -> str:
        """The levels that every topic read begins with, each followed by a slash."""
        levels = zip(*(pattern.split("/") for pattern in self.read), strict=False)
        fixed = takewhile(lambda same: len(set(same)) == 1 and same[0] not in ("+", "#"), levels)
        return "".join(f"{same[0]}/" for same in fixed)

    def holds_readings(self, topic: str) -> bool:
        """What this or any other watch publishes is never a reading."""
        if topic.startswith(f"{ROOT}/"):
            return f"{topic}/".startswith(f"{READINGS}/")
        prefixes = f"{self.discovery or _HOME_ASSISTANT}/", f"{_HOME_ASSISTANT}/"
        is_discovery = topic.startswith(prefixes) and topic.endswith("/config")
        return not is_discovery and topic != self.birth

    def tells_availability(self, topic: str) -> bool:
        """Whether this watch, or one of its sensors or areas, says here that it is online."""
        is_own = topic.startswith(f"{self.base}/")
        return topic == self.status or (is_own and topic.endswith("/availability"))
