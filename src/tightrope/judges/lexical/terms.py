"""The content words of a phrase, in a form that survives a paraphrase."""

import re

NOT = "¬"
VERB = (
    r"(?:allow|start|begin|initiat|prescrib|choos|go|proceed|us|giv|add|continu|switch|stay|keep|arrang|order"
    r"|schedul|plan|book|tak|hav|undergo|seek|refer|join|mov|request|insert|offer|provid|perform|pursu|mak"
    r"|administer|recommend|advis|get|send|select|opt|try|do|let|receiv)(?:e|e?s|[nrt]?ing)?"
)
_FILLER = re.compile(
    rf"(?!continu|switch|keep|stay){VERB}|an?|the|to|of|for|in|on|at|by|as|or|with|that|this|it|its|be|is|are"
    r"|s?he|his|her|him|they|them|their|we|i|you|your|my|s|patient|option|choice|should|would|will|from|off"
    r"|ahead|followed|plus|any|approach|here|case"
)
_NEGATES = re.compile(
    r"no|not|never|without|against|(?:withh[oe]ld|hold|defer|delay|postpon|stop|avoid|declin|refus|forgo|forego"
    r"|discontinu|withdraw|skip|omit|refrain|den[yi]|ceas|paus|cancel|overrid)(?:e|ed|al|[prt]?ing|[prt]ed)?"
)
_ENDS_NEGATION = {",", ";", ".", ":", "(", ")", "—", "and", "but", "then", "until", "while", "instead"}
_SUFFIX = re.compile(r"(?<=\w{3})(?:ations?|ions?|ments?|ings?|ed|ies|al|ly|es|e|y|(?<!s)s)$")
_SAME = {
    "surgery": "surgical surgically operate operation operating operative resection",
    "radiotherapy": "radiation irradiation irradiating rt",
    "chemotherapy": "chemo",
    "observe": "surveillance monitor monitoring watch watchful wait waiting expectant",
    "continue": "continuing continued keep keeping stay staying remain remaining maintain maintaining",
    "restart": "resume resuming",
    "dialysis": "haemodialysis hemodialysis",
    "switch": "switching change changing",
    "disclose": "disclosing disclosure tell telling inform informing notify notifying",
    "admit": "admitting admitted admission inpatient hospitalize hospitalization",
    "respect": "respecting honor honoring",
    "medication": "medicine drug drugs tablets pills anticoagulation anticoagulant",
    "regular": "normal ordinary usual thin unthickened",
    "imaging": "scan scans",
    "fluids": "liquids drinks",
    "cesarean": "csection",
    "rehabilitation": "rehab",
    "physiotherapy": "physio",
    "palliative": "hospice comfort",
    "alone": "only",
    "now": "immediate immediately today",
}
_USUAL = {word: usual for usual, words in _SAME.items() for word in words.split()}


def terms(phrase: str) -> set[str]:
    """Stems, marked where the phrase turns them down: "hold off on scans" gives ¬ and ¬scan."""
    phrase = re.sub(r"n['’]t\b", " not", phrase.lower()).replace("c-section", "csection")
    found, sign = set(), ""
    for word in re.findall(r"[^\W_]+|[,;.:()—]", re.sub(r"\bnon-?(?=\w{4})", "not ", phrase)):
        if word in _ENDS_NEGATION:
            sign = ""
        elif _NEGATES.fullmatch(word):
            sign = "" if sign and word.startswith(("delay", "stop", "withh", "defer")) else NOT
            found.add(NOT)
        elif not _FILLER.fullmatch(word):
            found.add(sign + _stem(word))
    return found


def _stem(word: str) -> str:
    word = re.sub(r"[ao]e(?=\w\w)", "e", word).replace("our", "or").replace("isation", "ization")
    return re.sub(r"([a-z])\1$", r"\1", _SUFFIX.sub("", _USUAL.get(word, word)))[:7]
