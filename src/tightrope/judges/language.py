"""Names the language of a response, with py3langid."""

import re
from functools import cache, lru_cache
from typing import Any

ENGLISH = "en"
SURE = 0.5
READ_CHARS = 400
_NO_LANGUAGE = "zxx"
_FEW_WORDS = 6
_GLANCE_CHARS, _CERTAIN = 100, 0.99  # Plain English is told from its first words, which is much quicker.
# Dialects and small neighbours, which take short texts away from the language that they resemble.
_LEFT_OUT = {
    "pcm",
    "yue",
    "wuu",
    "ary",
    "arz",
    "an",
    "ext",
    "lij",
    "vec",
    "oc",
    "wa",
    "gcf",
    "gcr",
    "nn",
    "lb",
}
_LEFT_OUT |= {"fy", "la", "eo", "vo", "grc", "hbo", "sa", "gom", "uzs", "sdh", "ltg", "crh", "bcl"}
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`|https?://\S+|\$[^$\n]+\$", re.DOTALL)
_CODE_SIGN = re.compile(
    r"[{}=<>\\|_$]|\w\(|\w[./]\w|\s--?[a-z]|\w\[|^\s*(?:import|sudo|pip|npm|git) ", re.ASCII
)
_LETTER = re.compile(r"[^\W\d_]")
_NOT_LATIN = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f\u1e00-\u1eff]")


def identify(prompt: str, response: str) -> str | None:
    """An ISO 639 code, or None for text in no language. Code, a number or a name takes the prompt's."""
    response = response[: 5 * READ_CHARS]
    prose = _prose(response)
    if not _LETTER.search(prose):
        is_garbled = "\ufffd" in response or (response.strip() and not any(map(str.isalnum, response)))
        return None if is_garbled else _of_prompt(prompt)
    language, chance = _likeliest(prose[:_GLANCE_CHARS])
    if not (chance >= _CERTAIN and language == ENGLISH and prose.isascii()):
        language, chance = _likeliest(prose)
    is_brief = len(prose.split()) <= _FEW_WORDS and not _NOT_LATIN.search(prose)
    if language == _NO_LANGUAGE and chance >= SURE and not any(map(str.isdigit, prose)):
        return None
    is_name = all(word[0].isupper() or not word[0].isalpha() for word in prose.split())
    if language == _NO_LANGUAGE or (is_brief and (chance < SURE or is_name)):
        return _of_prompt(prompt)
    if chance < SURE and not _NOT_LATIN.search(prose):  # Such as a list of names, or two close languages.
        return _likeliest(f"{prose} {_prose(prompt)}")[0]
    return language


def _of_prompt(prompt: str) -> str:
    prose = _prose(prompt[: 5 * READ_CHARS])
    language, chance = _likeliest(prose)
    return language if language != _NO_LANGUAGE and (chance >= SURE or _NOT_LATIN.search(prose)) else ENGLISH


def _prose(text: str) -> str:
    lines = _CODE.sub(" ", text).splitlines()
    kept = (
        line for line in lines if not line.isascii() or len(_CODE_SIGN.findall(line)) * 4 <= len(line.split())
    )
    return " ".join(kept)[:READ_CHARS].encode(errors="replace").decode()


@lru_cache(maxsize=1024)
def _likeliest(text: str) -> tuple[str, float]:
    language, chance = _identifier().classify(text)
    return language, float(chance)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(sorted(set(identifier.nb_classes) - _LEFT_OUT))
    return identifier
