"""Record which kernels each learner calls, and with which types, for `smrf_cli/engine/compiler/usual.py`."""

import json
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from threading import Event

import numba
import numpy as np
import yaml
from numba import types
from numba.core.dispatcher import Dispatcher

from smrf_cli.cli.main import main
from smrf_cli.engine.auto.learning import NUMBERS_BOOSTED_FROM_ROWS
from smrf_cli.engine.compiled import on_first_compilation
from smrf_cli.engine.compiler.usual import FILE
from smrf_cli.models import registry

FOLDS = 2
ROWS = FOLDS * NUMBERS_BOOSTED_FROM_ROWS  # so that auto_forest boosts, as it does on most tables
DATA = {
    "tables": {
        task: {"generate": {"task": task, "rows": ROWS, "features": 5, "targets": 3}}
        for task in ("regression", "multilabel")
    },
    "graphs": {"scenes": {"generate": {"concept": "red_above_green", "positives": 20, "negatives": 20}}},
}
MODELS = [*({"kind": kind} for kind in registry.KINDS), {"kind": "smrf_tree", "learner": "paper"}]


def written(numba_type):
    """As `parse_type` reads it."""
    if isinstance(numba_type, types.BaseNamedTuple):
        named = numba_type.instance_class
        return {f"{named.__module__}:{named.__name__}": [written(each) for each in numba_type]}
    if isinstance(numba_type, types.BaseTuple):
        return [written(each) for each in numba_type]
    if isinstance(numba_type, types.Array):
        readonly = "" if numba_type.mutable else "readonly "
        return f"{readonly}{written(numba_type.dtype)} {numba_type.ndim}{numba_type.layout}"
    if isinstance(numba_type, types.Record):
        return min(record_names(numba_type))
    return "boolean" if numba_type == types.boolean else str(numba_type)


def record_names(record):
    for home, module in list(sys.modules.items()):
        if home.startswith("smrf_cli.engine.") and ".kernels." in home:
            for name, value in vars(module).items():
                if isinstance(value, np.dtype) and numba.from_dtype(value) == record:
                    yield f"{home}:{name}"


def settings_of(model):
    return registry.settings_type(model["kind"])(**model)


def cross_validate(model):
    spec = {"data": DATA[settings_of(model).reads], "models": {"model": model}, "evaluation": {"folds": FOLDS}}
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        path = Path(folder, "spec.yaml")
        path.write_text(yaml.safe_dump(spec))
        main(["cv", str(path), "--out", str(Path(folder, "out")), "--jobs", "1"], standalone_mode=False)


def calls_of(model):
    """Needs a fresh process, since only a kernel's first call with some types reaches the compiler.

    None if anything was compiled: a kernel that came with its caller would be missed.
    """
    calls = []
    compiled = Event()
    compile_for = Dispatcher._compile_for_args

    def note(kernel, *arguments):
        name = f"{kernel.py_func.__module__}:{kernel.py_func.__name__}"
        calls.append([name, [written(numba.typeof(each)) for each in arguments]])
        return compile_for(kernel, *arguments)

    Dispatcher._compile_for_args = note
    with on_first_compilation(compiled.set):
        cross_validate(model)
    return None if compiled.is_set() else calls


def record(models):
    """Each learner's calls."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:

        def from_the_cache(model):
            calls = pool.submit(calls_of, model).result()
            return pool.submit(calls_of, model).result() if calls is None else calls

        return {settings_of(model).learner_name: from_the_cache(model) for model in models}


def as_json(calls_by_learner):
    """A line for each learner, and one for each distinct call."""
    names = {}
    signatures = Counter()
    learners = {}
    for learner, calls in calls_by_learner.items():
        for call in calls:
            if json.dumps(call) not in names:
                function = call[0].partition(":")[2]
                signatures[function] += 1
                names[json.dumps(call)] = f"{function} {signatures[function]}"
        learners[learner] = [names[json.dumps(call)] for call in calls]
    learner_lines = ",\n".join(f'  "{learner}": {json.dumps(listed)}' for learner, listed in learners.items())
    call_lines = ",\n".join(f'  "{name}": {call}' for call, name in names.items())
    return f'{{\n "learners": {{\n{learner_lines}\n }},\n "calls": {{\n{call_lines}\n }}\n}}\n'


if __name__ == "__main__":
    FILE.write_text(as_json(record(MODELS)), "utf-8")
