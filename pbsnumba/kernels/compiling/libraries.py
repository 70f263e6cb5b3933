"""LLVM's part: gathering a kernel's helpers, and optimising them together.

Numba's own library links, optimises and assembles every function, and again as a part of each that calls it.
"""

from typing import Any

from llvmlite import binding as llvm
from numba.core.codegen import JITCodeLibrary

_WRAPPER_PREFIX = "_ZN7cpython"  # of the function that unpacks Python's arguments for a kernel


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Simplify each function as it is added. Numba would set up passes for the mere declarations too."""
        module.data_layout = self._codegen._data_layout
        for function in _exported(module):
            if not function.name.startswith(_WRAPPER_PREFIX):
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)


class HelperLibrary(_Library):
    """Holds one helper's IR. It only ever runs inside a kernel, so it needs no machine code of its own."""

    _shared_module: Any

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.environments: dict[str, Any] = {}  # by symbol: the Python objects that it needs, as for `print`

    @property
    def codegen(self) -> Any:
        return self  # Numba asks it only to `set_env`

    def set_env(self, symbol: str, environment: Any) -> None:
        self.environments[symbol] = environment

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """Serve a caller that Numba compiles in its own way, and that expects the callees to come with it."""
        if self._shared_module is None:
            whole = self._final_module.clone()
            _link_callees(self, whole)
            for function in _exported(whole):
                function.linkage = "linkonce_odr"
            self._shared_module = whole
        return self._shared_module


class KernelLibrary(_Library):
    """Makes the machine code of a kernel and of all that it calls."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.enable_object_caching()

    def finalize(self) -> None:
        module = self._final_module
        entries = {function.name for function in _exported(module)}
        helpers = _link_callees(self, module)
        for function in _exported(module):
            if function.name not in entries:
                function.linkage = "internal"  # so that it is dropped once it is inlined
        if any(function.name.startswith("NRT_") for function in module.functions):
            self._optimize_final_module()  # in two rounds, the first of which drops needless counting of references
        else:
            passes, builder = self._codegen._module_pass_manager()
            passes.run(module, builder)
        module.verify()
        self._finalize_final_module()
        for helper in helpers:
            for symbol, environment in helper.environments.items():
                self._codegen.set_env(symbol, environment)


def _exported(module: Any) -> list[Any]:
    return [each for each in module.functions if not each.is_declaration and each.linkage != llvm.Linkage.internal]


def _link_callees(caller: Any, module: Any) -> list[HelperLibrary]:
    """Link into `module`, once each, all that `caller` reaches. Return the helpers among them."""
    reached = dict.fromkeys(caller._linking_libraries)
    waiting = list(reached)
    while waiting:
        if isinstance(library := waiting.pop(), HelperLibrary):
            new = dict.fromkeys(each for each in library._linking_libraries if each not in reached)
            reached |= new
            waiting += new
    helpers = [library for library in reached if isinstance(library, HelperLibrary)]
    # Each link takes time in proportion to what is there already, so modules are joined in pairs.
    modules = [helper._final_module.clone() for helper in helpers]
    while len(modules) > 1:
        first, second, *modules = modules
        first.link_in(second)
        modules.append(first)
    for joined in modules:
        module.link_in(joined)
    for library in reached:  # Numba's own come last, as only what is called by then is taken from them
        if not isinstance(library, HelperLibrary):
            module.link_in(library._get_module_for_linking(), preserve=True)
    return helpers
