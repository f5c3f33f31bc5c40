"""`unshaken diagnose predict`: the condition of a machine."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from unshaken.cli import terminal
from unshaken.cli.batch import each_file
from unshaken.cli.diagnose.options import modality_option
from unshaken.cli.options import PATH
from unshaken.cli.reading import Reader, reading_options

if TYPE_CHECKING:
    from unshaken.diagnose import Diagnosis


@click.command("predict")
@click.argument("model_file", metavar="MODEL", type=PATH)
@click.argument("captures", metavar="CAPTURE...", nargs=-1, required=True, type=PATH)
@modality_option
@reading_options
@terminal.json_option
def command(
    model_file: Path, captures: tuple[Path, ...], modality: str | None, as_json: bool, read: Reader
) -> None:
    """Name the condition of each capture, or say that it is unknown.

    A CAPTURE is a file in a folder named for its position (any folder, if the model has one
    position), or a folder of such folders, whose takes are fused.
    """
    from unshaken import diagnose

    model = diagnose.load(model_file)
    batch = each_file(
        captures,
        lambda path: model.predict(diagnose.read_capture(path, modality=modality, read=read)),
    )
    batch.report(_show, as_json=as_json, key="captures")


def _show(diagnosis: "Diagnosis") -> None:
    terminal.line(
        f"{diagnosis.source}: {diagnosis.answer} ({min(diagnosis.confidence, 0.99):.0%} sure)",
        f"bold {terminal.COLOURS[diagnosis.tone]}",
    )
    if diagnosis.condition != diagnosis.nearest and len(diagnosis.probabilities) > 1:
        terminal.line(f"  nearest: {diagnosis.nearest}")
    for evidence in diagnosis.evidence:
        terminal.line(f"  {evidence}")
    for note in diagnosis.notes:
        terminal.line(f"  {note}", "dim")
