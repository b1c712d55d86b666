"""The public estimators. Each is made from its kind's settings, so that a setting is declared once."""

import inspect
from dataclasses import field, make_dataclass
from functools import cache
from pkgutil import resolve_name
from threading import RLock
from typing import Any

from smrf_cli.models import registry
from smrf_cli.models.estimators.base import Estimator

_HOME = "smrf_cli.models.estimators"
_making = RLock()  # pickle finds a class by its name, so two threads must not each make one


def estimator_class(name: str) -> type[Estimator]:
    with _making:
        return _make(name)


@cache
def _make(name: str) -> type[Estimator]:
    kind = registry.estimator_kinds()[name]
    entry = registry.KINDS[kind]
    stem = entry.estimator
    if entry.on_patterns and name != stem:
        bases = (
            resolve_name(f"{_HOME}.patterns:Pattern{name.removeprefix(entry.on_patterns.estimator) or 'Estimator'}"),
        )
    elif name.endswith("Classifier") and name == registry.entry_for(kind, "graphs").estimator:
        bases = (resolve_name(f"{_HOME}.graphs:GraphClassifier"),)
    elif name == stem:
        bases = (resolve_name(f"{_HOME}.tables:TableEstimator"),)
    else:
        role = "classifier:Classifier" if name.endswith("Classifier") else "tables:Regressor"
        bases = (resolve_name(f"{_HOME}.{role}"), _make(stem))  # type: ignore[assignment]
    adapter = bases[0]
    settings = registry.settings_type(kind, adapter.form)
    defaults = settings.model_validate({}).parameters() | adapter.data_parameters
    defaults |= {"n_jobs": None, "random_state": None}
    fields = [(key, Any, field(default=value, kw_only=key != settings.positional)) for key, value in defaults.items()]
    summary = f"Its parameters are the settings of `kind: {kind}`."
    summary = "\n\n".join(filter(None, [inspect.cleandoc(settings.__doc__ or ""), summary, settings.python_notes]))
    namespace = {"kind": kind, "__module__": "smrf_cli", "__doc__": f"{summary}\n\n{inspect.getdoc(adapter)}"}
    made = make_dataclass(name, fields, bases=bases, namespace=namespace, repr=False, eq=False)
    made.__module__ = "smrf_cli"  # later Pythons overwrite it
    return made
