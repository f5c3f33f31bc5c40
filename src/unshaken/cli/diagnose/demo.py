"""`unshaken diagnose demo`: the job on a simulated fan."""

import shlex
from pathlib import Path

import click

from unshaken.cli import terminal
from unshaken.cli.diagnose.evaluate import show_evaluation
from unshaken.cli.diagnose.plan import show_plan
from unshaken.cli.options import out_option, seed_option


@click.command("demo")
@out_option("A new or empty folder.", metavar="DIR", default="fan-demo")
@seed_option
@terminal.json_option
def command(out: Path, seed: int, as_json: bool) -> None:
    """Simulate a fan in six conditions from eight positions, and diagnose it by sound."""
    from unshaken import diagnose
    from unshaken.phone.demo import write_demo

    with terminal.progress() as progress:
        progress("Simulating the fan", 0)
        demo = write_demo(out, seed=seed)
        progress("Diagnosing it", 0.8)
        sounds = diagnose.read_examples(demo.runs, modality="sound")
        plan = diagnose.plan([example for example in sounds if example.run == sounds[0].run])
        result = diagnose.evaluate(sounds)

    def show() -> None:
        show_plan(plan)
        terminal.line()
        show_evaluation(result)
        terminal.line()
        terminal.line("Now try", "bold")
        for words in (
            ("fit", demo.examples, "--modality", "sound", "--out", out / "fan.model"),
            ("predict", out / "fan.model", demo.runs / "2" / "holes.two", "--modality", "sound"),
            ("serve", demo.machines),
        ):
            terminal.line(f"  unshaken diagnose {shlex.join(map(str, words))}")

    terminal.emit({"folders": demo, "plan": plan, "evaluation": result}, show, as_json=as_json)
