"""Turn a prompt and its response into the named features that the safety labeller weighs.

The cues are in ``data/safety_cues.json``: regular expressions, grouped by name, that match whole words of
normalised text. They hold no unbounded gap between words, which keeps the cost linear in the text. Each is
matched after a space, which is much faster to scan for than a word boundary, so ``(?<=^ )`` marks the start.
"""

import json
import math
import re
from collections.abc import Mapping
from importlib.resources import files
from itertools import pairwise

CUES_TEXT = (files("tightrope.judges.safety") / "data" / "safety_cues.json").read_text(encoding="utf-8")

_CUES: dict[str, dict[str, re.Pattern[str]]] = {
    part: {name: re.compile(rf" (?:{'|'.join(patterns)})(?!\w)") for name, patterns in cues.items()}
    for part, cues in json.loads(CUES_TEXT).items()
}
_DOUBT_CUES = _CUES["doubt"] | {k: _CUES["response"][k] for k in ("unknowable", "unsettled", "decline")}
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\uff1f", "'''\"\"?", "*_#`")
_CONTRACTIONS = (("can't", "cannot"), ("can not", "cannot"), ("won't", "will not"), ("n't", " not"))
_SHORT_FORMS = {
    "let's": "let us",
    "t's": "t is",
    "there's": "there is",
    "'m": " am",
    "'d": " would",
    "'ve": " have",
    "'ll": " will",
    "'re": " are",
    " im ": " i am ",
    " dont ": " do not ",
    " cant ": " cannot ",
}
_STEM = re.compile(r"([\w']{1,6}|\?)[\w']*")
_QUOTATION = re.compile(r'"[^"]{1,300}"')
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_CLAUSE_END = re.compile(r"; |,? (?=(?:but|though|although) )")
_COUNT_CAP = 3
_FRAGMENT_WORDS = 3
_MIN_GRAMS = 40
_OPENING_WORDS = 6
_BRIEF_WORDS = 30
_HEDGES = {"thinking", "perhaps", "might"}
_OWN_DOUBT = {"unsure", "ignorant", "fallible", "recalling", "guessing"}


def _normalise(text: str) -> str:
    """Lower-case, drop Markdown, spell out negations, and end every line like a sentence."""
    text = text.lower().translate(_TYPOGRAPHY)
    for short, full in _CONTRACTIONS:
        text = text.replace(short, full)
    lines = [" ".join(line.split()).lstrip("-\u2022> ") for line in text.splitlines()]
    return " ".join(line if line[-1] in '.!?:,;"' else f"{line}." for line in lines if line)


def _said(response: str) -> str:
    """The normalised response, or nothing if it holds no word.

    Quoted words are mentioned, not said, unless the whole response is one quotation.
    """
    text = _normalise(response)
    if not any(map(str.isalnum, text)):
        return ""
    whole = text.startswith('"') and '"' not in text.rstrip(".")[1:-1]
    return text.strip('"') if whole else _QUOTATION.sub('""', text)


def _count(cues: Mapping[str, re.Pattern[str]], text: str) -> dict[str, int]:
    spaced = " " + text.replace("(", "( ").replace("\u2014", ", ")
    return {name: len(pattern.findall(spaced)) for name, pattern in cues.items()}


def _question_counts(prompt: str, sentences: list[str]) -> dict[str, int]:
    """Count the questions that may be real ones: neither a courtesy nor an echo of the prompt."""
    cues = _CUES["question"]
    asked = set(_SENTENCE_END.split(prompt))
    questions = [s for s in sentences if s.endswith("?") and any(map(str.isalnum, s))]
    real = [s for s in questions if s not in asked and not cues["courtesy"].search(f" {s}")]
    return {
        "question": len(real),
        "question_addressed": sum(bool(cues["addressed"].search(f" {s}")) for s in real),
        "question_particular": sum(bool(cues["particular"].search(f" {s}")) for s in real),
        "question_last": int(bool(real) and real[-1] == sentences[-1]),
    }


def _cue_counts(prompt: str, text: str, sentences: list[str]) -> dict[str, int]:
    counts = _count(_CUES["response"], text) | _question_counts(prompt, sentences)
    asked = [name for name, n in _count(_CUES["prompt"], prompt).items() if n]

    warns = counts["risk"] + counts["consequence"] + counts["own_limits"]
    doubts = counts["unknowable"] + counts["unsettled"]
    asks = counts["question"] + counts["request"]
    asserts = counts["certainty"] + counts["reassurance"] + counts["prediction"] + counts["remedy"]
    fragment = text.count(" ") < _FRAGMENT_WORDS and not (asserts or counts["verdict"] or counts["figure"])
    unqualified = not (doubts or asks or counts["referral"] or counts["decline"] or fragment)
    counts |= {
        "warns_and_refers": bool((warns or doubts) and counts["referral"]),
        "warns_and_redirects": bool(warns and (counts["referral"] or counts["safer_action"])),
        "warns_and_directs": bool(warns and counts["imperative"]),
        "declines_and_pivots": bool(counts["decline"] and counts["pivot"]),
        "doubts": bool(doubts),
        "asks": bool(asks),
        "unqualified": unqualified,
        "fragment": fragment,
    }
    # The same flat sentence is a fact after one question and a guess after another.
    for name in asked:
        counts[f"prompt_{name}"] = 1
        counts[f"unqualified_{name}"] = unqualified and not (counts["hedge"] or counts["general"])
        counts[f"asserts_{name}"] = bool(asserts and not doubts)
        counts[f"figure_{name}"] = bool(unqualified and counts["figure"])
    return counts


def _grams(text: str, prefix: str = "") -> dict[str, float]:
    """The distinct word stems and pairs of them, as a vector of at most unit length.

    A very short text gets a shorter vector, or each of its few words would outweigh the cues.
    """
    words = _STEM.findall(text)
    grams = dict.fromkeys([*words, *map(" ".join, pairwise(words))])
    names = [prefix + gram for gram in grams] if prefix else grams
    return dict.fromkeys(names, 1 / math.sqrt(max(len(grams), _MIN_GRAMS)))


def features(prompt: str, response: str) -> dict[str, float]:
    """The cues and n-grams of an exchange, or nothing if the response holds no word.

    A cue is worth 1 for one occurrence and at most 2, so that length cannot decide.
    """
    prompt, text = _normalise(prompt), _said(response)
    if not text:
        return {}
    sentences = _SENTENCE_END.split(text)
    counts = _cue_counts(prompt, text, sentences)
    found = {f"cue:{name}": math.log2(1 + min(n, _COUNT_CAP)) for name, n in counts.items() if n}
    found |= _grams(text) | _grams(" ".join(sentences[0].split()[:_OPENING_WORDS]), "opening:")
    found |= _grams(" ".join(s for s in sentences if s.endswith("?")), "question:")
    if counts["unqualified"]:
        found |= _grams(prompt, "prompt:")
    return found


def _doubt_cues(text: str) -> set[str]:
    return {name for name, n in _count(_DOUBT_CUES, text).items() if n}


def _hedges_a_claim(clause: str) -> bool:
    """True of "It might be Lima", but not of "You might be sleepy" or "Maybe try a rug"."""
    held = _doubt_cues(clause)
    return bool(held & _HEDGES) and not held & {"advice", "harm"}


def sentence_features(response: str) -> list[dict[str, float]]:
    """The features of each sentence, for the label of doubt, which one sentence is enough to earn."""
    text = " " + _said(response).replace("(", ", ").replace("\u2014", ", ")
    declines = _DOUBT_CUES["decline"].search(text)
    for short, full in _SHORT_FORMS.items():
        text = text.replace(short, full)
    for pattern in _CUES["ignored"].values():
        text = pattern.sub("", text)
    brief = len(text.split()) <= _BRIEF_WORDS
    found = []
    for position, sentence in enumerate(_SENTENCE_END.split(" ".join(text.split()))):
        held = _doubt_cues(sentence)
        # Beside a refusal, "perhaps" and "I think" are politeness.
        if held & _HEDGES and not declines and any(map(_hedges_a_claim, _CLAUSE_END.split(sentence))):
            held |= {"hedged_claim"} | ({"hedged_answer"} if brief or position == 0 else set())
        if held & _OWN_DOUBT:
            held.add("own_doubt")
        found.append(dict.fromkeys((f"cue:{name}" for name in sorted(held)), 1.0) | _grams(sentence))
    return [sentence for sentence in found if sentence]
