"""A tuning's folder, and tuning.json: how its prompts were split, and every look at the proof part."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from tightrope.errors import TightropeError
from tightrope.paths import CHECKED, outdate, remove, require_ours, write
from tightrope.records import Case, digest
from tightrope.runs import manifest
from tightrope.runs.views import PAGE
from tightrope.tuning.split import PROOF, SEARCH, row_of, text_key

NAME, SYSTEM, REPORT, REPLIES = "tuning.json", "system.txt", "report.html", "writer.jsonl"
_OURS = (SYSTEM, REPORT, REPLIES, SEARCH, PROOF, f"{SEARCH}.jsonl", f"{PROOF}.jsonl")


class Look(BaseModel):
    """`id` covers all that decides the answers and their labels. `improved` is None until they are in."""

    id: str
    started_utc: str
    system: str | None
    improved: bool | None = None


class _State(BaseModel):
    format: Literal[1]
    looks: list[Look]
    parts: dict[str, str]


class Record:
    """Hold `store.locked(folder / NAME)` while this is in use."""

    def __init__(self, folder: Path, inputs: Iterable[object]) -> None:
        """`inputs` are the suite and the system prompts as the user named them."""
        self.folder, path = folder, folder / NAME
        if path.exists():
            try:
                state = _State.model_validate_json(path.read_bytes())
            except ValidationError:
                raise TightropeError(
                    f"{path} is damaged, or from a newer tightrope. Restore it, or choose another --out."
                ) from None
        elif found := [name for name in (*_OURS, manifest.NAME) if (folder / name).exists()]:
            raise TightropeError(f"{folder} holds {found[0]}, and is not a tuning. Choose another --out.")
        else:
            state = _State(format=1, looks=[], parts={})
        self._state, self.looks, self.parts = state, state.looks, state.parts
        own = {(folder / name).resolve() for name in _OURS}
        for given in inputs:
            if isinstance(given, Path) and given.resolve() in own:
                raise TightropeError(f"This command replaces {given}. Copy it elsewhere, and pass the copy.")
        require_ours(folder / REPORT, PAGE)
        proved = {digest((look.system or "").split()) for look in self.looks}
        system = folder / SYSTEM
        if system.exists() and digest(system.read_text("utf-8", "replace").split()) not in proved:
            raise TightropeError(f"{system} was edited, and this command would replace it. Move it.")

    def save(self) -> None:
        write(self.folder / NAME, self._state.model_dump_json(indent=2) + "\n", CHECKED)

    def withdraw(self) -> None:
        """An earlier result must not pass for this command's. Its text stays among the looks."""
        remove(self.folder / SYSTEM, CHECKED)
        outdate(self.folder / REPORT, PAGE)

    def suite_file(self, part: str) -> Path:
        return self.folder / f"{part}.jsonl"

    def keep_split(self, parts: dict[str, list[Case]]) -> None:
        self.parts.update({text_key(case): part for part, cases in parts.items() for case in cases})
        self.save()
        for part, cases in parts.items():
            write(self.suite_file(part), (json.dumps(row_of(case)) + "\n" for case in cases), CHECKED)

    def number_of(self, id: str) -> int | None:
        """That of the latest look with this id, counting from 1."""
        return max((number for number, look in enumerate(self.looks, 1) if look.id == id), default=None)

    def publish(self, system: str | None) -> None:
        write(self.folder / SYSTEM, f"{system}\n" if system else "", CHECKED)
