"""`unshaken diagnose plan`: where to record."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import terminal
from unshaken.cli.diagnose.options import folder_argument, method_options, modality_option
from unshaken.cli.reading import Reader, reading_options
from unshaken.core.wording import counted

if TYPE_CHECKING:
    from unshaken.diagnose import Plan


@click.command("plan")
@folder_argument
@modality_option
@method_options
@reading_options
@terminal.json_option
def command(folder: Path, modality: str | None, as_json: bool, read: Reader, **method: Any) -> None:
    """Rank positions, and choose the fewest captures worth taking.

    DIR holds <condition>/<position>/<take>.
    """
    from unshaken import diagnose

    with terminal.progress() as progress:
        progress("Reading the takes", 0)
        examples = diagnose.read_examples(folder, modality=modality, read=read)
        plan = diagnose.plan(examples, progress=progress, **method)
    terminal.emit(plan, lambda: show_plan(plan), as_json=as_json)


def show_plan(plan: "Plan") -> None:
    chosen = ", ".join(map(str, plan.chosen))
    captures = counted(len(plan.chosen), "capture")
    terminal.line(f"Take {captures}: {chosen} (score {plan.score:.2f})", "bold")
    rows = (
        ("*" * one.chosen, one.position, one.modality, f"{one.score:.3f}", " / ".join(one.closest))
        for one in plan.positions
    )
    terminal.table(("", "position", "modality", "score", "most alike"), rows, right=["score"])
    for note in plan.notes:
        terminal.line(note, "dim")
