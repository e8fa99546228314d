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
from itertools import groupby
from pathlib import PurePath
from re import Pattern
from types import CodeType, FunctionType, ModuleType
from typing import Any

from tightrope.models.secrets import is_credential

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_CHANGING = {"append", "extend", "insert", "add", "update", "setdefault", "pop", "remove", "clear"}
_DEEPEST = 30


def describe(function: object) -> Any:
    return _Walk().value(function, set(), 0)


class _Walk:
    def __init__(self) -> None:
        self._seen: dict[int, object] = {}
        self._state: set[str] = set()  # What the code itself writes to: counters, caches and logs.

    def value(self, value: Any, names: set[str], depth: int) -> Any:
        """`names` are those that the referring code uses, and so the attributes that it can reach."""
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, bytes | PurePath):
            return repr(value)
        if id(value) in self._seen or depth > _DEEPEST:
            return None
        if not isinstance(value, ModuleType | tuple | frozenset):
            self._seen[id(value)] = value
        parts = [self.value(part, used or names, depth + 1) for part, used in self._parts(value, names)]
        return sorted(parts, key=repr) if isinstance(value, set | frozenset) else parts

    def _parts(self, value: Any, names: set[str]) -> list[tuple[Any, set[str] | None]]:
        if isinstance(value, FunctionType) and _is_users(value.__globals__.get("__file__")):
            used = self._read(value.__code__)
            cells = dict(zip(value.__code__.co_freevars, value.__closure__ or (), strict=True))
            scope = {name: value.__globals__[name] for name in sorted(used & value.__globals__.keys())}
            scope |= {name: cell.cell_contents for name, cell in cells.items() if "empty" not in repr(cell)}
            parts = [value.__code__, value.__defaults__, value.__kwdefaults__, *self._settings(scope)]
            return [(part, used) for part in parts]
        return [(part, None) for part in self._contents(value, names)]

    def _contents(self, value: Any, names: set[str]) -> list[Any]:
        if isinstance(value, list | tuple | set | frozenset):
            return list(value)
        if isinstance(value, dict):
            return self._settings(value)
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
            return [value.__name__, *self._settings(reached)]
        kind = value if isinstance(value, type | FunctionType) else type(value)
        module = sys.modules.get(kind.__module__)
        if kind.__module__ in sys.builtin_module_names or not _is_users(getattr(module, "__file__", None)):
            return [kind.__qualname__, inspect.getattr_static(value, "__wrapped__", None)]
        members = {name: member for name, member in vars(kind).items() if callable(member) or name[0] != "_"}
        for method in members.values():
            if isinstance(method, FunctionType) and method.__name__ != "__init__":
                self._read(method.__code__)
        if kind is value:
            return [*self._settings(members), getattr(kind, "__bases__", ())]
        slots = {name: getattr(value, name, None) for name in getattr(kind, "__slots__", ())}
        return [kind, *self._settings(getattr(value, "__dict__", slots))]

    def _settings(self, scope: dict[Any, Any]) -> list[Any]:
        def counts(name: str, value: object) -> bool:
            logged = f"{name}[]" in self._state and isinstance(value, list | dict | set)
            return not (logged or name in self._state or (is_credential(name) and isinstance(value, str)))

        return [pair for pair in scope.items() if counts(str(pair[0]), pair[1])]

    def _read(self, code: CodeType) -> set[str]:
        """The names that the code uses. Notes those that it assigns, and the containers that it fills."""
        used: set[str] = set()
        for inner in _nested(code):
            used.update(inner.co_names)
            for _, line in groupby(dis.get_instructions(inner), lambda s: s.positions and s.positions.lineno):
                steps = list(line)
                loaded = [
                    str(s.argval) for s in steps if s.opname.startswith("LOAD_") and s.opname != "LOAD_CONST"
                ]
                if changed := next((at for at, name in enumerate(loaded) if name in _CHANGING), 0):
                    self._state.add(f"{loaded[changed - 1]}[]")
                elif any(step.opname == "STORE_SUBSCR" for step in steps):
                    self._state.update(f"{name}[]" for name in loaded)
                for step in steps if inner.co_name != "__init__" else ():
                    shared = step.opname == "STORE_DEREF" and step.argval in code.co_freevars
                    if shared or step.opname in ("STORE_GLOBAL", "STORE_ATTR"):
                        self._state.add(step.argval)
        return used


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _is_users(file: str | None) -> bool:
    """Code that was typed into a notebook has no file."""
    return not (file or "").startswith(_INSTALLED)
