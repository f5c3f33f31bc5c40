"""How a study is printed, whether it was simulated, filmed or judged again."""

from pathlib import Path
from typing import TYPE_CHECKING

from unshaken.cli import terminal

if TYPE_CHECKING:
    from unshaken.vision.studies.results import Study


def show_study(study: "Study", report: Path | None = None) -> None:
    from unshaken.report.vision.study_page import conditions, first_to_fail, headline, level_table

    terminal.line(f"{study.source}: {conditions(study)}", "dim")
    for detector in study.detectors:
        terminal.line(headline(study, detector), "bold")
        table = level_table(study, detector)
        terminal.table(table.header, table.rows, right=table.header)
        for sentence in first_to_fail(study, detector):
            terminal.line(sentence)
    for note in study.notes:
        terminal.line(note, "dim")
    if report:
        terminal.line(f"Report: {report}")
