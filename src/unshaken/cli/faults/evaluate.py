"""`unshaken faults evaluate`: how well faults are found on one's own logs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import terminal
from unshaken.cli.batch import logs_in
from unshaken.cli.faults.options import PAPER, planting, planting_options
from unshaken.cli.options import PATH, check_outputs, method_option, model_option, report_option
from unshaken.cli.reading import Reader, files_argument, reading_options
from unshaken.cli.scores import show_scores
from unshaken.cli.settings import settings_option

if TYPE_CHECKING:
    from unshaken.faults.evaluation import Evaluation
    from unshaken.workflows.settings import Settings


@click.command("evaluate")
@files_argument
@model_option("faults fit")
@click.option("--fit", is_flag=True, help="Fit models too, and judge each log by one of others.")
@method_option(f"{PAPER}; naming a method implies --fit", default=None)
@click.option(
    "--labels",
    type=PATH,
    metavar="FILE",
    help="Plant nothing; score against this table of channel, start_s, end_s, kind and source.",
)
@planting_options
@click.option(
    "--copies",
    type=click.IntRange(1),
    metavar="N",
    default=3,
    show_default=True,
    help="How many faulty copies of each log to try.",
)
@click.option(
    "--wear-trials",
    type=click.IntRange(0),
    metavar="N",
    default=30,
    show_default=True,
    help="How many wearing sensors to try forecasts on.",
)
@click.option(
    "--slack",
    "slack_s",
    type=float,
    metavar="S",
    help="Alarms this close count as one.  [default: 10 updates, at least 1 s]",
)
@report_option
@settings_option
@reading_options
@terminal.json_option
def command(
    files: tuple[Path, ...],
    model: Path | None,
    fit: bool,
    method: str | None,
    labels: Path | None,
    slack_s: float | None,
    seed: int,
    report: Path | None,
    settings: "Settings",
    read: Reader,
    as_json: bool,
    **given: Any,
) -> None:
    """Measure detection on healthy logs with planted faults, or against labels.

    A model must have been fitted to other logs. Of the settings, only those that ignore or scale
    channels apply.
    """
    from unshaken import faults, formats
    from unshaken.faults import evaluation
    from unshaken.report.fault_evaluation import write_fault_evaluation_page

    paths = logs_in(files)
    check_outputs([report], [*paths, model, labels])
    loaded = faults.load(model) if model else None
    logs, truth = [settings.prepare(read(path)) for path in paths], None
    if labels:
        columns = evaluation.LABEL_COLUMNS, evaluation.OPTIONAL_LABEL_COLUMNS
        table = formats.read_table(labels, *columns)
        truth = evaluation.labelled_faults(table, logs, name=str(labels))
    with terminal.progress() as progress:
        result = evaluation.evaluate(
            logs,
            loaded,
            fit=method or ("default" if fit else None),
            labels=truth,
            plan=evaluation.Plan(**planting(logs, given)),
            slack_s=slack_s,
            seed=seed,
            progress=progress,
        )
    if report:
        write_fault_evaluation_page(result, report)
    terminal.emit(result, lambda: _show(result), as_json=as_json, written=[report])


def _show(result: "Evaluation") -> None:
    from unshaken.report.fault_evaluation import figures, headline, tables

    show_scores(headline(result), figures(result), tables(result), result.assumptions)
