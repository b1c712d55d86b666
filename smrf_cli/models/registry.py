"""Every kind of model. Specs, model files and estimators all find a kind here, and load only those that they use."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from smrf_cli.models.base import Model
    from smrf_cli.models.settings import ModelSettings


class Kind(NamedTuple):
    model: str  # the class of the fitted model, as module:name
    # The estimator's name. For tables, NAMERegressor and NAMEClassifier come with it. Kinds may share one,
    # whose parameters are those of the first in `KINDS`.
    estimator: str
    on_graphs: "Kind | None" = None  # of a kind for tables: what takes its place where graphs have one class each
    on_patterns: "Kind | None" = None  # of a kind for graphs: what takes its place where they have other targets


_HOME = "smrf_cli.models.kinds"
KINDS = {
    "smrf_tree": Kind(f"{_HOME}.smrf_tree:SMRFTreeModel", "SMRFTreeClassifier"),
    "smrf_forest": Kind(
        f"{_HOME}.smrf_forest:SMRFForestModel",
        "SMRFForestClassifier",
        on_patterns=Kind(f"{_HOME}.smrf_forest:PatternForestModel", "SMRFForest"),
    ),
    "pct": Kind(f"{_HOME}.pct:PCTModel", "PCT"),
    "rules": Kind(f"{_HOME}.rules:RulesModel", "Rule"),
    "random_forest": Kind(f"{_HOME}.forest:RandomForestModel", "PCTForest"),
    "bagging": Kind(f"{_HOME}.forest:BaggingModel", "PCTForest"),
    "extra_trees": Kind(f"{_HOME}.forest:ExtraTreesModel", "PCTForest"),
    "boosting": Kind(f"{_HOME}.boosting:BoostingModel", "Boosting"),
    "auto_forest": Kind(f"{_HOME}.auto_forest:AutoForestModel", "AutoForest"),
    "beam": Kind(f"{_HOME}.beam:BeamModel", "Beam"),
    "baseline": Kind(
        f"{_HOME}.baseline:BaselineModel",
        "Baseline",
        on_graphs=Kind(f"{_HOME}.graph_baseline:GraphBaselineModel", "GraphBaselineClassifier"),
    ),
}
READABLE_KINDS = ("smrf_tree", "pct", "rules", "beam")  # whose whole model fits on a page
FOREST_KINDS = ("random_forest", "bagging", "extra_trees", "auto_forest", "smrf_forest")  # of independent trees
ROLES = ("Regressor", "Classifier")


ANY_ON_PATTERNS = "smrf_cli.models.patterns.model:PatternModel"  # which holds a model of any kind for tables


def entry_for(kind: str, form: str = "tables") -> Kind:
    """`form` is a model's, and matters only to a kind that has several."""
    entry = KINDS[kind]
    if form == "patterns":
        return entry.on_patterns or entry._replace(model=ANY_ON_PATTERNS)
    return entry.on_graphs if entry.on_graphs and form == "graphs" else entry


def model_type(kind: str, form: str = "tables") -> type["Model"]:
    return resolve_name(entry_for(kind, form).model)


def learns_from(kind: str, holds: str) -> bool:
    """Every kind learns from graphs, if only through their patterns."""
    return holds == "graphs" or settings_type(kind).reads == holds


def settings_type(kind: str, form: str = "tables") -> type["ModelSettings"]:
    return model_type(kind, form).model_fields["settings"].annotation  # type: ignore[return-value]


def learn(settings: "ModelSettings", data: Any, seed: int = 0, jobs: int = 1) -> "Model":
    """A fitted model, from `TableData` or `GraphData`. The number of jobs never changes it."""
    model = model_type(settings.kind, data.holds)
    if data.holds == "graphs" and (model.form == "tables" or (data.classes is None and not settings.needs_classes)):
        model = model_type(settings.kind, "patterns")
    return model.learn(settings, data, seed, jobs)


def estimator_kinds() -> dict[str, str]:
    """Each estimator's name, to the first kind that it serves, whose settings are its parameters."""
    kinds: dict[str, str] = {}
    for kind, entry in KINDS.items():
        roles = () if entry.estimator.endswith(ROLES) else ROLES
        for role in ("", *roles):
            kinds.setdefault(entry.estimator + role, kind)
        if entry.on_graphs:
            kinds[entry.on_graphs.estimator] = kind
        if entry.on_patterns:
            kinds |= {entry.on_patterns.estimator + role: kind for role in ("", "Regressor")}
    return kinds
