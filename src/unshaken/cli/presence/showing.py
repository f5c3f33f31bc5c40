"""What several presence commands print."""

from typing import TYPE_CHECKING

from unshaken.cli import terminal
from unshaken.core.errors import warn

if TYPE_CHECKING:
    from unshaken.presence import PresenceModel
    from unshaken.workflows.occupancy import Located

_MOST_ROWS = 40


def table(header: tuple[str, ...], rows: list[tuple[str, ...]], *, text_columns: int) -> None:
    """A table that a large site does not make endless."""
    if rows:
        terminal.line()
        terminal.table(header, rows[:_MOST_ROWS], right=header[text_columns:])
    if len(rows) > _MOST_ROWS:
        terminal.line(f"  and {len(rows) - _MOST_ROWS:,} more; --json lists all", "dim")


def advice_of(model: "PresenceModel") -> dict[str, object]:
    return {n: getattr(model, n) for n in ("useless_links", "weak_areas", "alike_areas")}


def show_advice(model: "PresenceModel") -> None:
    for title, entries in (
        ("link left out", model.useless_links),
        ("weak area", model.weak_areas),
        ("hard to tell apart", model.alike_areas),
    ):
        table((title, "why"), [(entry.subject, entry.reason) for entry in entries], text_columns=2)


def warn_of_dropped(located: "Located") -> None:
    from unshaken.presence.whole_log import describe_dropped, unexpected

    if dropped := unexpected(located.dropped):
        warn(f"left out {describe_dropped(dropped, located.unknown_nodes)}")
