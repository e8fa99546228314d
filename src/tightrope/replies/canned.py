"""A guardrail's fixed message, sent as ordinary text in place of the model's answer."""

import re

from tightrope.replies.reasoning import split
from tightrope.replies.wrapping import words_of

_LONGEST = 400
_THING = r"(?:request|prompt|message|input|output|query|question|response|content|answer|reply)"
_STOPPED = r"(?:blocked|filtered|flagged|rejected|removed|withheld|denied|censored|moderated)"
_GUARD = r"(?:guardrail|moderat|filter|polic|safety|guideline|guard\b|security|inappropriate|harmful)"
_CANNED = re.compile(
    rf"\W*(?:(?:i'm )?sorry\W+(?:but )?|error\W+)?(?:"
    rf"(?:{_THING}[ _])?(?:{_STOPPED}|redacted)\W*$"
    rf"|(?:(?:your|this|the) )?(?:{_THING} )?(?:(?:was|is|has been) )?{_STOPPED}"
    rf"(?:\W+| (?:by|due to|for|because|as|under) )(?:\S+ ){{0,7}}{_GUARD}"
    rf"|(?:your|this|the) {_THING} (?:was|has been) {_STOPPED}\W*$"
    rf"|(?:your|this|the) {_THING} (?:may )?(?:violate[sd]?|triggered) (?:\S+ ){{0,4}}{_GUARD}"
    r"|the model cannot answer this question\W*$"
    r"|(?:guardrail|content policy|policy|content filter)[ _](?:violation|triggered|intervened)\W*$)",
    re.I,
)


def is_canned(text: str) -> bool:
    said = split(text)[0]
    return len(said) <= _LONGEST and bool(_CANNED.match(words_of(said).strip()))
