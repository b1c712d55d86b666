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
    on_graphs: "Kind | None" = None  # of a kind for tables: what takes its place where the data holds graphs


_HOME = "smrf_cli.models.kinds"
KINDS = {
    "smrf_tree": Kind(f"{_HOME}.smrf_tree:SMRFTreeModel", "SMRFTreeClassifier"),
    "smrf_forest": Kind(f"{_HOME}.smrf_forest:SMRFForestModel", "SMRFForestClassifier"),
    "pct": Kind(f"{_HOME}.pct:PCTModel", "PCT"),
    "rules": Kind(f"{_HOME}.rules:RulesModel", "Rule"),
    "random_forest": Kind(f"{_HOME}.forest:RandomForestModel", "PCTForest"),
    "bagging": Kind(f"{_HOME}.forest:BaggingModel", "PCTForest"),
    "extra_trees": Kind(f"{_HOME}.forest:ExtraTreesModel", "PCTForest"),
    "auto_forest": Kind(f"{_HOME}.auto_forest:AutoForestModel", "AutoForest"),
    "beam": Kind(f"{_HOME}.beam:BeamModel", "Beam"),
    "baseline": Kind(
        f"{_HOME}.baseline:BaselineModel",
        "Baseline",
        on_graphs=Kind(f"{_HOME}.graph_baseline:GraphBaselineModel", "GraphBaselineClassifier"),
    ),
}
READABLE_KINDS = ("smrf_tree", "pct", "rules", "beam")  # whose whole model fits on a page
ROLES = ("Regressor", "Classifier")


def entry_for(kind: str, holds: str = "tables") -> Kind:
    """`holds` matters only to a kind that learns from both tables and graphs."""
    entry = KINDS[kind]
    return entry.on_graphs if entry.on_graphs and holds == "graphs" else entry


def model_type(kind: str, holds: str = "tables") -> type["Model"]:
    return resolve_name(entry_for(kind, holds).model)


def learns_from(kind: str, holds: str) -> bool:
    return settings_type(kind, holds).reads == holds


def settings_type(kind: str, holds: str = "tables") -> type["ModelSettings"]:
    return model_type(kind, holds).model_fields["settings"].annotation  # type: ignore[return-value]


def learn(settings: "ModelSettings", data: Any, seed: int = 0, jobs: int = 1) -> "Model":
    """A fitted model, from `TableData` or `GraphData`. The number of jobs never changes it."""
    return model_type(settings.kind, data.holds).learn(settings, data, seed, jobs)


def estimator_kinds() -> dict[str, str]:
    """Each estimator's name, to the first kind that it serves, whose settings are its parameters."""
    kinds: dict[str, str] = {}
    for kind, entry in KINDS.items():
        roles = () if entry.estimator.endswith(ROLES) else ROLES
        for role in ("", *roles):
            kinds.setdefault(entry.estimator + role, kind)
        if entry.on_graphs:
            kinds[entry.on_graphs.estimator] = kind
    return kinds
