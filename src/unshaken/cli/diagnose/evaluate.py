"""`unshaken diagnose evaluate`: how well conditions are told apart on other runs."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import terminal
from unshaken.cli.diagnose.options import folder_argument, method_options, modality_option
from unshaken.cli.options import check_outputs, report_option
from unshaken.cli.reading import Reader, reading_options
from unshaken.core.wording import counted

if TYPE_CHECKING:
    from unshaken.diagnose import Evaluation


@click.command("evaluate")
@folder_argument
@click.option(
    "--teach",
    type=click.Choice(["one", "others"], case_sensitive=False),
    default="one",
    show_default=True,
    help="Teach one take of each condition and test the other runs, or test each run after "
    "teaching all others.",
)
@click.option("--clip", "clip_s", type=float, metavar="S", help="Test on clips of this length.")
@report_option
@modality_option
@method_options
@reading_options
@terminal.json_option
def command(
    folder: Path,
    teach: str,
    clip_s: float | None,
    report: Path | None,
    modality: str | None,
    as_json: bool,
    read: Reader,
    **method: Any,
) -> None:
    """Teach and test on different runs, and show the confusion matrix.

    DIR holds <run>/<condition>/<position>/<take>. Without run folders, the first take of each
    condition is one run, the second the next, and so on.
    """
    from unshaken import diagnose
    from unshaken.diagnose.layout import files_in

    check_outputs([report], files_in(folder))
    with terminal.progress() as progress:
        progress("Reading the takes", 0)
        examples = diagnose.read_examples(folder, modality=modality, read=read)
        learn = partial(diagnose.fit, **method)
        result = diagnose.evaluate(
            examples, learn=learn, teach=teach, clip_s=clip_s, progress=progress
        )
    if report:
        from unshaken.report.diagnosis import write_diagnosis_page

        write_diagnosis_page(result, report, title=folder.resolve().name)
    terminal.emit(result, lambda: show_evaluation(result), as_json=as_json, written=[report])


def show_evaluation(result: "Evaluation") -> None:
    terminal.line(
        f"Balanced accuracy {result.accuracy:.1%} on {counted(result.captures, 'capture')} "
        f"from other runs; {result.answered:.1%} got an answer",
        "bold",
    )
    numbers = [str(index + 1) for index in range(len(result.conditions))]
    rows = (
        (f"{number} {name}", *(str(count or ".") for count in (*counts, unknown)))
        for number, name, counts, unknown in zip(
            numbers, result.conditions, result.confusion, result.unknown, strict=True
        )
    )
    columns = [*numbers, "said unknown"]
    terminal.table(("true \\ nearest", *columns), rows, right=columns)
    terminal.line()
    terminal.table(
        ("position alone", "modality", "precision", "recall"),
        (
            (s.position, s.modality, f"{s.precision:.3f}", f"{s.recall:.3f}")
            for s in result.positions
        ),
        right=["precision", "recall"],
    )
    for note in result.notes:
        terminal.line(note, "dim")
