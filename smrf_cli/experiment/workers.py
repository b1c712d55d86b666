"""Where fits run: on this machine's threads, or on a Dask cluster."""

import pickle
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import NamedTuple

from smrf_cli.errors import InputError
from smrf_cli.experiment.cluster import TICK_SECONDS, Cluster, SchedulerLost, TaskFailed, connect
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.fitting import Outcome, evaluate
from smrf_cli.experiment.plan import Split, Trial

LEAST_FITS_PER_THREAD = 4  # with fewer, threads would idle for much of the run while the last fits end


class Job(NamedTuple):
    """One fit."""

    trial: Trial
    split: Split


Jobs = Mapping[str, Job]  # by key


@dataclass
class Failure:
    message: str
    bad_input: bool


# A key and what came of it; or None, now and then, to let the caller show that time is passing.
Finished = tuple[str, Outcome | Failure] | None


def attempt(dataset: Dataset, job: Job, threads: int) -> Outcome | Failure:
    try:
        return evaluate(dataset, job.trial, job.split, threads)
    except InputError as error:
        return Failure(str(error), bad_input=True)
    except Exception as error:  # one fit's fault must not cost the others
        return Failure(f"{type(error).__name__}: {error}", bad_input=False)


def run_locally(datasets: Mapping[str, Dataset], jobs: Jobs, threads: int) -> Iterator[Finished]:
    """One budget of threads: for separate fits where there are enough of them, and otherwise within each."""
    workers = threads if len(jobs) >= LEAST_FITS_PER_THREAD * threads else 1
    threads_each = threads // workers
    # A fit on several threads is charged all the process's time, so it starts only once the last one is stored.
    most_submitted = 2 * workers if threads_each == 1 else 1
    pool = ThreadPoolExecutor(workers)
    waiting = deque(jobs)
    running: dict[Future[Outcome | Failure], str] = {}
    try:
        while waiting or running:
            while waiting and len(running) < most_submitted:
                key = waiting.popleft()
                job = jobs[key]
                future = pool.submit(attempt, datasets[job.trial.dataset], job, threads_each)
                running[future] = key
            done, _ = wait(running, TICK_SECONDS, FIRST_COMPLETED)
            yield None
            yield from ((running.pop(future), future.result()) for future in done)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def run_on_dask(datasets: Mapping[str, Dataset], jobs: Jobs, address: str) -> Iterator[Finished]:
    try:
        with connect(address) as cluster:
            yield from _run_on(cluster, datasets, jobs)
    except SchedulerLost as error:
        raise InputError(
            f"--scheduler {address}: the scheduler was lost. Finished fits are kept, so run the command again, with a "
            "scheduler or without."
        ) from error


def _run_on(cluster: Cluster, datasets: Mapping[str, Dataset], jobs: Jobs) -> Iterator[Finished]:
    held = {name: cluster.hold(datasets[name]) for name in {job.trial.dataset for job in jobs.values()}}
    keys = {
        cluster.submit(_attempt_remotely, held[job.trial.dataset], pickle.dumps(job)): key for key, job in jobs.items()
    }
    for future in cluster.as_completed(list(keys)):
        if future is None:
            yield None
            continue
        try:
            result = cluster.result(future)
        except TaskFailed as error:
            result = Failure(str(error), bad_input=False)
        yield keys.pop(future), result


def _attempt_remotely(dataset: Dataset, job: bytes) -> Outcome | Failure:
    return attempt(dataset, pickle.loads(job), threads=1)
