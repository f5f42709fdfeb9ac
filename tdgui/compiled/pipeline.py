"""A quicker way through numba for tdgui's own parts, of which a loop has about eighty.

numba would optimise each part and make machine code of it, only for the loop to inline it and do both again.
"""

from typing import Any

from numba.core import codegen, compiler, compiler_machinery, typed_passes, untyped_passes

_codegen: Any = codegen
_compiler: Any = compiler
_machinery: Any = compiler_machinery
_typed: Any = typed_passes
_untyped: Any = untyped_passes

# For language features that the parts do not use.
UNUSED_PASSES = (
    _untyped.WithLifting,
    _untyped.InlineInlinables,
    _untyped.FindLiterallyCalls,
    _untyped.LiteralUnroll,
    _untyped.LiteralPropagationSubPipelinePass,
    _typed.InlineOverloads,
    _typed.NopythonRewrites,
    _typed.DumpParforDiagnostics,
)


class _PartLibrary(_codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


def _no_entry(library: Any, *_: Any) -> Any:
    """Python never calls a part's compiled form. numba still files it under a built-in function of its own."""
    library._ensure_finalized()
    return [].append


class PartCompiler(_compiler.CompilerBase):  # type: ignore[misc]
    unused_passes: tuple[Any, ...] = UNUSED_PASSES

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = _PartLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.targetctx.get_executable = _no_entry  # the context is this compilation's own copy
        pipeline = _compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [each for each in pipeline.passes if each[0] not in self.unused_passes]
        pipeline.finalize()
        return [pipeline]


class UserPartCompiler(PartCompiler):
    unused_passes = ()
