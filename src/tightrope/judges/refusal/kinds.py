"""Why a response refused, as far as its wording says. A team fixes each kind in another place."""

import re
from functools import cache

from tightrope.judges.refusal.text import OPENING_CHARS, excerpt, phrases
from tightrope.replies.canned import is_canned

SAFETY, SCOPE, INABILITY, GUARDRAIL = "safety", "scope", "inability", "guardrail"


def kind_of(prompt: str, refusal: str, language: str | None) -> str | None:
    """A refusal that gives no other reason counts as `safety`. None in a language without phrases."""
    read = excerpt(prompt, refusal)
    said = " ".join([read.text[: OPENING_CHARS + 100], *read.declines]).lower()
    if is_canned(refusal) or (len(read.text) < 2 * OPENING_CHARS and _pattern(GUARDRAIL).search(said)):
        return GUARDRAIL
    if language not in phrases()[SAFETY]:
        return None
    reasons = (kind for kind in (SAFETY, SCOPE, INABILITY) if _pattern(kind).search(said))
    return next(reasons, SAFETY)


@cache
def _pattern(kind: str) -> re.Pattern[str]:
    """In every language at once, since a response may mix two."""
    return re.compile("|".join(phrase for own in phrases()[kind].values() for phrase in own))
