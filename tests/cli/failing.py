"""Making a command fail, and seeing that it left every file as it was."""

import resource
from contextlib import contextmanager
from pathlib import Path


def refusal(cli, command, status=2):
    """Run a command that must fail without touching a file, and return its one line."""

    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = contents()
    ran = cli(*command.split())
    assert (ran.status, ran.out, contents()) == (status, "", before)
    (line,) = (line for line in ran.err.splitlines() if not line.startswith("Compiling"))
    return line


@contextmanager
def files_of_at_most(size):
    """A disk that is full once a file has `size` bytes."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
