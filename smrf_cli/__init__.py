"""Interpretable trees on structured data."""

from importlib import import_module
from typing import Any

from smrf_cli.models.registry import estimator_kinds

__version__ = "0.2.0"

# Public names load on first use, so that the command line starts without numba or scikit-learn.
_EXPORTS = {
    "data.reading.graph_files": ["read_graphs", "read_smiles"],
    "data.containers.hierarchy": ["Hierarchy"],
    "data.reading.tables": ["read_table"],
    "errors": ["InputError"],
    "models.estimators.files": ["load_model", "save_model"],
    "models.estimators.patterns": ["PatternTransformer"],
    "models.estimators.splitters": ["BlockFolds"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = [*_HOMES, *estimator_kinds()]


def __getattr__(name: str) -> Any:
    if name in estimator_kinds():
        return import_module(f"{__name__}.models.estimators.classes").estimator_class(name)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
