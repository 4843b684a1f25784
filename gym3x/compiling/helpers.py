"""Compile a helper only as far as LLVM's instructions, which its kernel then takes in.

Left alone, Numba optimises every function and makes machine code of it, together with all that it
calls. A rule five calls deep is then compiled five times, and only the kernel's copy ever runs.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler


class HelperPipeline(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        name = self.state.func_id.func_qualname
        self.state.library = _Instructions(self.state.targetctx.codegen(), name)
        return super().define_pipelines()


class _Instructions(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A library that can be linked into others, but not run."""

    def add_ir_module(self, module: Any) -> None:
        # A helper that prints finds Python through a global, which only the usual library fills in.
        if "numba_gil_ensure" in module.globals:
            self.__class__ = codegen.JITCodeLibrary
        codegen.JITCodeLibrary.add_ir_module(self, module)

    def _optimize_functions(self, module: Any) -> None:
        """Only tidy it, which leaves a fifth as much for each of its callers to copy."""
        module.data_layout = self._codegen._data_layout
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, env: None)
