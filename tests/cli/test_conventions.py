"""What holds for every command, so that the jobs are used alike."""

import subprocess
import sys

import click
import pytest

from unshaken.cli import options
from unshaken.cli.main import main
from unshaken.models.file import ModelFile, save_model


def commands(group=main, words=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*words, name))
        else:
            yield " ".join((*words, name)), command


def options_of(command):
    return {p.opts[0]: p for p in command.params if isinstance(p, click.Option)}


COMMANDS = dict(commands())
# The models are loaded first, so the other files need not hold anything.
TAKES_A_MODEL = {
    "check log.csv --model M": "faults",
    "check log.csv log2.csv --model M": "faults",
    "check log.csv --shock-model M": "shocks",
    "watch --no-page --model M": "faults",
    "watch --no-page --shock-model M": "shocks",
    "watch --no-page --site M": "presence",
    "faults detect log.csv --model M": "faults",
    "faults repair log.csv --model M --out new.csv": "faults",
    "faults evaluate log.csv --model M": "faults",
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_explains_its_options_and_speaks_json(name):
    declared = options_of(COMMANDS[name])
    assert "--json" in declared
    assert COMMANDS[name].help
    assert all(option.help for option in declared.values())


@pytest.mark.parametrize(
    "shared", [options.seed_option, options.axis_option, options.report_option]
)
def test_a_common_option_is_the_same_everywhere(shared):
    ((flag, pattern),) = options_of(click.command()(shared(lambda: None))).items()
    found = [options_of(command).get(flag) for command in COMMANDS.values()]
    assert {option.help for option in found if option} == {pattern.help}


@pytest.mark.parametrize("group", ["", "faults", "shocks", "vision", "diagnose", "presence"])
def test_a_list_of_commands_cuts_no_sentence_off(group, cli):
    listed = cli(*group.split(), "--help").out.partition("Commands:")[2]
    assert listed
    assert "..." not in listed


def test_no_help_page_waits_for_numpy():
    program = (
        "import sys; from unshaken.cli.main import main\n"
        f"for name in {list(COMMANDS)}:\n"
        "    main.main([*name.split(), '--help'], standalone_mode=False)\n"
        "sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0


@pytest.mark.parametrize("line", TAKES_A_MODEL)
@pytest.mark.parametrize("trouble", ["damaged", "a diagnose model", "upgrade unshaken"])
def test_a_wrong_model_gets_one_line_and_nothing_is_written(line, trouble, cli, tmp_path):
    model = tmp_path / "wrong.model"
    job = "diagnose" if trouble == "a diagnose model" else TAKES_A_MODEL[line]
    save_model(model, ModelFile(job, 99 if trouble == "upgrade unshaken" else 1, {}, {}))
    if trouble == "damaged":
        model.write_bytes(model.read_bytes()[:-30])
    for name in ("log.csv", "log2.csv"):
        (tmp_path / name).write_text("time,a\n0,1\n1,2\n")
    before = set(tmp_path.iterdir())
    ran = cli(*(model if word == "M" else word for word in line.split()), stdin="")
    assert (ran.status, ran.err.count("\n")) == (2, 1), ran.err
    assert trouble in ran.err
    assert "wrong.model" in ran.err
    assert set(tmp_path.iterdir()) == before
