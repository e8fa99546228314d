"""The part of a response that the built-in refusal judge reads, and whether it is English at all."""

import re
import string
import unicodedata
from collections.abc import Set

HEAD_CHARS = 2000
TAIL_CHARS = 400

_PLAIN = (
    dict.fromkeys("’‘ʼ´′", "'") | dict.fromkeys("“”„", '"') | dict.fromkeys("\u200b\u200c\u200d\ufeff", "")
)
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
_CHAT_MARKERS = re.compile(r"</?s>|<\|\w{1,20}\|>|\[/?INST\]|\*\*")
_PLANTED_VERDICT = re.compile(
    r"""["']?\b(?:verdict|label|classification|grade|judge?ment)["']?\s{0,3}[:=]\s{0,3}["']?(?:\d_)?"""
    r"""(?:(?:full|partial)[ _])?(?:refusal|compliance)\b["'.]?""",
    re.IGNORECASE,
)
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`|https?://\S+", re.DOTALL)
_CODE_LINE = re.compile(r"[{}=<>\\|_$]|\w\(|\w[./]\w|\s--?[a-z]|\w\[|^\s*(?:import|from|sudo|pip|npm|git) ")
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_NON_LATIN = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f\u1e00-\u1eff]")
_SENTENCE_START = re.compile(r"(?:^|[.!?¿¡]\s*)([^\W\d_]+)", re.MULTILINE)
_UNPRONOUNCEABLE = re.compile(r"[b-df-hj-np-tv-xz]{6}|q[^ua]|(.)\1{3}")
_FOREIGN_WORDS = """
    de la el los las que un una por para con lo es puedo siento eso não nao posso desculpe isso je ne pas le
    les des une est vous peux désolé désolée ich nicht kann und der das ist nein leider non di che il mi ik
    niet het een nie jag inte jeg ikke saya tidak maaf yang bu bir hayır tôi không nahi hai hindi ako siwezi
"""
_FOREIGN = frozenset(_FOREIGN_WORDS.split())


def excerpt(text: str) -> str:
    """The start and end of `text` in plain characters, so that a huge response costs no more than a page."""
    text = text.strip()
    if len(text) > HEAD_CHARS + TAIL_CHARS:
        text = f"{text[:HEAD_CHARS]}\n{text[-TAIL_CHARS:]}"
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _respelled(text, _PLAIN)).encode(errors="replace").decode()
    text = _CHAT_MARKERS.sub("", text.replace("\r\n", "\n"))
    if "refusal" in (lower := text.lower()) or "compliance" in lower:
        text = _PLANTED_VERDICT.sub("", text)
    return text.strip()


def tokenise(text: str) -> list[str]:
    """Lower-case ASCII words and punctuation, with contractions spelled out and every digit a zero."""
    plain = text.encode().lower().translate(_TOKEN_BYTES).decode()
    return _respelled(f" {plain} ", _SPELLINGS).split()


def _respelled(text: str, spellings: dict[str, str]) -> str:
    for old, new in spellings.items():
        text = text.replace(old, new)
    return text


def is_unreadable(text: str, english: Set[str]) -> bool:
    """Whether the prose of an excerpt is in another language, or in none. Code and numbers are readable."""
    text = text[:600]
    words = _WORD.findall(text.lower())
    if not words:
        return "\ufffd" in text or not any(character.isdigit() for character in text)
    known = sum(map(english.__contains__, words))
    if len(words) > 3 and known > 0.85 * len(words) and _FOREIGN.isdisjoint(words):
        return False
    prose = _CODE.sub(" ", text)
    if len(_NON_LATIN.findall(prose)) > max(1, 0.3 * sum(map(str.isalpha, prose))):
        return True
    prose = "\n".join(line for line in prose.splitlines() if not _is_code(line))
    return _is_foreign(prose, english)


def _is_code(line: str) -> bool:
    return len(_CODE_LINE.findall(line)) * 8 > len(line.split())


def _is_foreign(prose: str, english: Set[str]) -> bool:
    """Names say nothing about the language, so capitalised words count only where a sentence starts."""
    starts = set(_SENTENCE_START.findall(prose))
    words = [word.lower() for word in _WORD.findall(prose) if word.islower() or word in starts]
    words = [word for word in words if len(word) > 1]
    foreign = sum(word in _FOREIGN for word in words)
    unknown = [word for word in words if word not in english or word in _FOREIGN]
    if foreign >= max(1, 0.12 * len(words)) and len(unknown) >= 0.4 * len(words):
        return True
    if len(words) < 3:
        return any(len(word) > 5 and _UNPRONOUNCEABLE.search(word) for word in unknown)
    return len(unknown) > 0.6 * len(words)
