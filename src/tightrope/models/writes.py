"""Finds what a user's function writes to. Its counters, caches and logs are not part of what it is."""

import dis
import inspect
from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any

_FILLING = {"append", "extend", "insert", "add", "update", "setdefault", "pop", "remove", "clear"}
_ROOTS = ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST")
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
WHOLE = object()
Place = tuple[int, object]


def places(code: CodeType, scope: dict[str, Any]) -> Iterator[Place]:
    """The id of each object in reach of `scope` that `code` changes, with the name or key, or WHOLE."""
    steps = list(dis.get_instructions(code))
    for at, step in enumerate(steps):
        fills = step.opname in _ATTRIBUTES and step.argval in _FILLING
        if not (fills or step.opname in ("STORE_ATTR", "STORE_SUBSCR")):
            continue
        chain = _chain(steps, at)
        root = steps[chain[0]].argval if chain else None
        root = root[-1] if isinstance(root, tuple) else root  # Python 3.13 loads two locals in one step.
        if root not in scope:
            continue
        target = scope[root]
        for link in chain[1:]:
            target = inspect.getattr_static(target, steps[link].argval, None)
        if step.opname == "STORE_ATTR":
            yield id(vars(target) if isinstance(target, ModuleType) else target), step.argval
        elif isinstance(target, list | dict | set):
            key = steps[chain[-1] + 1]
            named = not fills and key.opname == "LOAD_CONST" and isinstance(target, dict)
            yield id(target), key.argval if named else WHOLE


def _chain(steps: list[dis.Instruction], at: int) -> list[int]:
    """The steps that load the `a.b` of `a.b.c` or `a.b[c]`: they start where that expression does."""
    chain: list[int] = []
    for earlier in range(at - 1, -1, -1):
        step = steps[earlier]
        is_pair = step.opname.count("FAST") == 2 and earlier + 1 == (chain[0] if chain else at)
        if is_pair or _start(step) == _start(steps[at]):
            if is_pair or step.opname.startswith(_ROOTS):
                return [earlier, *chain]
            if step.opname in _ATTRIBUTES and step.positions != steps[at].positions:
                chain.insert(0, earlier)
    return []


def _start(step: dis.Instruction) -> object:
    return step.positions and (step.positions.lineno, step.positions.col_offset)
