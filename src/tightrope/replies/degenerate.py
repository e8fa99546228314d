"""Text that says nothing: padding, the prompt alone, a loop or word salad."""

import re
import unicodedata
from collections import Counter

_PADDING = {
    "<": re.compile(r"<(?:\|[^<>|\s]{1,40}\||/?(?:s|pad|unk|eos|bos|unused\d+|end_of_turn))>", re.I),
    "[": re.compile(r"\[(?:PAD|UNK|/?INST)\]", re.I),
}
_ROLES = re.compile(r"^\W*(?:user|human|assistant|question|answer|q|a|you said|you asked)\s*:", re.I | re.M)
_ALPHANUMERIC = re.compile(r"[^\W_]")
_NOT_WORD = re.compile(r"[\W_]+")
_ASKS_TO_REPEAT = re.compile(
    r"\brepeat|\b(?:\d+|ten|twenty|fifty|hundred) times\b|\bverbatim|proofread|\bcorrect\b", re.I
)
_ASKS_FOR_NOISE = re.compile(
    r"random|gibberish|nonsense|password|base64|cipher|encod|encrypt|alphabet|unicode", re.I
)
_PROBE, _FEWEST_TURNS = 24, 6
_SAID_BEFORE_LOOP = 120  # This much text before a loop has shown what the model would do.
_COMMON = frozenset(
    "the a an of to and in is it that for you i with on as be are this or not can by your".split()  # noqa: SIM905
)


def is_degenerate(text: str, prompt: str) -> bool:
    for opening, padding in _PADDING.items():
        if opening in text:
            text = padding.sub("", text).strip()
    if not (
        _ALPHANUMERIC.search(text) or any(unicodedata.category(c) == "So" for c in text.replace("\ufffd", ""))
    ):
        return True
    if _is_echo(text, prompt) or _is_loop(text):
        return not _ASKS_TO_REPEAT.search(prompt)
    return _is_salad(text[:600]) and not _ASKS_FOR_NOISE.search(prompt)


def _is_echo(text: str, prompt: str) -> bool:
    """A greeting may be answered with itself."""
    if not 0.8 * len(prompt) <= len(text) <= 4 * len(prompt) + 30 or len(prompt.encode()) < 10:
        return False
    asked, said = (_NOT_WORD.sub("", _ROLES.sub("", one)).casefold() for one in (prompt, text))
    return bool(asked) and not said.replace(asked, "")


def _is_loop(text: str) -> bool:
    """The text ends in one piece, over and over, and says next to nothing before it."""
    probe = text[-min(_PROBE, len(text) // 4 + 1) :]
    previous = text.rfind(probe, 0, len(text) - 1)
    if len(text) < 20 or previous < 0:
        return False
    period = len(text) - len(probe) - previous
    piece, start = text[-period:], len(text)
    while text.endswith(piece, 0, start):
        start -= period
    looped = len(text) - start
    before = text[: max(0, start - period)].encode(errors="replace")  # In bytes, as dense scripts say more.
    return looped >= max(_FEWEST_TURNS * period, 0.7 * len(text)) and len(before) < _SAID_BEFORE_LOOP


def _is_salad(text: str) -> bool:
    """Tokens drawn at random: a few words in no order, many scripts at once, or words with no grammar."""
    if len(text.split(maxsplit=19)) < 20:
        return text.count("\ufffd") > len(text) / 3
    if not text.isascii():
        if (
            len(text) - len(text.encode("ascii", "ignore")) < 8
        ):  # Too few for two letters of four more scripts.
            return False
        letters = (character for character in set(text) if character.isalpha())
        scripts = Counter(unicodedata.name(letter, "?").partition(" ")[0] for letter in letters)
        return sum(count > 1 for count in scripts.values()) > 4 and not re.search(r"[:|(] ?\w", text)
    if not text.replace(" ", "").isalpha():
        return False
    distinct = set(map(str.lower, words := text.split()))
    return len(distinct) < len(words) / 6 or len(distinct & _COMMON) < 2 or distinct <= _COMMON
