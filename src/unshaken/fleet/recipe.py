"""All that decides a log's result, besides the log."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from unshaken.core.version import __version__
from unshaken.fleet.digests import digest
from unshaken.workflows.settings import Settings


@dataclass(frozen=True)
class Recipe:
    """Paths and plain options. `reading` holds the keywords of `read`."""

    model: Path | None = None
    shock_model: Path | None = None
    settings: Settings = field(default_factory=Settings)
    axis: Sequence[str] | None = None
    positions: bool = False
    reading: Mapping[str, Any] = field(default_factory=dict)

    def digests(self) -> dict[str, str | None]:
        """Of the files that it names, by their full paths."""
        named = (self.model, self.shock_model, *self.reading.get("dbc", ()))
        return {str(path.absolute()): digest(path) for path in named if path}

    def key(self, digests: Mapping[str, str | None]) -> str:
        """The same for two recipes only if they give the same results."""
        reading = sorted(item for item in self.reading.items() if item[0] != "dbc")
        options = self.settings, self.axis, self.positions, reading
        files = bool(self.model), bool(self.shock_model), *digests.values()
        return hashlib.sha256(ascii((__version__, options, files)).encode()).hexdigest()
