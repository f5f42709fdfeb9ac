"""A quicker way through numba for tdgui's own parts, of which a loop has about eighty.

numba would optimise each part and make machine code of it, only for the loop to inline it and do both again. Here a
part stays as LLVM's bitcode, and is kept on disk. So a new loop compiles only the parts that no loop had before.
"""

import copy
import inspect
import itertools
import pickle
import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite.binding
from numba.core import bytecode, codegen, compiler, typed_passes, typing, untyped_passes

from tdgui.compiled import cache

_codegen: Any = codegen
_compiler: Any = compiler
_typed: Any = typed_passes
_typing: Any = typing
_untyped: Any = untyped_passes

# numba tells functions of one name apart by numbering them. Parts from several processes meet in one loop, so each
# process starts its numbers somewhere else.
bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))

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


class _Library(_codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is optimised only once, when all of it has been linked."""

    packs_vectors = False

    def _optimize_functions(self, module: Any) -> None:
        """Only tidies. Stronger passes, run before the loop's constants are known, can hide those from later ones."""
        module.data_layout = self._codegen._data_layout
        passes = llvmlite.binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        """A quick round inlines, so that reference counts can be pruned before the full one."""
        quick = {"opt": 0, "cost": "cheap", "loop_vectorize": False, "slp_vectorize": False}
        full = {"slp_vectorize": self.packs_vectors}
        for options in (quick, full):
            passes, builder = self._codegen._module_pass_manager(**options)
            passes.run(self._final_module, builder)


class _PartLibrary(_Library):
    """Code that is only ever linked into other code. It waits as bitcode, which takes far less memory than a module."""

    bitcode = b""
    is_seldom_called = False
    _final_module: Any

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if self.is_seldom_called and not function.is_declaration:
                function.attributes.add("noinline")
                function.attributes.add("cold")
        super().add_ir_module(module)

    def pack(self) -> None:
        self.bitcode = super()._get_module_for_linking().as_bitcode()
        self._final_module = self._shared_module = None

    def _get_module_for_linking(self) -> Any:
        return llvmlite.binding.parse_bitcode(self.bitcode) if self.bitcode else super()._get_module_for_linking()

    def _optimize_final_module(self) -> None:
        """Inlines the parts that it calls, and drops their packing of structs. A loop then has far less to optimise."""
        passes = llvmlite.binding.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
        passes.add_global_dead_code_eliminate_pass()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.run(self._final_module, self._codegen._pass_builder())

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    @property
    def belongs_to_this_process(self) -> bool:
        """Whether it holds addresses, or calls Python."""
        calls_python = any(function.name == "numba_gil_ensure" for function in self._final_module.functions)
        return calls_python or bool(self.has_dynamic_globals)


def _no_entry(library: Any, *_: Any) -> Any:
    """Python never calls a part's compiled form. numba still files it under a built-in function of its own."""
    library._ensure_finalized()
    return [].append


class _NoIdentity(Exception):
    pass


def _identity(value: Any) -> Iterator[Any]:
    """What tells one of tdgui's functions from any other, in any process. A user's is named after its digest."""
    if inspect.isfunction(value) and str(value.__module__).startswith("tdgui."):
        code = value.__code__
        yield value.__module__, value.__qualname__, code.co_code, list(code.co_positions())
        for cell in value.__closure__ or ():
            yield from _identity(cell.cell_contents)
    elif isinstance(value, int | float | str | None):
        yield value
    else:
        raise _NoIdentity


class KernelCompiler(_compiler.Compiler):  # type: ignore[misc]
    packs_vectors = False

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _Library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.packs_vectors = self.packs_vectors
        state.library.enable_object_caching()
        return super().define_pipelines()


class PackingKernelCompiler(KernelCompiler):
    """Also makes vector instructions of like statements side by side, as in a loop that has been unrolled."""

    packs_vectors = True


class PartCompiler(_compiler.CompilerBase):  # type: ignore[misc]
    unused_passes: tuple[Any, ...] = UNUSED_PASSES

    def compile_extra(self, func: Any) -> Any:
        state = self.state
        path = None
        with suppress(_NoIdentity):
            variant = f"{list(_identity(func))} {state.args} {state.flags.get_mangle_string()}"
            path = cache.path_of("part", variant, state.targetctx.codegen())
        if path and (stored := cache.read(path)):
            return self._rebuilt(*pickle.loads(stored))
        result = super().compile_extra(func)
        library = result.library
        can_be_kept = not library.belongs_to_this_process
        library.pack()
        if path and can_be_kept:
            _save(path, result)
        return result

    def _rebuilt(self, description: Any, bitcode: bytes) -> Any:
        state = self.state
        library = _PartLibrary(state.targetctx.codegen(), description.qualname)
        library.bitcode = bitcode
        library._finalized = True
        entry = _no_entry(library)
        state.targetctx.insert_user_function(entry, description, [library])
        return _compiler.compile_result(
            typing_context=state.typingctx,
            target_context=state.targetctx,
            entry_point=entry,
            library=library,
            signature=_typing.signature(description.restype, *state.args),
            objectmode=False,
            fndesc=description,
        )

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = _PartLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.is_seldom_called = not state.flags.forceinline
        state.targetctx.get_executable = _no_entry  # the context is this compilation's own copy
        pipeline = _compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [each for each in pipeline.passes if each[0] not in self.unused_passes]
        pipeline.finalize()
        return [pipeline]


class UserPartCompiler(PartCompiler):
    unused_passes = ()


def _save(path: Path, result: Any) -> None:
    description = copy.copy(result.fndesc)
    description.typemap = description.calltypes = None  # only lowering needs them
    with suppress(pickle.PicklingError, AttributeError):  # it takes or returns a class of the user's
        cache.write(path, pickle.dumps((description, result.library.bitcode)))
