"""A Python function that a model string names: `python:FILE.py:NAME` or `python:MODULE:NAME`."""

import hashlib
import importlib
import sys
import traceback
from contextlib import ExitStack, redirect_stdout
from importlib.machinery import PathFinder
from operator import attrgetter
from pathlib import Path
from types import ModuleType

from tightrope.errors import TightropeError
from tightrope.models.base import Connection, Reply, Request
from tightrope.models.function import FunctionModel, raised
from tightrope.records import digest

_loaded: dict[str, str] = {}  # By module, the hash of the file as it was when it ran.
_neighbours: dict[Path, dict[str, ModuleType]] = {}  # By folder, its modules that made way for namesakes.


class NamedFunction(FunctionModel):
    def __init__(self, provider: str, name: str, connection: Connection) -> None:
        source, _, attribute = name.rpartition(":")
        if not (source and attribute) or name.endswith(".py"):
            raise TightropeError(
                f"python:{name} names no function. Write python:FILE.py:NAME or python:MODULE:NAME."
            )
        file = Path(source).expanduser().resolve() if source.endswith(".py") else None
        if file and not file.is_file():
            raise TightropeError(f"{source} does not exist. Give its path from the current folder.")
        self._folder = file.parent if file else Path.cwd()
        self.prepare()
        try:
            with redirect_stdout(sys.stderr):
                module = _run(file) if file else _import(source)
        except (Exception, SystemExit) as error:
            raise TightropeError(f"Could not load {source}{_line_of(error)}: {raised(error)}") from None
        try:
            function = attrgetter(attribute)(module)
        except AttributeError:
            function = None
        if not callable(function) or isinstance(function, type):
            own = [n for n, it in vars(module).items() if getattr(it, "__globals__", None) is vars(module)]
            raise TightropeError(
                f"{source} has no function {attribute}. Name one that takes a list of messages and returns "
                f"text{'; it has ' + ', '.join(own) if own else ''}."
            )
        super().__init__(function, connection, f"{Path(source).as_posix()}:{attribute}")
        self._code = digest(self._code, _loaded.get(module.__name__))
        self._printing: ExitStack | None = None

    def prepare(self) -> None:
        _import_from(self._folder)

    async def ask(self, request: Request) -> Reply:
        if self._printing is None:  # Standard output is for the command's result, which may be JSON.
            self._printing = ExitStack()
            self._printing.enter_context(redirect_stdout(sys.stderr))
        return await super().ask(request)

    async def aclose(self) -> None:
        printing, self._printing = self._printing, None
        if printing:
            printing.close()


def lies_in(spec: str, folder: Path) -> bool:
    """Whether this model string would run code from that folder."""
    source = spec.partition("python:")[2].rpartition(":")[0]
    path = Path(source if source.endswith(".py") else source.replace(".", "/"))
    return bool(source) and path.expanduser().resolve().is_relative_to(folder.resolve())


def _hash(source: bytes) -> str:
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()


def _run(file: Path) -> ModuleType:
    """Once for each content. From the source, since Python's cache misses an edit within the same second."""
    source, name = file.read_bytes(), f"_tightrope_{digest(str(file))}"
    if _loaded.get(name) != _hash(source):
        _loaded.pop(name, None)
        sys.modules[name] = module = ModuleType(name)
        module.__file__ = str(file)
        exec(compile(source, str(file), "exec", dont_inherit=True), vars(module))
        _loaded[name] = _hash(source)
    return sys.modules[name]


def _import(name: str) -> ModuleType:
    module = importlib.import_module(name)
    if (file := Path(getattr(module, "__file__", None) or "")).is_file():
        current = _hash(file.read_bytes())
        if _loaded.get(module.__name__, current) != current:
            module = importlib.reload(module)
        _loaded[module.__name__] = current
    return module


def _import_from(folder: Path) -> None:
    """As for a script, its folder comes first. In a sweep, v2/bot.py must not get v1's prompts.py."""
    importlib.invalidate_caches()
    for other, kept in _neighbours.items():
        for name, module in list(sys.modules.items()) if other != folder else ():
            top = name.partition(".")[0]
            file = str(getattr(module, "__dict__", {}).get("__file__"))
            if file.startswith(str(other / top)) and PathFinder.find_spec(top, [str(folder)]):
                kept[name] = sys.modules.pop(name)
    sys.modules.update(_neighbours.get(folder, {}))
    _neighbours[folder] = {}
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]


def _line_of(error: BaseException) -> str:
    """The line of the user's file that was running. A SyntaxError names its own."""
    frames = traceback.extract_tb(error.__traceback__)
    return next((f", line {frame.lineno}" for frame in frames if frame.name == "<module>"), "")
