"""Where fits run: on this machine's threads, or on a Dask cluster."""

import pickle
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from smrf_cli.engine.compiled import on_first_compilation
from smrf_cli.errors import InputError
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.fitting import Outcome, evaluate
from smrf_cli.experiment.plan import Split, Trial
from smrf_cli.experiment.store import code_versions
from smrf_cli.notices import notify

Result = TypeVar("Result")
Jobs = Mapping[str, tuple[Trial, Split]]  # by key


@dataclass
class Failure:
    message: str
    bad_input: bool


# A key and what came of it; or None, now and then, to let the caller show that time is passing.
Finished = tuple[str, Outcome | Failure] | None


def attempt(dataset: Dataset, job: tuple[Trial, Split], threads: int) -> Outcome | Failure:
    try:
        return evaluate(dataset, *job, threads)
    except InputError as error:
        return Failure(str(error), True)
    except Exception as error:  # one fit's fault must not cost the others
        return Failure(f"{type(error).__name__}: {error}", False)


def announcing_compilation() -> AbstractContextManager[object]:
    line = "Compiling kernels for this machine, which may take a minute. Later runs load them from a cache."
    return on_first_compilation(partial(notify, line))


def off_main_thread(work: Callable[[], Result], tick: Callable[[int], object]) -> Result:
    """Ctrl-C reaches only the main thread, and only between kernels, so it must not be the one to run them."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    while not wait([future], 1).done:
        tick(0)
    return future.result()


def run_locally(datasets: Mapping[str, Dataset], jobs: Jobs, threads: int) -> Iterator[Finished]:
    """One budget of threads: for separate fits where there are enough of them, and otherwise within each."""
    workers = threads if len(jobs) >= 4 * threads else 1
    threads_each = threads // workers
    # A fit on several threads is charged all the process's time, so it starts only once the last one is stored.
    most_submitted = 2 * workers if threads_each == 1 else 1
    pool = ThreadPoolExecutor(workers)
    waiting = list(jobs)[::-1]
    running: dict[Future[Outcome | Failure], str] = {}
    try:
        while waiting or running:
            while waiting and len(running) < most_submitted:
                job = jobs[key := waiting.pop()]
                running[pool.submit(attempt, datasets[job[0].dataset], job, threads_each)] = key
            done, _ = wait(running, 1, FIRST_COMPLETED)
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
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no scheduler answers. Start one with `dask scheduler`.") from error
    with client:
        # A task, unlike scattered data, is kept by the scheduler and outlives the worker that held its result.
        needed = {trial.dataset for trial, _ in jobs.values()}
        remote = {name: client.submit(pickle.loads, pickle.dumps(datasets[name]), pure=False) for name in needed}
        futures = {
            client.submit(
                _attempt_remotely, remote[job[0].dataset], pickle.dumps(job), code_versions(), pure=False
            ): key
            for key, job in jobs.items()
        }
        for future in _as_completed(client, list(futures), address):
            if future is None:
                yield None
                continue
            try:
                result = future.result()
            except Exception as error:  # the cluster gave up on it
                result = Failure(f"{type(error).__name__}: {error}", False)
            yield futures.pop(future), result


def _as_completed(client: Any, futures: list[Any], address: str) -> Iterator[Any]:
    """Each future as it ends, and None for each second in which none does. Says when the cluster has no workers."""
    ended: SimpleQueue[Any] = SimpleQueue()
    for future in futures:
        future.add_done_callback(ended.put)
    remaining = len(futures)
    was_deserted = False
    while remaining:
        try:
            future = ended.get(timeout=1)
        except Empty:
            deserted = _has_no_workers(client)
            if deserted and not was_deserted:
                notify(f"Waiting for a Dask worker: the scheduler has none. Start one with `dask worker {address}`.")
            was_deserted = deserted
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
        return Failure(
            f"a worker has another version of {', '.join(differing)}. Install the same on all machines.", False
        )
    threadpool_limits(1)
    return attempt(dataset, pickle.loads(job), 1)
