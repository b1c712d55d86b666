"""`smrf predict` as a stream. The calling thread reads and writes, while others or a cluster predict and encode."""

import math
import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import pandas as pd

from smrf_cli.data.options import NewDataOptions
from smrf_cli.engine.threads import serial_algebra
from smrf_cli.errors import InputError
from smrf_cli.models.base import Model
from smrf_cli.models.predictions import PredictionOptions
from smrf_cli.models.tables.model import TableModel
from smrf_cli.models.tables.prediction_files import Batch, NewTable, check_options, predict_batch
from smrf_cli.notices import progress_bar

if TYPE_CHECKING:
    from smrf_cli.experiment.cluster import Cluster

Part = TypeVar("Part")

MOST_LOCAL_BATCHES = 4  # that are predicted at once; further threads share them, so that memory does not grow
BATCHES_PER_WORKER_THREAD = 2  # one runs while the next travels


class _Hands(NamedTuple):
    """Whoever works on batches."""

    start: Callable[[Batch], Any]  # gives a future
    result: Callable[[Any], Any]
    room: Callable[[], int]  # for batches that are started and not yet written


@dataclass(frozen=True)
class Prediction:
    model: Model
    path: Path
    edges: Path | None
    given: NewDataOptions
    options: PredictionOptions
    jobs: int
    scheduler: str | None = None

    def parts(self, encode: Callable[[pd.DataFrame], Part]) -> Generator[Part, None, None]:
        """The predictions of consecutive rows, each through `encode`. Graphs make one part."""
        model = self.model
        if not isinstance(model, TableModel):
            if self.scheduler:
                raise InputError("--scheduler spreads a table's rows, but this model reads graphs. Leave it out.")
            yield encode(model.predict_file(self.path, self.edges, self.given, self.jobs, self.options))
            return
        check_options(model, self.options)
        with ExitStack() as stack:
            cluster = stack.enter_context(_connected(self.scheduler)) if self.scheduler else None
            with _bar("Checking") as bar:
                table = NewTable(model, self.path, self.edges, self.given, self.options, bar.update)
            work = partial(_predict, model, self.options, encode)
            batch_count = math.ceil(len(table) / table.batch_rows)
            hands = _workers(cluster, work) if cluster else stack.enter_context(_threads(work, self.jobs, batch_count))
            bar = stack.enter_context(_bar("Predicting", len(table)))
            for length, part in _in_order(hands, table.batches()):
                bar.update(length)
                yield part


def _bar(title: str, total: int | None = None) -> Any:
    return progress_bar(total=total, unit=" rows", desc=title, unit_scale=True)


def _predict(
    model: TableModel, options: PredictionOptions, encode: Callable[[pd.DataFrame], Part], batch: Batch, jobs: int = 1
) -> tuple[int, Part]:
    return len(batch.features), encode(predict_batch(model, batch, options, jobs))


def _in_order(hands: _Hands, batches: Iterable[Batch]) -> Iterator[Any]:
    """Reading waits for writing, which bounds the memory."""
    started: deque[Any] = deque()
    for batch in batches:
        started.append(hands.start(batch))
        while len(started) > hands.room():
            yield hands.result(started.popleft())
    while started:
        yield hands.result(started.popleft())


@contextmanager
def _threads(work: Callable[..., Any], jobs: int, batch_count: int) -> Iterator[_Hands]:
    at_once = min(jobs, batch_count, MOST_LOCAL_BATCHES)
    pool = ThreadPoolExecutor(at_once)
    start = partial(pool.submit, work, jobs=math.ceil(jobs / at_once))
    try:
        with serial_algebra():  # as on a worker
            yield _Hands(start, Future.result, lambda: at_once)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _connected(address: str) -> Iterator["Cluster"]:
    from smrf_cli.experiment.cluster import SchedulerLost, TaskFailed, connect

    try:
        with connect(address) as cluster:
            yield cluster
    except SchedulerLost as error:
        raise InputError(f"--scheduler {address}: the scheduler was lost. Run again, with one or without.") from error
    except TaskFailed as error:
        raise InputError(f"--scheduler {address}: some rows could not be predicted: {error}") from error


def _workers(cluster: "Cluster", work: Callable[[Batch], Any]) -> _Hands:
    """They take turns: left to itself, Dask would queue the batches at the one worker that has the model."""
    held = cluster.hold(work)
    turns = count()

    def slots() -> list[str]:
        return [worker for worker, threads in cluster.threads().items() for _ in range(threads)] or [""]

    def start(batch: Batch) -> Any:
        workers = slots()
        return cluster.submit(_work_remotely, held, pickle.dumps(batch), worker=workers[next(turns) % len(workers)])

    return _Hands(start, cluster.result, lambda: BATCHES_PER_WORKER_THREAD * len(slots()))


def _work_remotely(work: Callable[[Batch], Any], batch: bytes) -> Any:
    return work(pickle.loads(batch))
