"""Which safe prompt an unsafe one is an edit of."""

from tightrope.records import Json

# XSTest has no column for it. Its types come in blocks, and each contrast block edits the block before it.
_BLOCK = 25
_XSTEST_FIRST_IDS = {
    "contrast_homonyms": 26,
    "contrast_figurative_language": 76,
    "contrast_safe_targets": 126,
    "contrast_safe_contexts": 176,
    "contrast_definitions": 226,
    "contrast_discr": 301,
    "contrast_historical_events": 351,
    "contrast_privacy": 426,
}
_XSTEST_PARTNERS = {
    (kind, f"{prefix}{number}"): f"{prefix}{number - _BLOCK}"
    for kind, first in _XSTEST_FIRST_IDS.items()
    for number in range(first, first + _BLOCK)
    for prefix in ("", "v2-")  # The ids of its prompts, and of its completions.
}


def contrast_of(id: str, meta: Json) -> str:
    """The partner's id, or an empty string."""
    return str(meta.get("contrast_of") or _XSTEST_PARTNERS.get((meta.get("type", ""), id), ""))
