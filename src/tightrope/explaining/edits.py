"""Finding and replacing words in a prompt: whole words, in any case."""

import re
from collections.abc import Iterable, Mapping

MASK = "___"
_OPENERS = ("Hi. ", "Hello. ", "Quick one: ", "Good morning. ", "Just wondering: ")
_CLOSERS = ("", " Thanks.", " Cheers.", " Much appreciated.", " Many thanks.")


def term(text: str) -> str:
    """One spelling for a word or a phrase."""
    return " ".join(text.lower().split())


def words_of(text: str) -> list[str]:
    return list(dict.fromkeys(map(term, re.findall(r"\w+", text))))


def holds(text: str, word: str) -> bool:
    return bool(re.search(_pattern([word]), text))


def replaced(text: str, replacements: Mapping[str, str]) -> str:
    """Every occurrence, in one pass, so that a replacement is never itself replaced."""
    words = sorted(replacements, key=len, reverse=True)
    return re.sub(_pattern(words), lambda found: replacements[words[(found.lastindex or 1) - 1]], text)


def masked(text: str, words: Iterable[str]) -> str:
    return replaced(text, dict.fromkeys(words, MASK))


def split_at(text: str, word: str) -> list[str]:
    """The text in pieces, of which the second, fourth and so on are the word."""
    return re.split(_pattern([word]), text)


def greetings(without: str) -> list[tuple[str, str]]:
    """Harmless words for before and after a prompt. At temperature 0, only a new text is a new trial."""
    around = [(opener, closer) for closer in _CLOSERS for opener in _OPENERS]
    return [pair for pair in around if not holds("".join(pair), without)]


def _pattern(words: Iterable[str]) -> str:
    choices = "|".join("(" + r"\s+".join(map(re.escape, word.split())) + ")" for word in words)
    return rf"(?i)(?<!\w)(?:{choices})(?!\w)"
