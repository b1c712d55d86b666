"""Compiling a subkernel no further than its callers need.

numba optimises each function together with all that it calls, and makes machine code of the lot. A subkernel five
calls deep thus goes through LLVM six times, though only the copy inside the kernel ever runs. Here it is simplified on
its own, and waits for the kernel that links it in.

`pipeline_class` is numba's way to change its compiler, but the two steps left out are private methods, which
pyproject.toml's cap on numba covers. If they are renamed, compiling only takes longer.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _NeverRun:
    """Stands in for the execution engine, which would tell a function's machine code where Python's globals are."""

    def set_env(self, name: str, environment: object) -> None:
        pass


class _LinkedOnly(JITCodeLibrary):
    codegen = _NeverRun()

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class SubkernelCompiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()
