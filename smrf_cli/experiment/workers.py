"""Where fits run: on this machine's threads, or on a Dask cluster."""

import pickle
from collections import deque
from collections.abc import Hashable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import NamedTuple

from smrf_cli.errors import InputError
from smrf_cli.experiment.cluster import TICK_SECONDS, Cluster, SchedulerLost, TaskFailed, connect
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.fitting import Outcome, evaluate
from smrf_cli.experiment.plan import Split, Trial
from smrf_cli.experiment.table_dataset import TableDataset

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


def _sharing_trees(datasets: Mapping[str, Dataset], jobs: Jobs) -> list[list[str]]:
    """The keys in groups. The fits of one would grow the same trees, as forests do that only vote differently."""
    groups: dict[Hashable, list[str]] = {}
    for key, (trial, split) in jobs.items():
        growing = trial.variants[0].settings.growing_settings()
        can_share = growing and not trial.tuning and isinstance(datasets[trial.dataset], TableDataset)
        groups.setdefault((trial.dataset, split, growing) if can_share else key, []).append(key)
    return list(groups.values())


def _attempt_together(dataset: Dataset, jobs: list[Job], threads: int) -> list[Outcome | Failure]:
    """Each is charged the time of the first, which grew the trees."""
    if len(jobs) > 1 and isinstance(dataset, TableDataset):
        dataset = replace(dataset, grown={})
    results = [attempt(dataset, job, threads) for job in jobs]
    outcomes = [each for each in results if isinstance(each, Outcome)]
    for later in outcomes[1:]:
        for own, first in zip(later.statistics, outcomes[0].statistics, strict=True):
            own["fit_seconds"] = first["fit_seconds"]
    return results


def run_locally(datasets: Mapping[str, Dataset], jobs: Jobs, threads: int) -> Iterator[Finished]:
    """One budget of threads: for separate fits where there are enough of them, and otherwise within each."""
    waiting = deque(_sharing_trees(datasets, jobs))
    workers = threads if len(waiting) >= LEAST_FITS_PER_THREAD * threads else 1
    threads_each = threads // workers
    # A fit on several threads is charged all the process's time, so it starts only once the last one is stored.
    most_submitted = 2 * workers if threads_each == 1 else 1
    pool = ThreadPoolExecutor(workers)
    running: dict[Future[list[Outcome | Failure]], list[str]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < most_submitted:
                keys = waiting.popleft()
                group = [jobs[key] for key in keys]
                future = pool.submit(_attempt_together, datasets[group[0].trial.dataset], group, threads_each)
                running[future] = keys
            done, _ = wait(running, TICK_SECONDS, FIRST_COMPLETED)
            yield None
            for future in done:
                yield from zip(running.pop(future), future.result(), strict=True)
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
