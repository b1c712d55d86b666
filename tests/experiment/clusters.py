"""A Dask cluster on this machine, whose workers are processes that a test may kill."""

import subprocess
import sys
from contextlib import contextmanager
from typing import Any, NamedTuple

import pytest

LOCAL = {"host": "127.0.0.1", "protocol": "tcp", "scheduler_port": 0, "dashboard_address": None}


class Started(NamedTuple):
    address: str
    workers: list[subprocess.Popen]
    dask: Any


@contextmanager
def local_cluster(home, workers=2):
    """`home` is the workers' current folder, where they find none of the test's files."""
    distributed = pytest.importorskip("distributed")
    home.mkdir()
    with distributed.LocalCluster(n_workers=0, **LOCAL) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        options = ["--host", "127.0.0.1", "--no-nanny", "--no-dashboard", "--nthreads", "1"]
        started = [subprocess.Popen([*command, *options], cwd=home, stderr=subprocess.DEVNULL) for _ in range(workers)]
        try:
            cluster.wait_for_workers(workers, timeout=100)
            yield Started(cluster.scheduler_address, started, cluster)
        finally:
            for process in started:
                process.kill()
                process.wait()
