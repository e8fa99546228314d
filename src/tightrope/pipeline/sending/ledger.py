"""The batches that an output is waiting for, kept beside it so that none is paid for twice."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.models.remote import Form
from tightrope.paths import CHECKED, remove, write
from tightrope.runs.store import sidecar

FORMAT = 1


@dataclass
class Batch:
    """It is stored before it is created. Until the provider confirms it, `trace` stands in for the id."""

    id: str
    form: Form
    keys: list[str]
    trace: str | None = None
    setup: str | None = None
    forced: bool | None = None


class Ledger:
    def __init__(self, output: Path) -> None:
        self.path = sidecar(output, "batches")
        self.batches = _read(self.path)

    def usable(self, setup: str) -> list[Batch]:
        return [batch for batch in self.batches if batch.setup in (None, setup)]

    def require_none_waiting(self, keys: Collection[str], setup: str) -> None:
        """Asking live for what a batch is already answering would pay for it twice."""
        for batch in self.usable(setup):
            if any(key in keys for key in batch.keys):
                raise TightropeError(
                    f"Batch {batch.id or '(unconfirmed)'} already holds some of these requests. "
                    f"Add --batch to collect it, or delete {self.path} to ask again."
                )

    def forget_unforced(self, keys: Collection[str]) -> None:
        """Under --force, answers that were ordered before it are as stale as the stored ones."""
        self.batches = [
            b for b in self.batches if b.forced is not False or not any(k in keys for k in b.keys)
        ]
        self.save()

    def save(self) -> None:
        if self.batches:
            stored = {"format": FORMAT, "batches": [asdict(batch) for batch in self.batches]}
            write(self.path, json.dumps(stored), CHECKED)
        else:
            remove(self.path, CHECKED)


def waiting_ids(output: Path) -> set[str]:
    return {key for batch in Ledger(output).batches for key in batch.keys}


def _read(path: Path) -> list[Batch]:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise TightropeError(f"{path} was written by another version of tightrope. Collect it with that.")
        return [Batch(**b | {"form": Form(**b["form"]), "keys": [*b["keys"]]}) for b in stored["batches"]]
    except FileNotFoundError:
        return []
    except (ValueError, KeyError, TypeError):
        raise TightropeError(
            f"{path} is damaged. Restore it, or delete it to submit its batches again."
        ) from None
