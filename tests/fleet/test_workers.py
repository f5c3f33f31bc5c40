"""Real processes and a real Dask cluster on loopback, whose workers are killed."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster

import unshaken
from tests.fleets import write_van
from unshaken.fleet import cluster, job, work
from unshaken.fleet.local import processes
from unshaken.fleet.scheduling import run_all

PATIENCE_S = 120


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def deadly():
    """A job that dies of `poison.csv` always, and of the first log once. It is sent by value."""
    real = job.run

    def run(one):
        outcome = real(one)  # Dask does not replace a worker that dies as it starts
        died = one.folder / "died"
        if "poison" in one.source or not died.exists():
            died.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return outcome

    return run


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
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            local_directory=str(folder),
            silence_logs=100,
        ) as workers,
        Client(workers) as client,
    ):
        yield client


@pytest.mark.parametrize("where", ["processes", "cluster"])
def test_a_killed_worker_costs_at_most_the_log_that_killed_it(
    cli, logs, monkeypatch, request, where
):
    here = cli("check", logs, "--no-report", "--json")
    options = ["--jobs", 2]
    if where == "cluster":
        options = ["--scheduler", request.getfixturevalue("dask").scheduler.address]
    monkeypatch.setattr(work, "run", deadly())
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
    def answer(text):
        def send_half(self, message):
            os.write(self.fileno(), bytes(message)[: len(message) // 2])
            os.kill(os.getpid(), signal.SIGKILL)

        if text == "cut off":
            Connection._send = send_half
        return text

    with processes(2) as workers:
        answers = dict(run_all(answer, ["cut off", "whole"], workers))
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


def test_ctrl_c_leaves_no_process_and_no_broken_file_and_the_next_run_resumes(cli, monkeypatch):
    for seed in range(30):
        write_van(Path(f"logs/{seed}.csv"), seed, readings=100, only="wheel A")
    words = [sys.executable, "-m", "unshaken", "check", "logs", "--out", "out", "--jobs", "2"]
    command = subprocess.Popen(words, stderr=subprocess.PIPE, text=True, start_new_session=True)
    wait_until(lambda: any(Path("out").glob(".records/[!.]*")))
    children = psutil.Process(command.pid).children(recursive=True)
    os.killpg(command.pid, signal.SIGINT)
    said = command.communicate(timeout=PATIENCE_S)[1].splitlines()
    assert [line for line in said if "Compiling" not in line] == ["error: interrupted"]
    assert command.returncode == 130

    def has_ended(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_ended, children)))
    assert not list(Path("out").rglob(".partial*"))
    kept = len(list(Path("out/.records").iterdir()))
    monkeypatch.setattr(work, "_MOST_LOGS_HERE", 100)
    fleet = unshaken.check_fleet("logs", out="out")
    assert (fleet.reused, len(fleet.entries)) == (kept, 30)
