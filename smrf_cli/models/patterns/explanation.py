"""What `smrf explain` draws for a model of patterns: each graph with the grounds of its prediction."""

from collections.abc import Iterator

import numpy as np

from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.models.description import Explanation
from smrf_cli.models.graphs.explanation import EXAMPLES, SceneView, example_candidates
from smrf_cli.models.graphs.grounds import Ground, Grounds, strongest
from smrf_cli.models.patterns.columns import CLEARNESS, Columns
from smrf_cli.models.patterns.model import PatternModel
from smrf_cli.models.tables.reasons.contributions import NO_FEATURE, Explainer, TermExplainer
from smrf_cli.models.tables.reasons.lines import telling_outputs

NARROW = 0.1  # how clearly a chain matches, if it only just does. A round figure.


def explain_patterns(model: PatternModel, graphs: Graphs, output: int | None = None) -> Iterator[Explanation]:
    """Of one column of the scores; by default the first number, or else the likeliest level or label."""
    view = SceneView(model, graphs)
    features = model.features_of(view.scenes)
    scores = model.table.scores(features)
    schema = model.table.targets
    explainers: dict[int, Explainer] = {}
    for graph, own in enumerate(scores):
        chosen = int(telling_outputs(schema, own)[0]) if output is None else output
        if chosen not in explainers:
            explainers[chosen] = Explainer.of(model.table, [chosen])
        row = features.take(slice(graph, graph + 1)).dense()
        grounds = _grounds(model, explainers[chosen], view.scenes, graph, row)
        score = f"{own[chosen]:.3g}" if chosen < schema.numeric_count else f"(score {own[chosen]:.3g})"
        yield view.of_grounds(graph, f"{graphs.names[graph]}: {grounds.quantity} {score}", grounds)


def pattern_examples(model: PatternModel, graphs: Graphs) -> list[Explanation]:
    """For the report: graphs with the highest, a middling and the lowest score for the first target."""
    candidates = example_candidates(graphs)
    if not len(candidates) or not model.used_attributes() or not model.is_additive:
        return []
    schema = model.table.targets
    ranked = candidates[np.argsort(-model.scores(graphs.take(candidates))[:, schema.columns[schema.names[0]].stop - 1])]
    places = np.unique(np.linspace(0, len(ranked) - 1, EXAMPLES).astype(int))
    return list(explain_patterns(model, graphs.take(ranked[places])))


def column_ground(columns: Columns, scenes: Scenes, graph: int, column: int, value: float, effect: float) -> Ground:
    name = columns.header.names[column]
    if counted := columns.header.counted.get(name):
        text = f"{value:g} × {counted}" if value else f"no {counted}"  # noqa: RUF001
    elif columns.is_clearness(column):
        verdict = "holds" if value >= 0 else "fails"
        text = f"{f'only just {verdict}' if abs(value) < NARROW else verdict}: {name.removeprefix(CLEARNESS)}"
    else:
        text = f"{name}: {'missing' if np.isnan(value) else format(value, '.3g')}"
    return Ground(effect, text, columns.matching_objects(scenes, graph, column))


def _grounds(model: PatternModel, explainer: Explainer, scenes: Scenes, graph: int, row: np.ndarray) -> Grounds:
    (found,) = explainer.blocks(row)
    effects = found.values[0, :, 0]
    leading = []
    for place in strongest(effects):
        if explainer.features[place] == NO_FEATURE:
            assert isinstance(explainer, TermExplainer)
            columns = explainer.terms[place].features
            objects = {each for column in columns for each in model.columns.matching_objects(scenes, graph, column)}
            leading.append(Ground(effects[place], explainer.names[place], sorted(objects)))
        else:
            column = explainer.features[place]
            leading.append(column_ground(model.columns, scenes, graph, column, row[0, column], effects[place]))
    rest = np.delete(effects, strongest(effects)).sum() + found.limits[0, 0]
    return Grounds(found.outputs[0], float(found.base[0]), leading, float(rest))
