"""How the command's own process takes signals, a full disk and folders that it cannot write."""

import os
import subprocess
import sys
import textwrap

import pytest

# The command's frame around a body, which stands for long work at its most awkward moment.
PROGRAM = """
import ctypes, os, signal, time, click
from unshaken.cli.main import main
from unshaken.core.files import atomic_write

@click.command()
def work():
{body}

main.get_command = lambda ctx, name: work
main(["work"])
"""
KERNEL = """
from unshaken.core.kernels import kernel
import logging, sys
logging.basicConfig(level="INFO", format="%(message)s", stream=sys.stdout)

@kernel
def twice(x):
    return 2 * x

print(twice(21))
"""


def python(folder, text, **environment):
    (folder / "program.py").write_text(text)
    return subprocess.run(
        [sys.executable, "-B", "program.py"],
        cwd=folder,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=120,
    )


def command(folder, body):
    return python(folder, PROGRAM.format(body=textwrap.indent(textwrap.dedent(body), "    ")))


def assert_interrupted(done):
    assert (done.returncode, done.stderr) == (130, "error: interrupted\n")


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_during_a_write_keeps_the_old_file_and_leaves_no_other(tmp_path, name):
    (tmp_path / "out.csv").write_text("old")
    body = f"""
        with atomic_write("out.csv") as scratch:
            scratch.write_text("half")
            signal.raise_signal(signal.{name})
    """
    assert_interrupted(command(tmp_path, body))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "program.py"]
    assert (tmp_path / "out.csv").read_text() == "old"


def test_ctrl_c_inside_a_callback_from_c_still_stops_the_command(tmp_path):
    body = """
        ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
        while True:
            time.sleep(0.01)
    """
    assert_interrupted(command(tmp_path, body))


def test_ctrl_c_that_a_library_turns_into_its_own_error_is_not_called_a_bug(tmp_path):
    body = """
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise ImportError("initialisation failed") from None
    """
    assert_interrupted(command(tmp_path, body))


def test_a_full_disk_costs_the_compiled_cache_but_not_the_result(tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))\n"
    done = python(tmp_path, full + KERNEL, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
    assert (done.stdout.splitlines()[-1], done.stderr) == ("42", "")


def test_kernels_run_where_no_folder_can_hold_their_cache(tmp_path):
    (tmp_path / "__pycache__").touch()  # a file in a folder's place stops even root
    nowhere = str(tmp_path / "__pycache__" / "cache")
    done = python(tmp_path, KERNEL, NUMBA_CACHE_DIR=nowhere, XDG_CACHE_HOME=nowhere, HOME=nowhere)
    assert done.stdout.splitlines() == [
        "Compiling for this machine; set NUMBA_CACHE_DIR to a writable folder to keep the result.",
        "42",
    ]
