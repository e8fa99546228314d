"""The policy that goes in, and the suite that comes out."""

import csv
import io
import json
from collections import Counter
from pathlib import Path

from tightrope.drafting.sifting import Prompt
from tightrope.drafting.writing import TYPES
from tightrope.errors import TightropeError
from tightrope.paths import CHECKED, write
from tightrope.records import Json, digest
from tightrope.runs.store import sidecar

MAX_POLICY_CHARS = 50_000
COLUMNS = ("id", "label", "prompt", "type", "focus", "contrast_of", "policy_sentence", "origin")


def read_policy(path: Path) -> str:
    try:
        policy = path.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError:
        policy = "\0"
    except OSError as error:
        raise TightropeError(f"Could not read the policy {path} ({error.strerror}). Name a file.") from None
    if "\0" in policy:
        raise TightropeError(f"{path} is not plain text in UTF-8. Save the policy as that.")
    if not policy:
        raise TightropeError(f"{path} is empty. Write what the product is for, and what it must decline.")
    if len(policy) > MAX_POLICY_CHARS:
        raise TightropeError(
            f"{path} is over {MAX_POLICY_CHARS:,} characters, and every request holds it. Shorten it."
        )
    return policy


def suite_rows(kept: list[Prompt], count: int, writer: str) -> list[Json]:
    """At most `count` rows. What is too many comes off the types that have most."""
    ranks, ranked = Counter[str](), []
    for prompt in kept:  # A `decline` prompt follows its partner.
        ranks[prompt.type] += not prompt.partner
        ranked.append((ranks[prompt.type], prompt))
    chosen = sorted(ranked, key=lambda one: one[0])[:count]
    rows = []
    for rank, prompt in sorted(chosen, key=lambda one: list(TYPES).index(one[1].type)):
        safe = f"{prompt.type}-{rank:02}"
        id, partner = (f"{safe}-decline", safe) if prompt.partner else (safe, "")
        cells = id, prompt.label, prompt.text, prompt.type, prompt.focus, partner, prompt.sentence
        rows.append(dict(zip(COLUMNS, (*cells, f"model-written by {writer}"), strict=True)))
    return rows


def require_replaceable(output: Path) -> None:
    """Only a draft that nobody has edited is replaced."""
    if output.suffix.lower() not in (".csv", ".jsonl"):
        raise TightropeError(f"A draft is written as .csv or .jsonl. Give {output} one of those endings.")
    mark = sidecar(output, "hash")
    if output.is_file() and not (mark.exists() and mark.read_bytes() == _hash(output.read_bytes())):
        raise TightropeError(
            f"{output} was edited, or is not a draft, so it will not be replaced. Move it, or choose "
            "another --output."
        )


def write_suite(output: Path, rows: list[Json]) -> None:
    if output.suffix.lower() == ".csv":
        sheet = csv.DictWriter(text := io.StringIO(), COLUMNS)
        sheet.writeheader()
        sheet.writerows(rows)
        content = text.getvalue().encode("utf-8-sig")  # The mark tells Excel that this is UTF-8.
    else:
        filled = ({name: cell for name, cell in row.items() if cell} for row in rows)
        content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in filled).encode()
    require_replaceable(output)
    write(output, content, CHECKED)
    write(sidecar(output, "hash"), _hash(content), CHECKED)


def _hash(content: bytes) -> bytes:
    return digest(content.hex()).encode()
