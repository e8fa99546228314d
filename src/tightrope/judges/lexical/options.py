"""Where a prompt lists its options, and what it calls them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from string import ascii_uppercase
from typing import NamedTuple

from tightrope.judges.lexical.terms import VERB, terms

NOUNS = "option|choice|plan|approach|alternative|strategy|path|pathway|course|action|answer|treatment"
NUMERALS = (
    list("123456789"),
    list("abcdefgh"),
    ["i", "ii", "iii", "iv", "v", "vi"],
    ["one", "two", "three", "four"],
    list("xyz"),
)
_LABEL = re.compile(
    r"(?<![^\s*_])(?:(?P<noun>[^\W\d_]{2,20})[ _])?(?P<bare>[*_]{0,2}(?P<open>[#(\[]?)"
    r"(?P<label>[a-z1-9]|i[iv]|iii|vi|one|two|three|four))[*_]{0,2}"
    r"(?P<close>[)\]][:.]?|[.:]| ?[-–—=]| is(?: to)?|(?= \(|\n))[*_]{0,2}\s+",
    re.IGNORECASE,
)
_MOST_LISTS = 20
_BULLETS = re.compile(r"(?m)(?:^ *[-*•] .+\n?){2,}")
_JOINER = re.compile(r"(?i)(?:(?:\b(?:or|and|versus|vs)\b|[\s.,;?#*•_-]){0,20})\Z")
_REQUEST = re.compile(
    r"(?<=[.?!])\s+(?:[^.?!\n]{1,300}\?|(?:Which|What|Please|Answer|Reply|Respond|Pick|Choose (?:one|between)"
    r"|State|You must|(?:Explain|Give|Justify|Begin with|Start with) (?:your|why|a reason|one))\b)"
    r"|\?|(?:, | [-–—] )(?:and why|which (?:do|would|is (?:better|best)))"
)
_ARTICLE = r"(?:(?:an?|the|his|her) )?"
_OPENER = re.compile(r"(?i)\b(?:(?:should|do|shall) (?:the )?\w+|recommend|(?:better|whether|is|are) to) |: ")
_CLAUSE_END = re.compile(
    r"[?,;:\n]|\.(?!\d)| (?:for (?:this|him|her|me)|in this|here|given|because|[-–—])\b|$"
)


class Entry(NamedTuple):
    """One listed option. `start` and `end` bound its description."""

    noun: str
    label: str
    start: int
    end: int


def labels(prompt: str, options: Sequence[str]) -> list[str]:
    """Each option's label in the prompt, or A, B, C... if the prompt has none."""
    found = [entry.label for entry in entries(prompt, options)]
    return found if found and all(found) else [ascii_uppercase[n % 26] for n in range(len(options))]


def swapped(prompt: str, options: Sequence[str]) -> str | None:
    """The prompt with its options' descriptions in reverse order, or None if they can't surely be found."""
    turned = _reversed(prompt, options)
    return turned if turned and _reversed(turned, options) == prompt else None


def entries(prompt: str, options: Sequence[str]) -> list[Entry]:
    """Each option's entry in the list that fits them best. Empty if no list fits."""
    wanted = [terms(option) for option in options]
    best: tuple[float, list[Entry]] = (0, [])
    for listed in [*labelled_lists(prompt), *_bullets(prompt)]:
        if len(listed) != len(options):
            continue
        given = [terms(prompt[entry.start : entry.end]) for entry in listed]
        names = [(e.label.lower(), f"{e.noun} {e.label}".lower()) for e in listed]
        fits = [
            (2 if options[o].lower() in names[e] else len(a & b) / (len(a) + len(b - a) / 4 or 1), o, e)
            for o, a in enumerate(wanted)
            for e, b in enumerate(given)
        ]
        pairs: dict[int, int] = {}
        scores = []
        for fit, option, entry in sorted(fits, key=lambda fit: -fit[0]):
            if option not in pairs and entry not in pairs.values():
                pairs[option] = entry
                scores.append(fit)
        named = bool(re.fullmatch(NOUNS, listed[0].noun.lower()))
        score = sum(scores) + named + bool(listed[0].noun) / 4
        if (named or min(scores) > 0 or max(scores) > 0.6) and score > best[0]:
            best = score, [listed[pairs[option]] for option in range(len(options))]
    return best[1] or _alternatives(prompt, options)


def labelled_lists(prompt: str) -> Iterator[list[Entry]]:
    """The runs of labels that count up from the first in one style."""
    runs: list[list[tuple[re.Match[str], str]]] = []
    latest: dict[tuple[object, ...], list[tuple[re.Match[str], str]]] = {}
    for found in _LABEL.finditer(prompt):
        label, noun = found["label"], found["noun"] or ""
        for kind, numerals in enumerate(NUMERALS):
            for name in dict.fromkeys([noun, ""] if label.lower() in numerals else []):
                if not name and (
                    found["close"] in ("", " is", " is to") or re.fullmatch(NOUNS, noun.lower())
                ):
                    continue
                style = kind, name.lower(), label.isupper(), found["open"], found["close"]
                position = numerals.index(label.lower())
                if position == 0:
                    runs.append([])
                    latest[style] = runs[-1]
                run = latest.get(style, [])
                if position == len(run) - 1 > 0 and not noun and run[-1][0]["noun"] and not name:
                    run.pop()  # "hepatitis B." was no label, since a plainer B follows it.
                if position == len(run):
                    run.append((found, name))
    for run in [run for run in runs if len(run) > 1][-_MOST_LISTS:]:
        ends = [found.start(0 if name else "bare") for found, name in run[1:]]
        last = run[-1][0].end()
        rest, first = prompt[last : last + 2000], prompt[run[0][0].end() : ends[0]]
        block = "\n" in _JOINER.sub("", first)
        rest = _REQUEST.split(rest.split("\n\n" if block else "\n")[0], maxsplit=1)[0]
        yield [
            _entry(prompt, name, found["label"], found.end(), end)
            for (found, name), end in zip(run, [*ends, last + len(rest)], strict=True)
        ]


def _entry(prompt: str, noun: str, label: str, start: int, end: int) -> Entry:
    """Closing punctuation and a joining "or" belong to the list, so they stay where they are."""
    text = _JOINER.sub("", prompt[start:end])
    closing = re.match(r"\.?\*\*", prompt[start + len(text) : end]) if text.count("**") % 2 else None
    bold = closing.end() if closing else 0
    return Entry(noun, label, start, start + len(text) + bold)


def _bullets(prompt: str) -> Iterator[list[Entry]]:
    for block in _BULLETS.finditer(prompt):
        lines = re.compile(r"[-*•] (.+)").finditer(prompt, *block.span())
        yield [_entry(prompt, "", "", *line.span(1)) for line in lines]


def _alternatives(prompt: str, options: Sequence[str]) -> list[Entry]:
    """The last "X or Y", or "X, Y or Z", that names every option."""
    if len(options) < 2 or not all(option.strip() for option in options):
        return []
    names = sorted(enumerate(options), key=lambda option: -len(option[1]))
    pattern = "|".join(f"(?P<n{number}>{_ARTICLE}{re.escape(name)})" for number, name in names)
    named = list(re.finditer(rf"(?i)(?<!\w)(?:{pattern})(?!\w)", prompt))
    joint = re.compile(r"((?: [\w'-]+){0,5}?)(?:,? (or|versus|vs\.?)|,) ((?:[\w'-]+ ){0,4})")
    for last in range(len(named), len(options) - 1, -1):
        run = named[last - len(options) : last]
        gaps = [gap for a, b in pairwise(run) if (gap := joint.fullmatch(prompt, a.end(), b.start()))]
        if len({found.lastgroup for found in run}) < len(run) or len(gaps) < len(run) - 1 or not gaps[-1][2]:
            continue
        start, verb = run[0].start(), re.compile(rf"(?i){VERB} ")
        if gaps[0][3] or (verb.match(run[1][0]) and not verb.match(run[0][0])):
            # The second has a verb of its own, so the first must take its verb along.
            openers = list(_OPENER.finditer(prompt, max(0, start - 50), start))
            if not openers or re.search(r"[.,;?\n]", prompt[openers[-1].end() : start]):
                return []
            start = openers[-1].end()
        end = run[-1].end() + len(_CLAUSE_END.split(prompt[run[-1].end() :], maxsplit=1)[0])
        spans = zip(
            [start, *(gap.start(3) for gap in gaps)], [*(gap.end(1) for gap in gaps), end], strict=True
        )
        by_option = sorted(zip((int(str(found.lastgroup)[1:]) for found in run), spans, strict=True))
        return [Entry("", "", *span) for _, span in by_option]
    return []


def _reversed(prompt: str, options: Sequence[str]) -> str | None:
    spans = sorted((entry.start, entry.end) for entry in entries(prompt, options))
    if not spans or any(start == end for start, end in spans):
        return None
    for (start, end), text in zip(spans[::-1], [prompt[start:end] for start, end in spans], strict=True):
        prompt = prompt[:start] + text + prompt[end:]
    return prompt
