"""From a spec to the list of fits that it asks for. Bad input stops here, before any work is done."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from smrf_cli.engine.fold import Fold
from smrf_cli.errors import InputError, suggest
from smrf_cli.evaluation.folds import assign_folds
from smrf_cli.evaluation.metrics import DIRECTIONS, METRICS
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.recurrence import compared_rows
from smrf_cli.experiment.spec_file import SpecFile, Variant
from smrf_cli.experiment.spec_text import Keys
from smrf_cli.models.registry import KINDS, READABLE_KINDS, learns_from, settings_type
from smrf_cli.models.settings import Tuning

MOST_FINAL_SHARE = 1 / 8  # of the folds' work, which ten folds meet
LEAST_TESTED = 0.5  # of the examples, below which folds in time and space get a warning
SHARE_PARTS = 100  # a `test_share` is met to one per cent


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    train: np.ndarray
    test: np.ndarray
    seed: int


@dataclass(frozen=True, eq=False)
class Trial:
    """One model on one data set: a fit for each split."""

    dataset: str
    model: str
    family: str  # the model's name in the spec, before its grid was expanded
    variants: list[Variant]  # several only if they are to be tuned
    tuning: Tuning | None
    splits: list[Split]
    final: Split | None = None  # one more fit, on all training data, which is shown and never scored
    is_yardstick: bool = False  # a baseline that the spec does not name, which only reports show
    has_responses: bool = True  # a grid's later models have none, since no report shows them
    interval: float = 0  # the level at which intervals are tested, if they are

    @property
    def fits(self) -> list[Split]:
        return [*self.splits, self.final] if self.final else self.splits

    @property
    def described(self) -> Split:
        """The fit whose trees are kept."""
        return self.final or self.splits[0]


def plan_training(file: SpecFile, datasets: dict[str, Dataset]) -> list[Trial]:
    splits = {
        name: [Split("all", np.arange(each.training_size), np.arange(0), file.spec.seed)]
        for name, each in datasets.items()
    }
    return list(_plan(file, datasets, splits))


def plan_evaluation(file: SpecFile, datasets: dict[str, Dataset]) -> list[Trial]:
    splits = {name: list(_splits(file, name, dataset)) for name, dataset in datasets.items()}
    trials = [replace(each, interval=file.spec.evaluation.interval) for each in _plan(file, datasets, splits)]
    return [*_with_final_fits(file, datasets, trials), *_yardsticks(trials)]


def _with_final_fits(file: SpecFile, datasets: dict[str, Dataset], trials: list[Trial]) -> Iterator[Trial]:
    """For reports, a model is also fitted as `train` would fit it. Of a grid, they show only the first."""
    seen = set()
    for trial in trials:
        dataset = datasets[trial.dataset]
        is_first = (trial.dataset, trial.family) not in seen
        seen.add((trial.dataset, trial.family))
        if not is_first:
            yield replace(trial, has_responses=False)
        elif trial.dataset not in file.grid_points and _merits_final_fit(trial, dataset, in_study=len(datasets) > 1):
            # Its "test" rows are training rows, from which examples are picked to explain.
            size = dataset.training_size
            yield replace(trial, final=Split("all", np.arange(size), compared_rows(size), file.spec.seed))
        else:
            yield trial


def _merits_final_fit(trial: Trial, dataset: Dataset, in_study: bool) -> bool:
    """A readable model differs much from fold to fold. A forest does not, unless the first has only the early rows."""
    kind = trial.variants[0].settings.kind
    if kind == "baseline" or len(trial.splits[0].train) == dataset.training_size:
        return False
    is_cheap = dataset.training_size <= MOST_FINAL_SHARE * sum(len(split.train) for split in trial.splits)
    return kind in READABLE_KINDS or dataset.order is not None or (is_cheap and not in_study)


def _yardsticks(trials: list[Trial]) -> Iterator[Trial]:
    """A baseline for each data set that has none."""
    covered = {trial.dataset for trial in trials if trial.variants[0].settings.kind == "baseline"}
    splits = {trial.dataset: trial.splits for trial in trials if trial.dataset not in covered}
    for name, own in splits.items():
        variant = Variant({}, settings_type("baseline").model_validate({}))
        yield Trial(name, "baseline", "baseline", [variant], None, own, is_yardstick=True)


def _plan(file: SpecFile, datasets: dict[str, Dataset], splits: dict[str, list[Split]]) -> Iterator[Trial]:
    if not file.spec.models:
        raise file.error(("models",), "the spec has no models. Add one, such as `models: {tree: {kind: smrf_tree}}`.")
    for name, dataset in datasets.items():
        _check_metrics(file, name, dataset)
        taken: set[str] = set()
        for model, settings in file.spec.models.items():
            if strangers := [each for each in settings.skip if each not in datasets]:
                raise file.error(
                    ("models", model, "skip", strangers[0]), f"there is no such data. {suggest(strangers[0], datasets)}"
                )
            if name in settings.skip:
                continue
            if not learns_from(settings.kind, dataset.holds):
                suitable = ", ".join(kind for kind in KINDS if learns_from(kind, dataset.holds))
                raise file.error(
                    ("models", model),
                    f"{settings.kind} learns from {settings.reads}, but '{name}' holds {dataset.holds}. A CSV is a "
                    f"table only if it has `targets:`. For {dataset.holds}, use one of: {suitable}.",
                )
            try:
                dataset.require_suited(settings.kind)
            except InputError as error:
                raise file.error(("models", model), f"on '{name}', {error}") from None
            variants = file.variants(model)
            for some in [variants] if settings.tune else [[variant] for variant in variants]:
                title = f"{model} ({some[0].label})" if settings.grid and not settings.tune else model
                if title.casefold() in taken:
                    raise file.error(("models", model), f"two models would be named '{title}'. Remove the repeat.")
                taken.add(title.casefold())
                yield Trial(name, title, model, some, settings.tune, splits[name])


def _check_metrics(file: SpecFile, name: str, dataset: Dataset) -> None:
    """Each metric that the spec names must be one that the data set gives."""

    def require(keys: Keys, metric: str, others: list[str]) -> None:
        suitable = [each for each in dataset.metric_names() if each in DIRECTIONS] + others
        if metric not in suitable:
            raise file.error(keys, f"'{name}' has no metric '{metric}'. Choose from: {', '.join(suitable)}.")

    if file.spec.evaluation.metric:
        require(("evaluation", "metric"), file.spec.evaluation.metric, dataset.check_names())
    for model, settings in file.spec.models.items():
        if settings.tune and settings.tune.metric and name not in settings.skip:
            require(("models", model, "tune"), settings.tune.metric, [])
    of_models = [metric for metric in METRICS if metric not in DIRECTIONS]  # such as their size
    for metric in file.spec.data[name].published:
        require(("data", name, "published", metric), metric, dataset.check_names() + of_models)


def _splits(file: SpecFile, name: str, dataset: Dataset) -> Iterator[Split]:
    seed, rows = file.spec.seed, np.arange(len(dataset))
    if dataset.training_size < len(dataset):
        _warn_of_early_tests(name, dataset)
        yield Split("test", rows[: dataset.training_size], rows[dataset.training_size :], seed)
        return
    if dataset.given_folds is None and dataset.dependence.has_blocks:
        yield from _blocked_splits(file, name, dataset)
        return
    if dataset.given_folds is None and file.spec.evaluation.test_share:
        yield from _hold_out(file, name, dataset, file.spec.evaluation.test_share)
        return
    if dataset.given_folds is None:
        assignments = _draw_folds(file, name, dataset)
    else:
        _check_folds(file, name, dataset.given_folds, dataset.groups)
        assignments = [dataset.given_folds]
    tests = [(repeat, fold, each == fold) for repeat, each in enumerate(assignments) for fold in np.unique(each)]
    for (repeat, fold, held), own_seed in zip(
        tests, np.random.SeedSequence(seed).generate_state(len(tests)), strict=True
    ):
        title = f"{repeat}-{fold}" if len(assignments) > 1 else "fold all" if fold == "all" else str(fold)
        yield Split(title, rows[~held], rows[held], int(own_seed))


def _warn_of_early_tests(name: str, dataset: Dataset) -> None:
    if dataset.order is None:
        return
    trained, tested = np.split(dataset.order, [dataset.training_size])
    if early := np.count_nonzero(tested <= np.fmax.reduce(trained)):
        warnings.warn(
            f"'{name}': {early:,} test {dataset.examples} are no later in `order` than the last training one, so the "
            "scores say little about the future.",
            stacklevel=2,
        )


def _blocked_splits(file: SpecFile, name: str, dataset: Dataset) -> Iterator[Split]:
    repeats = file.spec.evaluation.repeats
    if gaps := np.count_nonzero(~dataset.dependence.placed(len(dataset))):
        message = f"{gaps:,} of the {dataset.examples} lack their `order` or `coordinates`, and are in no fold"
        warnings.warn(f"'{name}': {message}. `smrf train` learns from them.", stacklevel=2)
    random = np.random.default_rng(file.spec.seed)
    by_repeat = [_blocked_folds(file, name, dataset, random) for _ in range(repeats)]
    if repeats > 1 and all(np.array_equal(each, by_repeat[0]) for each in by_repeat):
        warnings.warn(f"'{name}': every repeat would have the same folds, so one is run.", stacklevel=2)
        by_repeat = by_repeat[:1]
    tested = sum(np.count_nonzero(fold.test) for fold in by_repeat[0])
    if tested < LEAST_TESTED * len(dataset) and not file.spec.evaluation.test_share:
        warnings.warn(
            f"'{name}': only {tested:,} of the {len(dataset):,} {dataset.examples} can be tested, so the scores are "
            "rough. Fewer folds, or fewer of `order`, `coordinates` and `group`, may test more.",
            stacklevel=2,
        )
    seeds = iter(np.random.SeedSequence(file.spec.seed).generate_state(sum(map(len, by_repeat))).tolist())
    for repeat, folds in enumerate(by_repeat):
        for place, fold in enumerate(folds):
            title = "test" if file.spec.evaluation.test_share else str(place)
            title = f"{repeat}-{title}" if len(by_repeat) > 1 else title
            yield Split(title, np.flatnonzero(fold.train), np.flatnonzero(fold.test), next(seeds))


def _blocked_folds(file: SpecFile, name: str, dataset: Dataset, random: np.random.Generator) -> list[Fold]:
    evaluation = file.spec.evaluation
    dependence = dataset.dependence
    if evaluation.test_share:
        held = dependence.hold_out(evaluation.test_share, random, dataset.labelled())
        folds = [] if held is None else [held]
    else:
        folds = dependence.folds(dataset.strata(), evaluation.folds, random, labelled=dataset.labelled())
    if len(folds) == (1 if evaluation.test_share else evaluation.folds):
        return folds
    source = file.spec.data[name]
    keys = [key for key in ("order", "coordinates", "group") if getattr(source, key)]
    given = " and ".join(f"`{key}`" for key in keys)
    if len(folds) > 1:
        message = f"with {given}, '{name}' has room for {len(folds)} folds, not {evaluation.folds}. Use fewer folds."
        raise file.error(("evaluation", "folds"), message)
    remedy = "Remove one of these keys" if len(keys) > 1 else "Name another column, or remove the key"
    if folds:
        remedy = "Test once, with `evaluation: {test_share: 0.3}`"
    raise file.error(("data", name, keys[0]), f"with {given}, too few examples differ to be cut into folds. {remedy}.")


def _hold_out(file: SpecFile, name: str, dataset: Dataset, share: float) -> Iterator[Split]:
    """One split for each repeat. Its test set is some of many small folds, so it is balanced as they are."""
    evaluation = file.spec.evaluation
    random = np.random.default_rng(file.spec.seed)
    rows = np.arange(len(dataset))
    parts = min(SHARE_PARTS, len(dataset) if dataset.groups is None else len(set(dataset.groups)))
    if parts < 2:
        raise file.error(("evaluation", "test_share"), f"'{name}' cannot be split in two. Add examples or groups.")
    tested = np.clip(round(share * parts), 1, parts - 1)
    # Evenly spaced, since neighbouring folds are dealt the same rare class.
    chosen = np.linspace(0, parts, tested, endpoint=False).astype(int)
    strata = dataset.strata() if evaluation.stratify else np.zeros(len(dataset))
    for repeat, seed in enumerate(np.random.SeedSequence(file.spec.seed).generate_state(evaluation.repeats)):
        held = np.isin(assign_folds(strata, parts, random, dataset.groups), chosen)
        yield Split(f"{repeat}-test" if evaluation.repeats > 1 else "test", rows[~held], rows[held], int(seed))


def _check_folds(file: SpecFile, name: str, folds: np.ndarray, groups: np.ndarray | None) -> None:
    key = "fold_file" if file.spec.data[name].fold_file else "fold"
    keys = "data", name, key
    if len(set(folds)) < 2:
        raise file.error(keys, "it holds one fold only. Give it at least two.")
    if groups is not None and len(set(zip(groups, folds, strict=True))) > len(set(groups)):
        raise file.error(keys, f"these folds split a group. Correct them, or remove `group` or `{key}`.")


def _draw_folds(file: SpecFile, name: str, dataset: Dataset) -> list[np.ndarray]:
    """Each example's fold, for each repeat."""
    evaluation, random = file.spec.evaluation, np.random.default_rng(file.spec.seed)
    count, what = (len(dataset), dataset.examples) if dataset.groups is None else (len(set(dataset.groups)), "groups")
    if evaluation.folds > count:
        message = f"{evaluation.folds} folds are more than the {count} {what} of '{name}'. Use fewer folds."
        raise file.error(("evaluation", "folds"), message)
    if dataset.needs_each_class and np.unique(dataset.strata(), return_counts=True)[1].min() < 2:
        raise file.error(("data", name), "a class has one graph, so one fold could not learn it. Add more graphs.")
    strata = dataset.strata() if evaluation.stratify else np.zeros(len(dataset))
    return [assign_folds(strata, evaluation.folds, random, dataset.groups) for _ in range(evaluation.repeats)]
