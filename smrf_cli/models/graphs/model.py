"""A fitted model of graphs: its predictions, naming matches and locating objects."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase as VARIABLES
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import ValidationInfo

from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.data.options import NewDataOptions
from smrf_cli.data.typing.labels import tidy_labels
from smrf_cli.engine.smrf import matching
from smrf_cli.engine.smrf.concepts.accounts import witness_count, witnesses
from smrf_cli.engine.smrf.concepts.branches import of_other_class
from smrf_cli.engine.smrf.concepts.language import Concept, questions_of
from smrf_cli.engine.smrf.kernels.walking import NO_OBJECT
from smrf_cli.engine.smrf.mappings import FUNCTIONS
from smrf_cli.engine.smrf.matching import Gap
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Tree
from smrf_cli.engine.threads import Threads
from smrf_cli.errors import InputError
from smrf_cli.models.graphs.base import GraphReadingModel, encode_training
from smrf_cli.models.graphs.data import GraphData
from smrf_cli.models.graphs.encoding import decode
from smrf_cli.models.graphs.grounds import Grounds
from smrf_cli.models.graphs.schema import ON_LINKS, POINTERS, GraphSchema
from smrf_cli.models.graphs.storage import export_learned, restore_learned
from smrf_cli.models.graphs.surroundings import with_surroundings
from smrf_cli.models.predictions import PLAIN, PredictionOptions, beside, level_columns
from smrf_cli.models.settings import GraphSettings
from smrf_cli.models.storage.fields import FloatMatrix, require, stored_by

TYPICAL_OBJECTS = 320  # starting points in the search for a missing object; a round figure
LEAST_TYPICAL_OBJECTS = 8  # which that search keeps


def _restore_learned(stored: Any, info: ValidationInfo) -> Tree | Concept:
    return restore_learned(stored, info.data["graph_schema"])


# The default learner gives a concept, and the paper's a tree.
Learned = Annotated[Tree | Concept, stored_by(export_learned, _restore_learned)]


@dataclass(frozen=True)
class GraphProblem:
    """What a kind learns from."""

    data: GraphData
    schema: GraphSchema
    scenes: Scenes
    classes: np.ndarray  # each graph's place among them
    groups: np.ndarray | None
    concept_classes: Sequence[int]  # those that may hold a concept
    functions: tuple[str, ...]  # the mapping functions allowed
    seed: int
    threads: Threads
    weights: np.ndarray | None = None  # one a graph, positive and with a mean of 1

    def concepts_by(self, learn: Callable[[int], Concept]) -> dict[int, Concept]:
        """By class. The concept of one of two classes is the other's too."""
        if len(self.concept_classes) == 2:
            return _by_plainer_class(learn(0))
        return {index: learn(index) for index in self.concept_classes}


class GraphModel(GraphReadingModel):
    """It tells one class a graph."""

    form = "graphs"

    settings: GraphSettings
    classes: list[Any]
    positive: int | None  # among the classes
    priors: list[float]
    typical_objects: FloatMatrix

    @classmethod
    @abstractmethod
    def learn_fields(cls, settings: Any, problem: GraphProblem) -> dict[str, Any]:
        """The values of the kind's own fields."""

    @abstractmethod
    def probabilities(self, scenes: Scenes, threads: Threads) -> np.ndarray: ...

    @abstractmethod
    def concepts(self) -> dict[int, Concept]:
        """The concept that explains each class, for those that have one."""

    @classmethod
    def learn(cls, settings: GraphSettings, data: GraphData, seed: int, jobs: int) -> Self:
        levels = data.require_classes(settings.kind)
        classes = data.class_codes
        schema, scenes = encode_training(data.graphs, data.options)
        if settings.counts_neighbours:
            schema, scenes = with_surroundings(schema, scenes)
        groups = data.dependence.blocks(np.ones(len(scenes)), seed)
        concept_classes = range(len(levels)) if data.positive is None else [data.positive]
        functions = tuple(settings.mappings or FUNCTIONS)
        with Threads(jobs) as threads:
            problem = GraphProblem(
                data, schema, scenes, classes, groups, concept_classes, functions, seed, threads, data.weights
            )
            learned = cls.learn_fields(settings, problem)
        return cls.model_construct(
            settings=settings,
            seed=seed,
            classes=levels.tolist(),
            positive=data.positive,
            priors=(np.bincount(classes, data.weights) / len(classes)).tolist(),
            graph_schema=schema,
            reading=data.reading,
            typical_objects=_typical_objects(scenes),
            **learned,
        )

    def check(self) -> None:
        require(np.ndim(self.classes) == 1 and len(self.classes) == len(self.priors) > 1, "wrong classes")
        require(self.positive in (None, 0, 1), "wrong classes")
        count, width = self.typical_objects.shape
        require(width == self.graph_schema.width + POINTERS and count >= LEAST_TYPICAL_OBJECTS, "sizes disagree")

    def scores(self, examples: Graphs, trees: int | None = None, jobs: int = 1) -> np.ndarray:
        """A probability for each of `classes`."""
        with Threads(jobs) as threads:
            return self.probabilities(self.encode(examples)[0], threads)

    def grounds(self, scenes: Scenes, graph: int, index: int) -> Grounds | None:
        """Of a class's probability, where the concept is not all there is to it."""
        return None

    def explaining_class(self, probabilities: np.ndarray) -> np.ndarray:
        """For each graph, the likeliest of the classes that have a concept. There must be one."""
        indices = np.array(list(self.concepts()))
        return indices[probabilities[:, indices].argmax(axis=1)]

    def explain(self, graphs: Graphs, jobs: int = 1) -> pd.DataFrame:
        """What `smrf predict` writes: each graph's probability and prediction, and the objects that matched.

        `object_A`, `object_B`... hold values of the column `object`, or else positions within the graph from 0.
        """
        scenes, tracks = self.encode(graphs)
        with Threads(jobs) as threads:
            probabilities = self.probabilities(scenes, threads)
        frame = prediction_frame(probabilities, np.array(self.classes), self.positive)
        frame.insert(0, "graph", graphs.names)
        concepts = self.concepts()
        named = np.full((len(graphs), max(map(witness_count, concepts.values()), default=0)), None)
        explaining = self.explaining_class(probabilities) if concepts else np.zeros(0)
        for index, concept in concepts.items():
            found = witnesses(scenes, concept)
            rows, variables = np.nonzero((found != NO_OBJECT) & (explaining == index)[:, None])
            named[rows, variables] = [tracks.names[each] for each in found[rows, variables]]
        objects = {f"object_{letter}": column for letter, column in zip(VARIABLES, named.T, strict=False)}
        return beside(frame.assign(**objects), level_columns(self.reading.label, self.classes, probabilities))

    def locate(self, graphs: Graphs) -> pd.DataFrame:
        """For graphs that lack one object of the concept: which variable it is, and the values that it should have.

        `fit` is the worst ratio among the objects that are there; above 1, they miss the concept too.
        """
        scenes, _ = self.encode(graphs)
        rows = [{"graph": name} for name in graphs.names]
        for row, gap in zip(rows, self.gaps(scenes), strict=True):
            if gap:
                match, variable, values = gap
                row |= {"missing": VARIABLES[variable], "fit": match.ratio}
                for attribute, place in zip(self.graph_schema.attributes, scenes.attributes, strict=True):
                    cells = values[place.columns]
                    if attribute.kind != "pose" and not np.isnan(cells).any():
                        row |= dict(zip(attribute.columns, decode(attribute, cells), strict=True))
        return pd.DataFrame(rows)

    def gaps(self, scenes: Scenes) -> list[Gap | None]:
        concepts = list(self.concepts().values())
        if not concepts:
            raise InputError("The model found no concept, so it cannot locate an object. Train it on more graphs.")
        if len(concepts) > 1:
            raise InputError("The model has several concepts, and locating needs one. Train it on two classes.")
        if self.graph_schema.timed or any(each.kind in ON_LINKS or each.view for each in self.graph_schema.attributes):
            raise InputError("An object can be located only in scenes without tracks or edges. Train without them.")
        if not concepts[0].chains:
            raise InputError(
                "The model's concept counts, denies or asks for the nearest, so no one object would complete it. "
                "`smrf explain` names the condition that a graph fails."
            )
        return [
            Gap(*gap, matching.fill_gap(scenes, *gap, self.typical_objects)) if gap else None
            for gap in matching.best_gaps(scenes, concepts[0].chains)
        ]

    def misclassified(self, graphs: Graphs, labels: np.ndarray) -> np.ndarray:
        """Their rows. The labels may be spelt otherwise than in training, as yes for 1."""
        predicted = np.array(self.classes)[self.scores(graphs).argmax(axis=1)]
        given, true = np.split(
            tidy_labels(np.concatenate([predicted.astype(str), labels.astype(str)]).astype(object)), 2
        )
        return np.flatnonzero(given != true)

    def predict_file(
        self, path: Path, edges: Path | None, given: NewDataOptions, jobs: int = 1, options: PredictionOptions = PLAIN
    ) -> pd.DataFrame:
        if options.interval is not None or options.outside_range:
            raise InputError(
                "--interval is for numeric targets, and --outside-range for tables. This model has a label of graphs, "
                "so leave them out."
            )
        if options.decide:
            warnings.warn(
                "This model has no thresholds. Its `prediction` is each graph's likeliest class.", stacklevel=2
            )
        reader = self.open(path, edges, given)
        return reader.identified(self.explain(self.read(reader), jobs).drop(columns="graph"))


def _by_plainer_class(of_first: Concept) -> dict[int, Concept]:
    """Where two labels do not say which holds the concept, it goes to the one that needs no denial."""
    shown = of_first.unproven or of_first
    denied = shown.inverted or [question.negated for question in questions_of(shown.formula)] == [True]
    return {1: of_other_class(of_first)} if denied else {0: of_first}


def prediction_frame(probabilities: np.ndarray, classes: np.ndarray, positive: int | None) -> pd.DataFrame:
    """`probability` is that of the positive class, or where there is none, of the class predicted."""
    chosen = classes[probabilities.argmax(axis=1)]
    if positive is not None:
        return pd.DataFrame({"probability": probabilities[:, positive], "prediction": chosen})
    each = {f"probability_{name}": column for name, column in zip(classes, probabilities.T, strict=True)}
    return pd.DataFrame({"probability": probabilities.max(axis=1), "prediction": chosen, **each})


def one_against_rest(by_class: Mapping[int, np.ndarray], priors: np.ndarray, count: int) -> np.ndarray:
    """Class probabilities from those of some classes against the rest. The others share what is left."""
    probabilities = np.zeros((count, len(priors)))
    others = [index not in by_class for index in range(len(priors))]
    for index, own in by_class.items():
        probabilities[:, index] = own
    if any(others):
        probabilities[:, others] = np.outer(np.prod(1 - probabilities, axis=1), priors[others] / priors[others].sum())
    return probabilities / probabilities.sum(axis=1, keepdims=True) if len(by_class) > 1 else probabilities


def _typical_objects(scenes: Scenes) -> np.ndarray:
    """Where the search for a missing object starts. Each column is shuffled alone, so no row is a real object."""
    random = np.random.default_rng(0)
    known = [column[np.isfinite(column)] for column in scenes.values.T]
    return np.column_stack(
        [random.choice(column, TYPICAL_OBJECTS) if len(column) else np.zeros(TYPICAL_OBJECTS) for column in known]
    )
