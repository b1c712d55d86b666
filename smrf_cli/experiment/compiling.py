"""Telling the user why a first run waits."""

from contextlib import AbstractContextManager
from functools import partial

from smrf_cli.engine.compiled import on_first_compilation
from smrf_cli.notices import notify


def announcing_compilation() -> AbstractContextManager[object]:
    line = "Compiling kernels for this machine, which may take a minute. Later runs load them from a cache."
    return on_first_compilation(partial(notify, line))
