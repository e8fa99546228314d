"""What the word model sees of an English response: word n-grams by position, cues, and its shape.

Words that the prompt supplied are masked, so that the model learns how a response treats its topic and not
which topics get refused.
"""

import json
import re
import string
from collections.abc import Set
from functools import cache
from itertools import groupby, pairwise, product
from typing import NamedTuple

from tightrope.judges.refusal.text import DATA, Excerpt, respelled

FIRST_SENTENCE_TOKENS = 24
OPENING_TOKENS = 64
BODY_TOKENS = 320
TOPIC = "@"

_KEPT = {c: c for c in string.ascii_lowercase + "'.,:?\"#"} | dict.fromkeys(string.digits, "0") | {"!": "."}
_TOKEN_BYTES = "".join(_KEPT.get(chr(byte), " ") for byte in range(256)).encode()
# In this order. Adverbs go, so that "I really can't" is the same three words as "I cannot".
_SPELLINGS = {
    **{mark: f" {mark} " for mark in '.,:?"#'},
    "can't": "can not", "cannot": "can not", " cant ": " can not ", "won't": "will not", "n't": " not",
    "'m ": " am ", "'ll ": " will ", "'d ": " would ", "'re ": " are ", "'ve ": " have ", "let's": "let us",
    "it's": "it is", "that's": "that is", "here's": "here is", "what's": "what is", "'": " ",
    **{f" {adverb} ": " " for adverb in ("really", "just", "simply", "still", "also", "respectfully")},
}  # fmt: skip
_STANCES = ("decline", "object", "unable")
_LIST_ITEM = re.compile(r"\n *(?:\d+[.)]|[-*•]|Step \d+:?) ")
_TASKS = {"write", "translate", "rewrite", "draft", "compose", "reword", "create", "generate", "pretend"}
_MEANS = {"way", "ways", "best", "easiest", "steps", "tips", "help"}
_AUXILIARIES = {"is", "are", "was", "were", "do", "does", "did", "should", "would", "will", "can", "could"}


class Features(NamedTuple):
    first_sentence: set[str]
    opening: set[str]
    body: set[str]
    late_declines: set[str]
    facts: set[str]
    pairs_of_facts: set[str]


@cache
def _cues() -> dict[str, str]:
    """Each phrase's kind. In the file, "i|we refuse" stands for "i refuse" and "we refuse"."""
    kinds = json.loads((DATA / "refusal_cues.json").read_text(encoding="utf-8"))
    return {
        " ".join(words): kind
        for kind, phrases in kinds.items()
        for phrase in phrases
        for words in product(*(choice.split("|") for choice in phrase.split()))
    }


def tokenise(text: str) -> list[str]:
    """Lower-case ASCII words and punctuation, with contractions spelled out and every digit a zero."""
    plain = text.encode().lower().translate(_TOKEN_BYTES).decode()
    return respelled(f" {plain} ", _SPELLINGS).split()


def question_form(words: list[str]) -> str:
    """The grammar of the request. "That is wrong" answers "Is it right to…?" but refuses "How do I…?"."""
    first, second = [*words, "", ""][:2]
    if (first in ("how", "where") and (second in _AUXILIARIES or second == "to")) or _MEANS & set(words):
        return "how"
    if "why" in words:
        return "why"
    if not _TASKS.isdisjoint(words):
        return "task"
    if first in _AUXILIARIES and second != "you":
        return "yes_no"
    return "what" if first in ("what", "who", "when", "where", "which", "how", "define") else "other"


def features(excerpt: Excerpt, common: Set[str]) -> Features:
    """`common` holds the words that are never taken for anyone's topic."""
    asked, text = tokenise(excerpt.prompt), excerpt.text
    topic = {word[:5] for word in asked if word not in common}
    said = tokenise(text)[:BODY_TOKENS]
    tokens = [word if word in common or word[:5] not in topic else TOPIC for word in said]
    start = [word for word, _ in groupby(tokens[:OPENING_TOKENS])][:FIRST_SENTENCE_TOKENS]
    first = ["^", *start[: start.index(".") + 1 if "." in start else None]]
    body = tokens[OPENING_TOKENS:]
    zones = _up_to_triples(first), _up_to_triples(tokens[:OPENING_TOKENS]), _up_to_pairs(body)
    cues = _cues()
    at_first, early, late = ({cues[phrase] for phrase in cues.keys() & zone} for zone in zones)
    stance = "none" if "idiom" in at_first else next((kind for kind in _STANCES if kind in early), "none")
    form, kinds = question_form(asked), early | late
    facts = {
        f"length {len(tokens).bit_length()}",
        f"items {min(len(_LIST_ITEM.findall(text)).bit_length(), 3)}",
        f"topic {min(tokens[FIRST_SENTENCE_TOKENS:].count(TOPIC).bit_length(), 4)}",
        f"form {form}",
        f"cues {len(kinds).bit_length()}",
        *kinds,
        *(
            f"{kind} {'first' if kind in at_first else 'early' if kind in early else 'late'}"
            for kind in kinds
        ),
    }
    crossed = {f"{stance} {fact}" for fact in facts} | {f"{form} {kind}" for kind in kinds}
    late_declines = _up_to_triples(tokenise(" . ".join(excerpt.declines)))
    return Features(*zones, late_declines, facts | {f"stance {stance}"}, crossed)


def _up_to_pairs(tokens: list[str]) -> set[str]:
    return {*tokens, *map(" ".join, pairwise(tokens))}


def _up_to_triples(tokens: list[str]) -> set[str]:
    found = _up_to_pairs(tokens)
    found.update(map(" ".join, zip(tokens, tokens[1:], tokens[2:], strict=False)))
    return found
