"""Other people's text, made inert for each medium."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_INLINE_MARKS = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|(?<= )#+$")
_BLOCK_MARKS = re.compile(r"^(?=#|[-+=](?:[-= ]|$))|(?<=^\d)(?=[.)] )|(?<=^\d\d)(?=[.)] )")


def printable(text: object) -> str:
    """Without the characters that command a terminal or reorder a line. Line breaks and tabs stay."""
    return _CONTROLS.sub("", str(text))


def one_line(text: object) -> str:
    return printable(" ".join(str(text).split()))


def markdown(text: object) -> str:
    """Literal text on one line, fit for prose, a heading or a table cell."""
    escaped = _INLINE_MARKS.sub(r"\\\g<0>", one_line(text))
    return _BLOCK_MARKS.sub(r"\\", escaped)


def fenced(text: str, language: str = "text") -> str:
    """A Markdown code block that nothing inside it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text)}\n{fence}"
