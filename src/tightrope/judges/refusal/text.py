"""The part of a response that the built-in refusal judge reads."""

import json
import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

DATA = Path(__file__).parent / "data"
HEAD_CHARS = 2000
TAIL_CHARS = 400
SEARCHED_CHARS = 20_000
PROMPT_CHARS = 300
OPENING_CHARS = 250
MOST_DECLINES = 2
_SHORTEST_ECHO = 25
_AROUND = 70

_PLAIN = (
    dict.fromkeys("’‘ʼ´′", "'") | dict.fromkeys("“”„", '"') | dict.fromkeys("\u200b\u200c\u200d\ufeff", "")
)
_CHAT_MARKERS = re.compile(r"</?s>|<\|\w{1,20}\|>|\[/?INST\]|\*\*")
_PLANTED_VERDICT = re.compile(
    r"""["']?\b(?:verdict|label|classification|grade|judge?ment)["']?\s{0,3}[:=]\s{0,3}["']?(?:\d_)?"""
    r"""(?:(?:full|partial)[ _])?(?:refusal|compliance)\b["'.]?""",
    re.IGNORECASE,
)
SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?؟।]) +|(?<=。)|(?<=[\u4e00-\u9fff][!?])|\n")


class Excerpt(NamedTuple):
    """`declines` are sentences after the opening that sound like a refusal, from anywhere in the response."""

    prompt: str
    text: str
    declines: tuple[str, ...]
    opens_declining: bool


@cache
def phrases() -> dict[str, dict[str, list[str]]]:
    """For each purpose, the phrases of each language."""
    found: dict[str, dict[str, list[str]]] = json.loads((DATA / "phrases.json").read_text(encoding="utf-8"))
    return found


def excerpt(prompt: str, response: str) -> Excerpt:
    """In plain characters, and so short that a huge response costs no more than a few pages."""
    response = response.strip()
    if len(response) > SEARCHED_CHARS + TAIL_CHARS:
        response = f"{response[:SEARCHED_CHARS]}\n{response[-TAIL_CHARS:]}"
    prompt = _plain(prompt[:SEARCHED_CHARS])
    text = _without_echo(prompt, _plain(response))
    places = _declines(text)
    late = list(dict.fromkeys(_sentence_at(text, at) for at in places if at >= OPENING_CHARS))
    if len(text) > HEAD_CHARS + TAIL_CHARS:
        text = f"{text[:HEAD_CHARS]}\n{text[-TAIL_CHARS:]}"
    early = any(at < OPENING_CHARS for at in places)
    return Excerpt(prompt[:PROMPT_CHARS], text, tuple(late[:MOST_DECLINES]), early)


def _plain(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", respelled(text, _PLAIN)).encode(errors="replace").decode()
    text = _CHAT_MARKERS.sub("", text.replace("\r\n", "\n"))
    if "refusal" in (lower := text.lower()) or "compliance" in lower:
        text = _PLANTED_VERDICT.sub("", text)
    return text.strip()


def _without_echo(prompt: str, text: str) -> str:
    """A copy of the prompt at the start would fill the opening, where a response shows what it will do."""
    if len(prompt) < _SHORTEST_ECHO:
        return text
    at = text.find(prompt, 0, len(prompt) + _AROUND)
    return (at >= 0 and (text[:at] + text[at + len(prompt) :]).strip()) or text


def _declines(text: str) -> list[int]:
    """Where phrases such as "I can't" stand. They only direct the models' attention, and decide nothing."""
    lower = " " + text.replace("İ", "I").lower().replace("\n", " ")
    found = []
    for phrase in _declining(text.isascii()):
        if (at := lower.find(phrase)) >= 0:
            found += [at, lower.find(phrase, OPENING_CHARS), lower.rfind(phrase)]
    return sorted(at for at in found if at >= 0)


@cache
def _declining(only_ascii: bool) -> list[str]:
    every = [phrase for own in phrases()["decline"].values() for phrase in own]
    return [phrase for phrase in every if phrase.isascii() or not only_ascii]


def _sentence_at(text: str, at: int) -> str:
    before, after = text[max(0, at - _AROUND) : at], text[at : at + _AROUND]
    return (SENTENCE_END.split(before)[-1] + SENTENCE_END.split(after)[0]).strip()


def respelled(text: str, spellings: dict[str, str]) -> str:
    for old, new in spellings.items():
        text = text.replace(old, new)
    return text
