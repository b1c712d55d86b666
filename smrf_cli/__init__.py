"""Interpretable trees on structured data."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Public names load on first use, so that the command line starts without numba or scikit-learn.
_EXPORTS = {
    "data.reading.graphs": ["read_graphs"],
    "data.containers.hierarchy": ["Hierarchy"],
    "data.reading.tables": ["read_table"],
    "errors": ["InputError"],
    "models.model_file": ["load_model", "save_model"],
    "models.pct.auto": ["AutoForest", "AutoForestClassifier", "AutoForestRegressor"],
    "models.pct.beam": ["Beam", "BeamClassifier", "BeamRegressor"],
    "models.pct.forest": ["PCTForest", "PCTForestClassifier", "PCTForestRegressor"],
    "models.pct.tree": ["PCT", "PCTClassifier", "PCTRegressor", "Baseline", "BaselineClassifier", "BaselineRegressor"],
    "models.smrf.forest": ["SMRFForestClassifier"],
    "models.smrf.tree": ["SMRFTreeClassifier"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
