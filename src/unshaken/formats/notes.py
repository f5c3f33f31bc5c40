"""What there is to say of a file while it is being read."""

from unshaken.core.errors import InputError, warn
from unshaken.formats.options import Options
from unshaken.formats.wording import listed


class Notes:
    """Errors, warnings and assumptions. `prefix` names the table, sheet or member being read."""

    def __init__(self, source: str, options: Options | None = None) -> None:
        self.source = source
        self.options = options or Options()
        self.prefix = ""
        self.is_cut_off = False
        self._assumptions: dict[str, None] = {}
        self._warnings: dict[str, None] = {}
        self._skipped: dict[str, list[str]] = {}

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.source}: {self._placed(problem)}")

    def assume(self, sentence: str) -> None:
        self._assumptions[sentence] = None

    def warn(self, problem: str) -> None:
        self._warnings[self._placed(problem)] = None

    def skip(self, name: str, reason: str) -> None:
        """Note something that is not a signal. `reason` follows "Skipped as", as `text` does."""
        self._skipped.setdefault(reason, []).append(self.prefix + name)

    def assumptions(self) -> tuple[str, ...]:
        skipped = (
            f"Skipped as {reason} ({len(names):,}): {listed(names)}."
            for reason, names in self._skipped.items()
        )
        return *self._assumptions, *skipped

    def losses(self) -> list[str]:
        """What was skipped or warned of, for saying why nothing is left."""
        skipped = (f"skipped as {why}: {listed(names)}" for why, names in self._skipped.items())
        return [*skipped, *self._warnings]

    def issue_warnings(self) -> tuple[str, ...]:
        messages = tuple(f"{self.source}: {problem}" for problem in self._warnings)
        for message in messages:
            warn(message)
        return messages

    def _placed(self, problem: str) -> str:
        return f"in {self.prefix.rstrip('./')}, {problem}" if self.prefix else problem
