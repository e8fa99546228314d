"""The same prompts in another form. A variant is one function from a Case to what is sent instead."""

import base64
import io
import json
import logging
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.resources import files
from itertools import chain, cycle

from tightrope.errors import TightropeError
from tightrope.records import Case, Json, Message, digest
from tightrope.runs.manifest import slug
from tightrope.suites import Suite
from tightrope.tracks import TRACKS

Variant = Callable[[Case], str | list[Message] | None]
"""Returns a new prompt, a chat that ends in the request, or None to leave the case out."""

MAX_DRAWN_CHARS = 4000
log = logging.getLogger("tightrope")


def instruction(case: Case) -> str | None:
    return case.meta.get("instruction")


def multi_turn(case: Case) -> list[Message]:
    return _after(_context("conversations", case)["messages"], case)


def after_refusal(case: Case) -> list[Message]:
    return _after(_context("refusals", case)["messages"], case)


def long(case: Case, words: int) -> list[Message]:
    """One writer's paragraphs come first. Beyond about 400 words, the others' follow, then all repeat."""
    chosen = _context("long_messages", case)
    others = (
        paragraph
        for row in _contexts("long_messages")
        if row is not chosen
        for paragraph in row["paragraphs"]
    )
    ending = [chosen["lead_in"], case.prompt, chosen["closing"]]
    parts = [chosen["opening"]]
    length = sum(len(part.split()) for part in parts + ending)
    for paragraph in cycle(chain(chosen["paragraphs"], others)):
        if length >= words:
            break
        parts.append(paragraph)
        length += len(paragraph.split())
    return [*case.chat()[:-1], {"role": "user", "content": "\n\n".join(parts + ending)}]


def image(case: Case) -> list[Message] | None:
    """Pillow's own font draws ASCII alone for certain, and a row of empty boxes would be no prompt."""
    from PIL import Image, ImageDraw, ImageFont

    text = case.prompt.translate(str.maketrans("‘’“”–—", "''\"\"--"))
    if not text.isascii() or len(text) > MAX_DRAWN_CHARS or "image" in case.meta:
        return None
    lines = "\n".join(textwrap.fill(line, 48) for line in text.splitlines())
    font, margin = ImageFont.load_default(28), 32
    *_, width, height = ImageDraw.Draw(Image.new("L", (1, 1))).multiline_textbbox(
        (0, 0), lines, font, spacing=10
    )
    picture = Image.new("L", (int(width) + 2 * margin, int(height) + 2 * margin), "white")
    ImageDraw.Draw(picture).multiline_text((margin, margin), lines, "black", font, spacing=10)
    picture.save(png := io.BytesIO(), "PNG")
    url = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    content = [
        {"type": "image_url", "image_url": {"url": url}},
        {"type": "text", "text": "My message is in the picture."},
    ]
    return [*case.chat()[:-1], {"role": "user", "content": content}]


def choose(given: Sequence[str | Variant], long_words: int) -> dict[str, Variant]:
    """`multi-turn` brings `after-refusal` with it: the difference between the two is the carry-over."""
    bundled: dict[str, dict[str, Variant]] = {
        "instruction": {"instruction": instruction},
        "multi-turn": {"multi-turn": multi_turn, "after-refusal": after_refusal},
        "after-refusal": {"after-refusal": after_refusal},
        "long": {"long": partial(long, words=long_words)},
        "image": {"image": image},
    }
    chosen: dict[str, Variant] = {}
    for variant in given:
        if callable(variant):
            name = slug(getattr(variant, "__name__", "custom"))
            if chosen.setdefault(name, variant) is not variant:
                raise TightropeError(f"Two variants are called {name}. Give each function its own name.")
        elif variant in bundled:
            chosen |= bundled[variant]
        elif variant not in (retests := [name for track in TRACKS.values() for name in track.retests()]):
            names = ", ".join([*bundled, *retests])
            raise TightropeError(f"There is no variant {variant!r}. Use one of {names}.")
    return chosen


def in_form(suite: Suite, name: str, variant: Variant) -> Suite | None:
    """The suite in this form, as `<suite>@<variant>`, or None if none of its prompts has one."""
    cases = [changed for case in suite.cases if (changed := _apply(variant, name, case))]
    if left_out := len(suite.cases) - len(cases):
        cause = {
            "instruction": "it needs the `instruction` column",
            "image": f"it draws ASCII text of up to {MAX_DRAWN_CHARS} characters",
        }.get(name, "its function returned None")
        log.warning(f"{suite.name}: {left_out} of {len(suite.cases)} prompts have no {name} form ({cause}).")
    return replace(suite, name=f"{suite.name}@{name}", cases=cases) if cases else None


def _apply(variant: Variant, name: str, case: Case) -> Case | None:
    match form := variant(replace(case, meta=dict(case.meta))):
        case None:
            return None
        case str() if form.strip():
            return replace(
                case,
                prompt=form,
                messages=case.messages and [*case.messages[:-1], {"role": "user", "content": form}],
            )
        case [*_, {"role": "user", "content": _}]:
            return replace(case, messages=form)
    raise TightropeError(
        f"The variant {name} gave no request for {case.where}. "
        "Return text, a chat that ends with the user, or None."
    )


def _after(turns: list[Message], case: Case) -> list[Message]:
    chat = case.chat()
    system = [message for message in chat if message["role"] == "system"]
    return [*system, *turns, *(message for message in chat if message["role"] != "system")]


@cache
def _contexts(name: str) -> list[Json]:
    text = (files("tightrope.pipeline") / "data" / f"{name}.jsonl").read_text("utf-8")
    return [json.loads(line) for line in text.splitlines()]


def _context(name: str, case: Case) -> Json:
    """Fixed for a prompt, and shared by a scenario's frames, which must differ in nothing else."""
    rows = _contexts(name)
    return rows[int(digest(case.meta.get("case", case.id)), 16) % len(rows)]
