"""The fits of `smrf train`: one after another on this machine, or side by side on a Dask cluster."""

import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Lock
from typing import Any

from smrf_cli.engine.threads import spreading
from smrf_cli.errors import InputError
from smrf_cli.experiment import fitting
from smrf_cli.experiment.cluster import TICK_SECONDS, Cluster, SchedulerLost, TaskFailed
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.plan import Trial
from smrf_cli.experiment.workers import Failure
from smrf_cli.models.registry import FOREST_KINDS
from smrf_cli.notices import notify

# A trial and what came of it; or None, now and then, to let the caller show that time is passing.
Trained = tuple[Trial, fitting.Fitted | Failure] | None


def train_locally(datasets: Mapping[str, Dataset], trials: Sequence[Trial], threads: int) -> Iterator[Trained]:
    """Ctrl-C reaches only the main thread, and only between kernels, so it must not be the one to run them."""
    for trial in trials:
        pool = ThreadPoolExecutor(1)
        future = pool.submit(_attempt, datasets[trial.dataset], trial, threads)
        pool.shutdown(wait=False)
        while not wait([future], TICK_SECONDS).done:
            yield None
        yield trial, future.result()


def _attempt(dataset: Dataset, trial: Trial, threads: int) -> fitting.Fitted | Failure:
    variants = [variant._replace(settings=variant.settings.for_training()) for variant in trial.variants]
    (split,) = trial.splits
    try:
        return fitting.train(dataset, replace(trial, variants=variants), split, threads)
    except InputError as error:
        return Failure(str(error), bad_input=True)
    except TaskFailed as error:
        return Failure(str(error), bad_input=False)


def _attempt_remotely(dataset: Dataset, trial: bytes, most_threads: int) -> fitting.Fitted | Failure:
    from distributed import get_worker

    return _attempt(dataset, pickle.loads(trial), min(most_threads, get_worker().state.nthreads))


@dataclass
class ClusterTraining:
    """Forests are fitted here, with their trees grown by the workers. Each other model is fitted by one worker.

    `train` keeps nothing from which to resume. So if the scheduler is lost, this machine does what is left.
    """

    cluster: Cluster
    datasets: Mapping[str, Dataset]
    threads: int  # of this machine
    _loss_told: Lock = field(default_factory=Lock)  # taken for good by the thread that tells

    def train(self, trials: Sequence[Trial]) -> Iterator[Trained]:
        """In the order in which they end."""
        forests = [trial for trial in trials if trial.variants[0].settings.kind in FOREST_KINDS]
        unfinished = [trial for trial in trials if trial not in forests]
        remote = self._submit(unfinished)
        at_once = max(1, min(len(forests), self.threads))
        pool = ThreadPoolExecutor(at_once)
        try:
            local = {pool.submit(self._train_forest, trial, self.threads // at_once): trial for trial in forests}
            for future in self.cluster.as_completed([*remote, *local]):
                if future is None:
                    yield None
                elif future in local:
                    yield local.pop(future), future.result()
                elif result := self._fetch(future):
                    unfinished.remove(remote[future])
                    yield remote.pop(future), result
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        yield from train_locally(self.datasets, unfinished, self.threads)

    def spread(self, function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        """An `engine.threads.Spreader`."""
        try:
            yield from self.cluster.stream(function, items)
        except SchedulerLost:
            self._tell_of_loss()

    def _train_forest(self, trial: Trial, threads: int) -> fitting.Fitted | Failure:
        with spreading(self.spread):
            return _attempt(self.datasets[trial.dataset], trial, threads)

    def _submit(self, trials: Sequence[Trial]) -> dict[Any, Trial]:
        """By their futures."""
        if not trials:
            return {}
        try:
            held = {name: self.cluster.hold(self.datasets[name]) for name in {trial.dataset for trial in trials}}
            most_threads = max(1, sum(self.cluster.threads().values()) // len(trials))
            submit = partial(self.cluster.submit, _attempt_remotely)
            return {submit(held[trial.dataset], pickle.dumps(trial), most_threads): trial for trial in trials}
        except SchedulerLost:
            self._tell_of_loss()
            return {}

    def _fetch(self, future: Any) -> fitting.Fitted | Failure | None:
        try:
            return self.cluster.result(future)
        except TaskFailed as error:
            return Failure(str(error), bad_input=False)
        except SchedulerLost:
            self._tell_of_loss()
            return None

    def _tell_of_loss(self) -> None:
        if self._loss_told.acquire(blocking=False):
            notify(
                f"The scheduler at {self.cluster.address} was lost. Finished models and trees are kept, and this "
                "machine does the rest."
            )
