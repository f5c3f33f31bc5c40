"""Real processes and a real Dask cluster on loopback, whose workers are killed."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster

import unshaken
from tests.dying import answer_or_die, check_or_die
from tests.fleets import write_van
from unshaken.fleet import cluster, job, work
from unshaken.fleet.local import processes
from unshaken.fleet.scheduling import run_all

PATIENCE_S = 120


def wait_until(condition):
    while not condition():
        time.sleep(0.02)


@contextmanager
def deadline():
    """Fails what hangs, and again whatever hangs in cleaning up after it."""
    handler = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("it hangs"))
    signal.setitimer(signal.ITIMER_REAL, PATIENCE_S, PATIENCE_S / 10)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)


@pytest.fixture(autouse=True)
def _in_time():
    with deadline():
        yield


@pytest.fixture
def logs(cli):
    for seed, name in enumerate(("a", "b", "c", "poison")):
        write_van(Path(f"logs/{name}.csv"), seed)
    cut_off = Path("logs/c.csv")
    cut_off.write_bytes(cut_off.read_bytes()[:-15])
    return Path("logs")


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    import dask

    folder = tmp_path_factory.mktemp("dask")
    with ExitStack() as stack:
        stack.enter_context(dask.config.set({"distributed.scheduler.allowed-failures": 0}))
        with deadline():
            workers = LocalCluster(
                n_workers=2,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                worker_dashboard_address="127.0.0.1:0",
                local_directory=str(folder),
                silence_logs=100,
            )
            client = stack.enter_context(Client(stack.enter_context(workers)))
        yield client
        with deadline():
            stack.close()


@pytest.mark.parametrize("where", ["processes", "cluster"])
def test_a_killed_worker_costs_at_most_the_log_that_killed_it(cli, logs, monkeypatch, dask, where):
    here = cli("check", logs, "--no-report", "--json")
    options = ["--scheduler", dask.scheduler.address] if where == "cluster" else ["--jobs", 2]
    monkeypatch.setattr(work, "run", check_or_die)
    ran = cli("check", logs, "--out", "out", "--json", *options)
    assert [error["source"] for error in ran.json["errors"]] == ["logs/poison.csv"], ran.err
    assert (ran.status, ran.json["recordings"]) == (2, here.json["recordings"][:3])
    warning, error = (line for line in ran.err.splitlines() if "Compiling" not in line)
    assert warning.startswith("warning: logs/c.csv")
    assert warning in here.err
    assert error.startswith("error: logs/poison.csv: its worker died")
    assert len(list(Path("out/recordings").iterdir())) == 3


def test_a_worker_that_differs_is_named_before_any_work(cli, logs, dask, monkeypatch):
    def refusal():
        ran = cli("check", logs, "--out", "out", "--scheduler", dask.scheduler.address)
        assert (ran.status, ran.out, ran.err.count("\n"), Path("out").exists()) == (2, "", 1, False)
        return ran.err

    with monkeypatch.context() as patch:
        patch.setattr(cluster, "__version__", "9.9")
        assert f"has unshaken {unshaken.__version__}; install 9.9 there" in refusal()

    compare = cluster.Cluster._on_each
    for problem, change in (("has other content in", Path.touch), ("cannot read", Path.unlink)):

        def seen_elsewhere(self, function, argument, change=change):
            if function is cluster.quick_digests:
                Path("logs/a.csv").write_text(change.__name__)
                change(Path("logs/a.csv"))
            return compare(self, function, argument)

        monkeypatch.setattr(cluster.Cluster, "_on_each", seen_elsewhere)
        assert f"{problem} {Path.cwd()}/logs/a.csv" in refusal()


def test_a_late_worker_compares_each_log_itself(logs):
    given = job.Job("logs/a.csv", Path.cwd(), job.Recipe(), {}, False, log_digest="other")
    assert "logs/a.csv has changed, or is another file on the worker" in job.run(given).error


def test_a_cluster_without_workers_or_scheduler_gets_one_line(cli, logs, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_S", 0)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty:
        address = empty.scheduler_address
        assert "has had no worker" in cli("check", logs, "--scheduler", address).err
    monkeypatch.setattr(cluster, "CONNECT_S", 0.2)
    ran = cli("check", logs, "--scheduler", address)
    assert (ran.status, ran.err.count("\n"), "no Dask scheduler answers" in ran.err) == (2, 1, True)


def test_a_worker_that_dies_halfway_through_its_answer_is_noticed():
    with processes(2) as workers:
        answers = dict(run_all(answer_or_die, ["cut off", "whole"], workers))
    assert answers == {"cut off": None, "whole": "whole"}


def test_only_a_few_items_are_taken_ahead():
    class Threads(ThreadPoolExecutor):
        count, death = 3, MemoryError

        def watch(self):
            pass

    taken = []
    with Threads(3) as workers:
        items = (taken.append(number) or number for number in range(200))
        for done, (item, result) in enumerate(run_all(str, items, workers)):
            assert (result, len(taken) - done <= 6) == (str(item), True)
    assert done == 199


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_the_next_resumes(cli, monkeypatch, stop):
    for seed in range(30):
        write_van(Path(f"logs/{seed}.csv"), seed, readings=100, only="wheel A")
    words = [sys.executable, "-m", "unshaken", "check", "logs", "--out", "out", "--jobs", "2"]
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    command = subprocess.Popen(words, stderr=subprocess.PIPE, text=True, start_new_session=True)
    wait_until(lambda: any(Path("out").glob(".records/[!.]*")))
    children = psutil.Process(command.pid).children(recursive=True)
    os.killpg(command.pid, stop)
    said = [line for line in command.communicate()[1].splitlines() if "Compiling" not in line]
    if stop == signal.SIGINT:
        assert (command.returncode, said) == (130, ["error: interrupted"])
        assert not [*Path("out").rglob(".partial*"), *Path().glob("unshaken-*")]
    else:
        assert (command.returncode, said) == (-stop, [])

    def has_ended(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_ended, children)))
    kept = len(list(Path("out").glob(".records/[!.]*")))
    monkeypatch.setattr(work, "_MOST_LOGS_HERE", 100)
    fleet = unshaken.check_fleet("logs", out="out")
    assert (fleet.reused, len(fleet.entries)) == (kept, 30)
