"""`unshaken demo`: the main job on a simulated drive."""

from pathlib import Path

import click

from unshaken.cli import terminal
from unshaken.cli.options import check_outputs, out_option, seed_option
from unshaken.cli.verdict import show_check


@click.command("demo")
@out_option("Where the drive and its report go.", metavar="DIR", default="unshaken-demo")
@seed_option
@terminal.json_option
def command(out: Path, seed: int, as_json: bool) -> None:
    """Simulate a drive, break some sensors, add potholes, and check it."""
    from unshaken.formats import read, write
    from unshaken.report.check.folder import FILES, write_check
    from unshaken.report.check.summary import Summary
    from unshaken.report.sentences import kind_name
    from unshaken.workflows.check import check
    from unshaken.workflows.demo import compare, demo_drive

    log = out / "simulated-drive.csv"
    check_outputs([log, *(out / name for name in FILES)], [])
    with terminal.progress() as progress:
        progress("Simulating a drive", 0)
        drive = demo_drive(seed)
        write(drive.recording, log)
        progress("Checking it", 0.4)
        result = check(read(log))
        summary = Summary.of(result)
        report = write_check(result, out, summary=summary)
    comparison = compare(drive, result)

    def show() -> None:
        show_check(summary)
        terminal.line()
        terminal.line("Planted beside found", "bold")
        rows = (
            (
                f"{row.start_s:.1f}",
                row.channel,
                kind_name(row.planted or "nothing"),
                kind_name(row.found or "missed"),
            )
            for row in comparison
        )
        terminal.table(("time (s)", "channel", "planted", "found"), rows, right=["time (s)"])
        terminal.line()
        terminal.line(f"Report: {report}")

    document = {"recordings": [summary.document], "comparison": comparison, "report": report}
    terminal.emit(document, show, as_json=as_json)
