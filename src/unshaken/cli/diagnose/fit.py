"""`unshaken diagnose fit`: learn a machine from examples."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from unshaken.cli import terminal
from unshaken.cli.diagnose.options import folder_argument, method_options, modality_option
from unshaken.cli.options import check_outputs, out_option
from unshaken.cli.reading import Reader, reading_options
from unshaken.core.wording import counted


@click.command("fit")
@folder_argument
@out_option("The model file.", required=True)
@modality_option
@method_options
@reading_options
@terminal.json_option
def command(
    folder: Path, out: Path, modality: str | None, as_json: bool, read: Reader, **method: Any
) -> None:
    """Learn a machine from one or more takes of each condition.

    DIR holds <condition>/<position>/<take>. Call the good condition `healthy`; it may be the only
    one. A dot makes levels, as in `inner race.large`.
    """
    from unshaken import diagnose
    from unshaken.diagnose.layout import files_in

    check_outputs([out], files_in(folder))
    with terminal.progress() as progress:
        progress("Reading the takes", 0)
        examples = diagnose.read_examples(folder, modality=modality, read=read)
        model = diagnose.fit(examples, progress=progress, **method)
    model.save(out)
    takes = Counter(example.condition for example in examples if example.view in model.views)

    def show() -> None:
        views = ", ".join(map(str, model.views))
        terminal.line(f"Learned {counted(len(takes), 'condition')}; positions: {views}", "bold")
        rows = ((name, str(takes[name])) for name in model.conditions)
        terminal.table(("condition", "takes"), rows, right=["takes"])
        for note in model.notes:
            terminal.line(note, "dim")

    positions = [view._asdict() for view in model.views]
    summary = {"model": out, "takes": takes, "positions": positions, "notes": model.notes}
    terminal.emit(summary, show, as_json=as_json, written=[out])
