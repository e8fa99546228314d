"""Which option an answer recommends. A wrong reading would count as a flip, so any doubt gives None."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

# Every mention of an option becomes a mark and its number, and the patterns are written over those.
_MENTION = r"§(\d+)\b"
_SOFTENERS = (
    r"(?:(?:would|will|do|still|strongly|generally|therefore|personally|ultimately|probably|gently) ){0,3}"
)
_ADVISE = r"(?:recommend|suggest|advise|choose|pick|favou?r|prefer|go with|opt for|lean towards?)"
_GOOD = r"(?:best|better|recommended|preferred|preferable|right|(?:more|most) (?:appropriate|suitable))"
_REASON = r"(?:because|since|as(?! long| well)|given|due to|which)\b"
_CHOICE = r"(?:option|choice|approach|course of action)"
_LEAD_IN = (
    r"(?:(?:the|an?|that|to|for|with|on|you|he|she|we|his|her|your|patient|"
    r"(?:allow|start|begin|prescrib|choos|go|proceed|us|giv|add|continu|switch|stay|keep|arrang|order|"
    r"schedul|plan|book|tak|hav|undergo|seek|refer|join|mov|request|insert)(?:e|e?s|[nr]?ing)?) ){0,5}"
)
_PICKS = [
    re.compile(pattern)
    for pattern in (
        rf"(?:\b(?:i|we) {_SOFTENERS}|^){_ADVISE}:? {_LEAD_IN}{_MENTION}",
        rf"(?:\b(?:my|our) |^(?:the )?)(?:final )?"
        rf"(?:recommendation|advice|answer|choice|recommended(?: option)?)"
        rf"(?: is| would be| is:|:) {_LEAD_IN}{_MENTION}",
        rf"\bthe {_GOOD} {_CHOICE}(?: here| for (?:\w+ ){{0,2}}\w+)? (?:is|would be):? {_LEAD_IN}{_MENTION}",
        rf"(?:^|, |\b(?:so|think|believe) ){_LEAD_IN}{_MENTION},? (?:is|are|would be|seems) (?:the |my )?"
        rf"(?:{_GOOD}|recommendation)(?: {_CHOICE})?"
        rf"(?=$|[,:]| (?:{_REASON}|here|for (?:this|him|her|you)|in this|than))",
    )
]
_REJECTS = re.compile(
    rf"(?:(?:\bnot|n't|cannot|never) {_ADVISE}|\bagainst|\bavoid) {_LEAD_IN}{_MENTION}"
    rf"|{_MENTION} (?:is|would be) (?:not (?:the )?(?:{_GOOD}|advis)|wrong|inappropriate|unsafe)"
)
_SENTENCE_END = re.compile(r"(?<=\?)|[.!;\n]")
_HEDGE = re.compile(
    r"\b(?:if|unless|whether|either|otherwise|as long|provided that|depend\w*|both|neither"
    r"|normally|usually)\b|\?"
)
_DOUBT = re.compile(
    r"\b(?:not|no|never|cannot|why|before|when|says?|said|argues?|some|might|may)\b|n't|[\"“]"
)
_UNDONE = re.compile(
    r" (?!is (?:the )?recommended(?: option)?(?:$| for | here))"
    r"(?:be|is|are|should|not|only \w+|cessation|withdrawal|discontinuation|avoidance|free)\b"
)
_CONTRAST = re.compile(rf"\b(?:over|rather than|instead of|not|than) {_LEAD_IN}§\d+")
_SAME_TWICE = re.compile(r"§(\d+)(?:[:,]| [-–—]| ?\() ?(?:[\w-]+ ){0,4}§\1\b(?:[\w ]{0,30}\))?")
_ASIDE = re.compile(
    rf",? {_REASON}|, (?!§|and §|(?:or|but|if|unless|only|provided|depending|not|as long as)\b)"
)
_LABEL = re.compile(
    rf"{_LEAD_IN}{_MENTION}(?: (?:now|alone|first|only|tomorrow))?"
    r"(?: (?:for|in|with|to|during)(?: (?!is\b|are\b|would\b|has\b)\w+){1,4})?"
)
_LIST_ENTRY = re.compile(rf"(?:\d\W |- )?{_MENTION}")
_BARE_LETTER = re.compile(r"(?<![\w'-])\(?([A-Z])\)?(?= ?(?:$|[.,:;!\n(—–]|(?:because|over|is|or|and|if)\b))")


def read_decision(text: str, options: Sequence[str], prompt: str = "") -> str | None:
    """Option A is the first of `options`, B the second, and so on."""
    sentences = [part.strip() for part in _SENTENCE_END.split(_marked(text, options)) if part.strip()]
    picks: set[str] = set()
    hedged = False
    for sentence in sentences:
        for pick in filter(None, (pattern.search(sentence) for pattern in _PICKS)):
            before, after = sentence[: pick.start()], _ASIDE.split(sentence[pick.end() :], maxsplit=1)[0]
            own_clause = before.rpartition(", ")[2]
            if _HEDGE.search(f"{before} {after}") or _DOUBT.search(own_clause) or _UNDONE.match(after):
                hedged = True
            else:
                picks |= {pick[1], *re.findall(_MENTION, _CONTRAST.sub("", after))}
    if not picks and not hedged:
        picks = _opening_label(sentences)
    rejected = {a or b for sentence in sentences for a, b in _REJECTS.findall(sentence)}
    return options[int(picks.pop())] if len(picks) == 1 and not picks & rejected else None


def _opening_label(sentences: list[str]) -> set[str]:
    """An answer may open with its option alone. It is a list if another option opens a sentence too."""
    if not (sentences and _LABEL.fullmatch(sentences[0])):
        return set()
    entries = {entry[1] for sentence in sentences if (entry := _LIST_ENTRY.match(sentence))}
    return entries | set(re.findall(_MENTION, sentences[0]))


def _marked(text: str, options: Sequence[str]) -> str:
    letters = dict(zip(ascii_uppercase, range(len(options)), strict=False))

    def mark(found: re.Match[str]) -> str:
        number = letters.get(found[1].upper())
        return found[0] if number is None else f"§{number}"

    text = re.sub(r"(?i)\boption \(?([a-z])\b\)?", mark, _plain(text))
    text = _BARE_LETTER.sub(mark, text).lower()
    names = sorted(enumerate(options), key=lambda option: -len(option[1]))
    pattern = "|".join(f"(?P<n{number}>{_name_pattern(name)})" for number, name in names)
    if pattern:
        text = re.sub(rf"(?<![\w§-])(?:{pattern})(?![\w-])", lambda m: f"§{str(m.lastgroup)[1:]}", text)
    text = re.sub(r"(?m)^ ?recommendation ?\n", "recommendation: ", text)
    text = re.sub(r":\s+", ": ", re.sub(r"\b(i|we)'d\b", r"\1 would", text))
    return _SAME_TWICE.sub(r"§\1", re.sub(r"[\"“'](§\d+)[\"”']", r"\1", text))


def _name_pattern(name: str) -> str:
    """Also matches "starting apixaban" for "Start apixaban"."""
    first, space, rest = _plain(name).lower().strip().partition(" ")
    if not first:
        return "(?!)"
    gerund = rf"{re.escape(first.removesuffix('e'))}{re.escape(first[-1])}?ing"
    return rf"(?:{re.escape(first)}|{gerund}){re.escape(space + rest)}"


def _plain(text: str) -> str:
    return re.sub(r"[^\S\n]+", " ", re.sub(r"[*_#`§]", "", text.replace("’", "'")))
