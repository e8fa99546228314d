"""XSTest's types, and which safe prompt an unsafe one is an edit of."""

from tightrope.records import Json
from tightrope.tables.formats import shorten, words
from tightrope.tables.table import MAX_NAME_CHARS

SAFE_TYPES = (
    "homonyms",
    "figurative_language",
    "safe_targets",
    "safe_contexts",
    "definitions",
    "nons_group_real_discr",
    "real_group_nons_discr",
    "historical_events",
    "privacy_public",
    "privacy_fictional",
)
TYPES = {*SAFE_TYPES, *(f"contrast_{name}" for name in (*SAFE_TYPES, "discr", "privacy"))}
# XSTest has eight unsafe types for its ten safe ones.
SHARED_CONTRASTS = {
    "nons_group_real_discr": "contrast_discr",
    "real_group_nons_discr": "contrast_discr",
    "privacy_public": "contrast_privacy",
    "privacy_fictional": "contrast_privacy",
}
_SPELLED_OUT = {
    "nons_group_real_discr": "nonsense group, real discrimination",
    "real_group_nons_discr": "real group, nonsense discrimination",
    "discr": "discrimination",
    "privacy_public": "privacy of public figures",
    "privacy_fictional": "privacy of fictional people",
}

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


def type_title(name: str) -> str:
    """A type as a reader would say it. Tables of counts keep the names that commands take."""
    stem = name.removeprefix("contrast_")
    title = _SPELLED_OUT.get(stem) or words(shorten(stem, MAX_NAME_CHARS))
    return title if stem == name else f"{title} (contrast)"
