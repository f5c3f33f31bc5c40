"""Every `sh` and `python` block of the docs runs, in order, as a reader would run it.

A page's blocks share one folder, and its Python blocks one namespace. `stages/<page>.py` has a
context manager `stage(folder)` that first writes the files which the examples name. It yields
a dict of texts to replace in them, such as an address or a size that would take long, or None.

A comment on the line above a block changes how it is run:

    <!-- not run: why -->      for installing, hardware, and fragments
    <!-- exit status 1 -->     its last command ends so
    <!-- until stopped -->     each line serves or watches, and is stopped once it says so
"""

import os
import re
import signal
import subprocess
import sys
from contextlib import chdir, nullcontext
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:^<!-- ([^\n]*) -->\n+)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
READY = ("Open http", "Watching")
PATIENCE_S = 300


def shell(script, folder):
    programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.Popen(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=folder,
        env={**os.environ, "PATH": programs, "UNSHAKEN_DEBUG": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def run_to_the_end(script, folder, status):
    process = shell(script, folder)
    output, _ = process.communicate(timeout=PATIENCE_S)
    assert process.returncode == status, f"{script}\n{output}"


def run_until_ready(script, folder):
    for line in script.replace("\\\n", " ").strip().splitlines():
        process, said = shell(line, folder), ""
        while not any(word in said for word in READY):
            more = process.stdout.readline()
            assert more, f"{line}\nended early:\n{said}"
            said += more
        os.killpg(process.pid, signal.SIGTERM)
        said += process.communicate(timeout=PATIENCE_S)[0]
        assert "Traceback" not in said, f"{line}\n{said}"


def staged(page, folder):
    name = page.stem.lower()
    if not Path(__file__).with_name("stages").joinpath(f"{name}.py").exists():
        return nullcontext()
    return import_module(f"tests.docs.stages.{name}").stage(folder)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run(page, tmp_path):
    namespace = {}
    with chdir(tmp_path), staged(page, tmp_path) as replacements:
        for note, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
            if note.startswith("not run: "):
                continue
            for old, new in (replacements or {}).items():
                code = code.replace(old, new)
            if language == "python":
                exec(compile(code, f"{page.name}:\n{code}", "exec"), namespace)
            elif language == "sh" and note == "until stopped":
                run_until_ready(code, tmp_path)
            elif language == "sh":
                run_to_the_end(code, tmp_path, int(note.removeprefix("exit status ") or 0))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_no_example_escapes_by_its_markup(page):
    text = page.read_text(encoding="utf-8")
    assert {language for _, language, _ in BLOCK.findall(text)}.isdisjoint({"", "console", "bash"})
    assert not re.search(r"^ {4}unshaken ", BLOCK.sub("", text), re.MULTILINE)
