"""A Dask cluster. Data and results travel over the connection, so workers need no shared disk."""

import hashlib
import logging
import pickle
from collections import OrderedDict, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import cycle
from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from smrf_cli.errors import InputError
from smrf_cli.experiment.store import code_versions
from smrf_cli.notices import notify

TICK_SECONDS = 1  # between signs of life while no task ends
CONNECT_SECONDS = 10
LEAST_SHARED_BYTES = 2**14  # a smaller array costs less to send again than a task of its own would
KEPT_FUNCTIONS = 8  # the cluster keeps the arrays of this many of the largest: those of some inner folds and the whole


class SchedulerLost(Exception):
    """It died, or the connection to it did."""


class TaskFailed(Exception):
    """A task raised an error other than for bad input, or the cluster gave up on it."""


class _Held(NamedTuple):
    future: Any
    size: int  # in bytes


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    try:
        import dask.config
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Run: pip install distributed") from error
    # Dask logs a traceback for each thing that a lost scheduler breaks, and warns of data in tasks: see `hold`.
    for name in ("distributed", "distributed.client"):  # the client's has a level of its own
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    quiet = {"distributed.admin.large-graph-warning-threshold": "1PB"}
    with dask.config.set(quiet | {"distributed.comm.timeouts.connect": f"{CONNECT_SECONDS}s"}):
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except Exception as error:  # whatever else listens there fails the greeting in its own way
            raise InputError(
                f"--scheduler {address}: no scheduler answers. Start one with `dask scheduler`."
            ) from error
        try:
            yield Cluster(client, address)
        finally:
            with suppress(OSError):
                client.close()


class Cluster:
    """Any thread may use it. Its methods raise `SchedulerLost`."""

    def __init__(self, client: Any, address: str) -> None:
        self.address = address
        self._client = client
        self._is_lost = False
        self._had_no_workers = False
        self._lock = Lock()
        self._arrays: OrderedDict[bytes, _Held] = OrderedDict()  # by their digests, the last used last
        self._largest_function = 0  # in bytes

    def hold(self, value: object) -> Any:
        """A future to pass to tasks. Its value reaches each worker that needs it once.

        A task, unlike scattered data, is kept by the scheduler and outlives the worker that held its result.
        """
        with self._connection():
            return self._client.submit(pickle.loads, pickle.dumps(value), pure=False)

    def submit(self, function: Callable[..., Any], *arguments: Any, worker: str | None = None) -> Any:
        """A future for `result`. `worker` is only a wish."""
        placing = {"workers": [worker], "allow_other_workers": True} if worker else {}
        with self._connection():
            return self._client.submit(_run_task, code_versions(), function, *arguments, pure=False, **placing)

    def result(self, future: Any) -> Any:
        """Waits for it. Raises the task's InputError, or `TaskFailed`."""
        while True:
            with self._connection():
                try:
                    return pickle.loads(future.result(TICK_SECONDS))
                except Exception as error:
                    if future.status == "error":
                        failure = error
                        break
                    if not isinstance(error, TimeoutError):
                        raise
            self._notice_lack_of_workers()
        if isinstance(failure, InputError | TaskFailed):
            raise failure
        raise TaskFailed(f"{type(failure).__name__}: {failure}") from failure

    def as_completed(self, futures: Collection[Any]) -> Iterator[Any]:
        """Each future as it ends, and None for each second in which none does. Some may be of this machine's pools."""
        ended: SimpleQueue[Any] = SimpleQueue()
        for future in futures:
            future.add_done_callback(ended.put)
        remaining = len(futures)
        while remaining:
            try:
                future = ended.get(timeout=TICK_SECONDS)
            except Empty:
                with suppress(SchedulerLost):  # which ends its futures, and their results say so
                    self._notice_lack_of_workers()
                yield None
            else:
                remaining -= 1
                yield future

    def threads(self) -> dict[str, int]:
        """Of each worker, by its address."""
        with self._connection():
            return dict(self._client.nthreads())

    def stream(self, function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        """The function's results, in order. Each worker gets its arrays once, even if other functions hold them too."""
        shared = self._share(function)
        # Left to itself, Dask would queue the tasks at the one worker that has the arrays.
        slots = [worker for worker, count in self.threads().items() for _ in range(count)]
        places = zip(map(pickle.dumps, items), cycle(slots or [""]))
        waiting = deque(self.submit(_call_shared, item, *shared, worker=worker) for item, worker in places)
        while waiting:
            yield self.result(waiting.popleft())

    def _share(self, function: Callable[[Any], Any]) -> list[Any]:
        """Futures of its pickle, and of the large arrays that this leaves out."""
        import cloudpickle  # comes with Dask, and takes closures

        arrays: list[np.ndarray] = []

        def is_small(buffer: pickle.PickleBuffer) -> bool:
            content = np.frombuffer(buffer.raw(), np.uint8)
            if content.size >= LEAST_SHARED_BYTES:
                arrays.append(content)
            return content.size < LEAST_SHARED_BYTES

        pickled = cloudpickle.dumps(function, pickle.HIGHEST_PROTOCOL, buffer_callback=is_small)
        with self._lock:
            futures = [self._hold_array(array) for array in arrays]
            self._largest_function = max(self._largest_function, sum(array.size for array in arrays))
            while sum(held.size for held in self._arrays.values()) > KEPT_FUNCTIONS * self._largest_function:
                self._arrays.popitem(last=False)
        return [self.hold(pickled), *futures]

    def _hold_array(self, array: np.ndarray) -> Any:
        digest = hashlib.sha256(array.data).digest()
        if digest not in self._arrays:
            self._arrays[digest] = _Held(self.hold(array), array.size)
        self._arrays.move_to_end(digest)
        return self._arrays[digest].future

    def _notice_lack_of_workers(self) -> None:
        has_none = not self.threads()
        with self._lock:
            is_news = has_none and not self._had_no_workers
            self._had_no_workers = has_none
        if is_news:
            notify(f"Waiting for a Dask worker: the scheduler has none. Start one with `dask worker {self.address}`.")

    @contextmanager
    def _connection(self) -> Iterator[None]:
        """Dask has many errors for a lost scheduler. One that restarts has forgotten the tasks, so it stays lost."""
        if self._is_lost or self._client.status != "running":
            self._is_lost = True
            raise SchedulerLost
        try:
            yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            self._is_lost = True
            raise SchedulerLost from error


def _run_task(versions: dict[str, str], function: Callable[..., Any], *arguments: Any) -> bytes:
    """The result is pickled here, since Dask's own way may leave its arrays read-only, which kernels do not take."""
    if differing := [name for name, version in versions.items() if code_versions()[name] != version]:
        raise TaskFailed(f"a worker has another version of {', '.join(differing)}. Install the same on all machines.")
    threadpool_limits(1)
    return pickle.dumps(function(*arguments))


def _call_shared(item: bytes, function: bytes, *arrays: np.ndarray) -> Any:
    buffers = [np.require(array, requirements="W") for array in arrays]
    return pickle.loads(function, buffers=buffers)(pickle.loads(item))
