"""Where fits run: on this machine's threads, or on a Dask cluster."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import threadpool_limits

from smrf_cli.errors import InputError
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.fitting import Outcome, evaluate
from smrf_cli.experiment.plan import Split, Trial
from smrf_cli.experiment.store import code_versions
from smrf_cli.notices import notify

Result = TypeVar("Result")

TICK_SECONDS = 1  # between signs of life while no fit ends
CONNECT_SECONDS = 10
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


def off_main_thread(work: Callable[[], Result], tick: Callable[[int], object]) -> Result:
    """Ctrl-C reaches only the main thread, and only between kernels, so it must not be the one to run them."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    while not wait([future], TICK_SECONDS).done:
        tick(0)
    return future.result()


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
    """Data and results travel over the connection, so workers need no shared disk."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Run: pip install distributed") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no scheduler answers. Start one with `dask scheduler`.") from error
    with client:
        # A task, unlike scattered data, is kept by the scheduler and outlives the worker that held its result.
        needed = {job.trial.dataset for job in jobs.values()}
        remote = {name: client.submit(pickle.loads, pickle.dumps(datasets[name]), pure=False) for name in needed}
        futures = {}
        for key, job in jobs.items():
            dataset = remote[job.trial.dataset]
            future = client.submit(_attempt_remotely, dataset, pickle.dumps(job), code_versions(), pure=False)
            futures[future] = key
        for future in _as_completed(client, list(futures), address):
            if future is None:
                yield None
                continue
            try:
                result = future.result()
            except Exception as error:  # the cluster gave up on it
                result = Failure(f"{type(error).__name__}: {error}", bad_input=False)
            yield futures.pop(future), result


def _as_completed(client: Any, futures: list[Any], address: str) -> Iterator[Any]:
    """Each future as it ends, and None for each second in which none does. Says when the cluster has no workers."""
    ended: SimpleQueue[Any] = SimpleQueue()
    for future in futures:
        future.add_done_callback(ended.put)
    remaining = len(futures)
    had_no_workers = False
    while remaining:
        try:
            future = ended.get(timeout=TICK_SECONDS)
        except Empty:
            has_no_workers = _has_no_workers(client)
            if has_no_workers and not had_no_workers:
                notify(f"Waiting for a Dask worker: the scheduler has none. Start one with `dask worker {address}`.")
            had_no_workers = has_no_workers
            yield None
        else:
            remaining -= 1
            yield future


def _has_no_workers(client: Any) -> bool:
    with suppress(OSError):  # a lost scheduler fails the fits, which says more
        return client.status == "running" and not client.nthreads()
    return False


def _attempt_remotely(dataset: Dataset, job: bytes, versions: dict[str, str]) -> Outcome | Failure:
    if differing := [name for name, version in versions.items() if code_versions()[name] != version]:
        message = f"a worker has another version of {', '.join(differing)}. Install the same on all machines."
        return Failure(message, bad_input=False)
    threadpool_limits(1)
    return attempt(dataset, pickle.loads(job), threads=1)
