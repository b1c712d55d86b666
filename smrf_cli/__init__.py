"""Interpretable trees on structured data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Public names load on first use, so that the command line starts without numba or scikit-learn.
_HOMES = {
    "InputError": "errors",
    "SMRFTreeClassifier": "models.smrf.tree",
    "load_model": "models.model_file",
    "read_graphs": "data.graph_csv",
    "save_model": "models.model_file",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from smrf_cli.data.graph_csv import read_graphs as read_graphs
    from smrf_cli.errors import InputError as InputError
    from smrf_cli.models.model_file import load_model as load_model
    from smrf_cli.models.model_file import save_model as save_model
    from smrf_cli.models.smrf.tree import SMRFTreeClassifier as SMRFTreeClassifier


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
