"""`unshaken vision fit`: the statistics alone."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from unshaken.cli import terminal
from unshaken.cli.options import PATH, check_outputs, method_option, report_option
from unshaken.cli.vision.options import criterion_options
from unshaken.cli.vision.showing import show_study

if TYPE_CHECKING:
    from unshaken.vision import Criterion, Fit


@click.command("fit")
@click.argument("table", type=PATH)
@method_option("straight lines, where the default follows the measured curves")
@criterion_options
@click.option("--absolute", is_flag=True, help="The threshold is in the metric's own unit.")
@report_option
@terminal.json_option
def command(
    table: Path, method: str, criterion: "Criterion", report: Path | None, as_json: bool
) -> None:
    """Find the limit from a TABLE of set, level, discrepancy and performance.

    For a metric that rises, give a threshold above 1. TABLE may also be a study's folder or
    study.zip, to judge that again by another threshold.
    """
    from unshaken import vision
    from unshaken.report.vision.fit_page import write_fit_page

    if table.is_dir() or table.suffix.casefold() in (".zip", ".model"):
        if method == "paper":
            raise click.UsageError("for the paper's method, name the study's sets.csv")
        _judge_again(table, criterion, report, as_json)
        return
    check_outputs([report], [table])
    result = vision.fit(table, criterion, method=method)
    if report:
        write_fit_page(result, report)
    terminal.emit(result, lambda: _show(result), as_json=as_json, written=[report])


def _judge_again(saved: Path, criterion: "Criterion", report: Path | None, as_json: bool) -> None:
    from unshaken.report.vision.study_page import write_study_page
    from unshaken.vision import Study
    from unshaken.vision.studies.evidence import study_file

    check_outputs([report], [study_file(saved)])
    study = Study.load(saved, criterion)
    if report:
        write_study_page(study, report)
    terminal.emit(study, lambda: show_study(study), as_json=as_json, written=[report])


def _show(result: "Fit") -> None:
    from unshaken.report.vision.fit_page import headline, increments, sentences

    terminal.line(headline(result), "bold")
    for sentence in sentences(result):
        terminal.line(sentence)
    if (table := increments(result)).rows:
        terminal.table(table.header, table.rows, right=table.header)
