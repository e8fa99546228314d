"""Describes a user's function, so that an edit to it, or to what it reads, is another model.

The description holds its code, the values that it refers to, and the same for the user's own functions,
classes and modules that it reaches. Installed packages count by name. Files and services are not seen.
"""

import dis
import functools
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import PurePath
from re import Pattern
from types import CodeType, FunctionType, ModuleType
from typing import Any

from tightrope.models.secrets import is_credential
from tightrope.models.writes import WHOLE, Place, places

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_DEEPEST = 30


def describe(function: object) -> Any:
    """Walks twice, since a log may be met before the code that fills it."""
    written: set[Place] = set()
    _Walk(written).value(function, set(), 0)
    return _Walk(written).value(function, set(), 0)


class _Walk:
    def __init__(self, written: set[Place]) -> None:
        self._seen: dict[int, object] = {}
        self._written = written

    def value(self, value: Any, names: set[str], depth: int) -> Any:
        """`names` are those that the referring code uses, and so the attributes that it can reach."""
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, bytes | PurePath):
            return repr(value)
        if id(value) in self._seen or (id(value), WHOLE) in self._written or depth > _DEEPEST:
            return None
        if not isinstance(value, ModuleType | tuple | frozenset):
            self._seen[id(value)] = value
        parts = [self.value(part, used or names, depth + 1) for part, used in self._parts(value, names)]
        return sorted(parts, key=repr) if isinstance(value, set | frozenset) else parts

    def _parts(self, value: Any, names: set[str]) -> list[tuple[Any, set[str] | None]]:
        if isinstance(value, FunctionType) and _is_users(value.__globals__.get("__file__")):
            used = {name for code in _nested(value.__code__) for name in code.co_names}
            parts = [value.__code__, value.__defaults__, value.__kwdefaults__, *self._scope(value, used)]
            return [(part, used) for part in parts]
        return [(part, None) for part in self._contents(value, names)]

    def _contents(self, value: Any, names: set[str]) -> list[Any]:
        if isinstance(value, list | tuple | set | frozenset):
            return list(value)
        if isinstance(value, dict):
            return self._settings(value, value)
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, Pattern):
            return [value.pattern, value.flags]
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if inspect.ismethod(value):
            return [value.__func__, value.__self__]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, ModuleType):
            own = names & vars(value).keys() if _is_users(vars(value).get("__file__", _INSTALLED[0])) else ()
            reached = {name: vars(value)[name] for name in sorted(own) if vars(value)[name] is not value}
            return [value.__name__, *self._settings(reached, vars(value))]
        kind = value if isinstance(value, type | FunctionType) else type(value)
        module = sys.modules.get(kind.__module__)
        if kind.__module__ in sys.builtin_module_names or not _is_users(getattr(module, "__file__", None)):
            return [kind.__qualname__, inspect.getattr_static(value, "__wrapped__", None)]
        members = {name: member for name, member in vars(kind).items() if callable(member) or name[0] != "_"}
        for method in members.values():
            if isinstance(method, FunctionType) and method.__name__ != "__init__":
                for code in _nested(method.__code__):
                    self._written.update(places(code, dict.fromkeys(method.__code__.co_varnames[:1], value)))
        if kind is value:
            return [*self._settings(members, kind), getattr(kind, "__bases__", ())]
        slots = {name: getattr(value, name, None) for name in getattr(kind, "__slots__", ())}
        return [kind, *self._settings(getattr(value, "__dict__", slots), value)]

    def _settings(self, scope: dict[Any, Any], owner: object) -> list[Any]:
        return [
            (name, value)
            for name, value in scope.items()
            if (id(owner), name) not in self._written
            and not (is_credential(str(name)) and isinstance(value, str))
        ]

    def _scope(self, function: FunctionType, used: set[str]) -> list[Any]:
        """The globals and closed-over values that a function reads. Notes those that it writes to."""
        module = function.__globals__
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        shared = {name: module[name] for name in sorted(used & module.keys())}
        closed = {name: cell.cell_contents for name, cell in cells.items() if "empty" not in repr(cell)}
        for code in _nested(function.__code__):
            own = code.co_varnames
            self._written.update(places(code, {k: v for k, v in (shared | closed).items() if k not in own}))
            for step in dis.get_instructions(code):
                if step.opname == "STORE_GLOBAL":
                    self._written.add((id(module), step.argval))
                elif step.opname == "STORE_DEREF" and step.argval in cells:
                    self._written.add((id(cells[step.argval]), step.argval))
        kept = [self._settings({name: value}, cells[name]) for name, value in closed.items()]
        return [*self._settings(shared, module), *kept]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _is_users(file: str | None) -> bool:
    """Code that was typed into a notebook has no file."""
    return not (file or "").startswith(_INSTALLED)
