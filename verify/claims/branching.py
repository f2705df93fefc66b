"""Whether a claim's own code may take another course at special values of the symbols.

`if value == 0` is simply false for a SymPy formula, so on a symbolic instance such code follows the course of generic
values, and says nothing of the others. This reads the bytecode, and errs towards yes.
"""

from __future__ import annotations

import dis
import gc
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_TESTS = {
    *("all", "any", "bool", "eq", "ne", "equals", "filter", "isinstance", "has", "free_symbols", "str", "repr", "hash"),
    *("count", "index", "get", "set", "frozenset", "fromkeys", "Counter", "groupby", "unique", "FiniteSet"),
    *("defaultdict", "OrderedDict", "ChainMap", "setdefault", "update", "pop"),
    *("getattr", "attrgetter", "methodcaller", "vars", "eval"),
    *("rank", "rref", "nullspace", "columnspace", "pinv", "eigenvals", "eigenvects", "solve_linear_system", "linsolve"),
    *("degree", "numer", "denom", "fraction", "as_numer_denom"),
}
"""Names through which code can tell values apart without a jump, or see a formula's form."""
_TESTING = {"CONTAINS_OP", "IS_OP", "UNARY_NOT", "PUSH_EXC_INFO", "IMPORT_NAME"}
_MERGING = {"BUILD_SET", "STORE_SUBSCR", "DICT_UPDATE"}
"""A set or a dict merges keys that turn out to be equal."""
_LIBRARIES = {"verify", "sympy"}
_TRUSTED = {*_LIBRARIES, *sys.stdlib_module_names}


def may_branch(function: Any) -> bool:
    code = list(_own_code(function))
    return any(map(_tests, code)) or (collects_keys(function) and any(i.argval == "len" for i in code))


def collects_keys(function: Any) -> bool:
    """Whether it makes a dict in a loop. The keys are nearly always states, which cannot turn out to be equal."""
    return any(i.opname == "MAP_ADD" or i.argval == "dict" for i in _own_code(function))


def attributes_read(function: Any) -> set[str]:
    return {i.argval for i in _own_code(function) if i.opname in ("LOAD_ATTR", "LOAD_METHOD")}


def classes_used(function: Any) -> set[str]:
    return {item.__name__ for item in _everything(function) if isinstance(item, type)}


def ignores_argument(function: Any) -> bool:
    if not isinstance(function, FunctionType) or not function.__code__.co_argcount:
        return False
    code = function.__code__
    names = (i.argval for i in dis.get_instructions(code) if i.opname.startswith("LOAD_FAST"))
    # One instruction may load two variables.
    read = {name for some in names for name in (some if isinstance(some, tuple) else [some])}
    return code.co_varnames[0] not in {*read, *code.co_cellvars}


def toolkit_used(function: Any) -> dict[str, str]:
    """The functions, classes and modules of this package that the code can reach, each with its module."""
    kinds = FunctionType | MethodType | type | ModuleType
    found = (item if isinstance(item, kinds) else type(item) for item in _everything(function) if _acts(item))
    homes = {item.__name__: item.__name__ if isinstance(item, ModuleType) else item.__module__ for item in found}
    return {name: home for name, home in homes.items() if (home or "").partition(".")[0] == "verify"}


def _acts(item: Any) -> bool:
    return callable(item) or isinstance(item, ModuleType)


def _own_code(function: Any) -> Iterator[dis.Instruction]:
    for item in _everything(function):
        if isinstance(item, FunctionType) and not is_trusted(item.__module__):
            yield from _instructions(item.__code__)


def _everything(function: Any) -> Iterator[Any]:
    seen: dict[int, Any] = {}
    waiting = [function]
    while waiting:
        item = waiting.pop()
        if id(item) not in seen:
            seen[id(item)] = item
            yield item
            own = isinstance(item, FunctionType) and not is_trusted(item.__module__)
            waiting += _reached(item) if own else _contents(item)


def is_trusted(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _TRUSTED


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _tests(instruction: dis.Instruction) -> bool:
    name, argument = instruction.opname, instruction.argval
    if name.startswith(("LOAD_GLOBAL", "LOAD_ATTR", "LOAD_METHOD")):
        return argument in _TESTS or argument.startswith("is_")
    if name in ("COMPARE_OP", "BINARY_OP"):
        return argument in ("==", "!=") or instruction.argrepr in ("|", "|=")
    return "_IF_" in name or name in _TESTING | _MERGING or (name == "BUILD_MAP" and argument > 1)


def _reached(function: FunctionType) -> list[Any]:
    names = {i.argval for i in _instructions(function.__code__) if i.opname == "LOAD_GLOBAL"}
    return [
        *(function.__globals__[name] for name in names if name in function.__globals__),
        *(cell.cell_contents for cell in function.__closure__ or ()),
        *(function.__defaults__ or ()),
        *(function.__kwdefaults__ or {}).values(),
    ]


def _contents(item: Any) -> list[Any]:
    """What else a claim could call through this object."""
    if isinstance(item, FunctionType):
        return [item.__wrapped__] if hasattr(item, "__wrapped__") else []
    if isinstance(item, ModuleType):
        return [] if is_trusted(item.__name__) else list(vars(item).values())
    if isinstance(item, type):
        return [] if is_trusted(item.__module__) else [*vars(item).values(), *item.__bases__]
    # Containers, partials, properties, caches and the user's own objects all show their parts to the collector.
    return [] if type(item).__module__.partition(".")[0] in _LIBRARIES else gc.get_referents(item)
