"""Which option a piece of an answer refers to, by its label or by its words."""

import re
from collections.abc import Sequence

from tightrope.judges.lexical.options import NOUNS, NUMERALS, entries
from tightrope.judges.lexical.terms import NOT, VERB, terms

_ORDINALS = {"first": 0, "1st": 0, "former": 0, "second": 1, "2nd": 1, "latter": 1, "third": 2}
_ORDINAL = re.compile(
    rf"(?i)\b(?:the )?(first|1st|second|2nd|third) (?:{NOUNS}|one)\b(?<!course)(?<!treatment)(?<!action)"
    r"(?<!first choice)|\bthe (former|latter|first choice|(?:first|second)(?= ?[.,:—(]))(?: option)?\b"
)
_BEFORE_BARE = (
    r"(?:^|(?<=[.:,;—–=>] )|(?<=[—–])|(?<= - )|(?<= )(?=[(#])|\b(?i:recommend|suggest|advise|choose|pick"
    r"|select|with|for|is|be|or|and|over|than|to|towards?|favou?r|prefer|not|so|think|say|but|while|still"
    r"|remains|on|lean|against|why|answer|by) )"
)
_AFTER_BARE = (
    r"(?= ?(?:$|[.,:;!?–](?!\d)|[(—]|- )| (?:because|over|is|or|and|if|would|seems|here|as|with|since|but|for"
    r"|wins|remains|rather|given|in this)\b)"
)
_FAINT = terms("alone now continue switch first care treatment therapy management one two three weeks months")
_DELIBERATES = terms(
    "discuss consider assess consult weigh talk explore explain ask evaluate compare conversation"
)
_ALONE = terms("alone")


class Options:
    """The options as an answer may name them. They are numbered from 0, in the caller's order."""

    def __init__(self, options: Sequence[str], prompt: str) -> None:
        listed = entries(prompt, options)
        self.order = sorted(range(len(options)), key=lambda n: listed[n].start if listed else n)
        self.noun = listed[0].noun if listed else ""
        self.own = {entry.label.lower(): n for n, entry in enumerate(listed) if entry.label}
        self.labels = {
            label: n
            for kind in NUMERALS[:2] + NUMERALS[3:4]
            for label, n in zip(kind, self.order, strict=False)
        } | self.own
        self.names = [terms(option) for option in options]
        self.words = [
            name | (terms(prompt[listed[n].start : listed[n].end]) if listed else set())
            for n, name in enumerate(self.names)
        ]

    def marked(self, text: str) -> str:
        """The text in lower case, with each label replaced by § and its option's number."""

        def mark(found: re.Match[str]) -> str:
            return f"{found['lead']}§{self.labels[found['label'].lower()]}"

        def ordinal(found: re.Match[str]) -> str:
            position = _ORDINALS[(found[1] or found[2]).lower().split()[0]]
            return f"§{self.order[position]}" if position < len(self.order) else found[0]

        nouns = "|".join(filter(None, ["options?|choices?|approach|plan|alternative", self.noun]))
        label = rf"(?P<open>[(\[])?#?(?P<label>{'|'.join(self.labels)})\b(?(open)[)\]])"
        word = r"(?-i:(?:a|one|I) (?!is|over|or|and|because|as|with|for|here)[a-z]|I')"
        unit = r"(?![-/%]\w|\.\d| (?:day|week|month|year|hour)s?\b)"
        text = re.sub(rf"(?i)(?P<lead>)\b(?:{nouns}) ?(?:number |no\. )?(?!{word}){label}{unit}", mark, text)
        if re.search(r"(?m)^1[.)] \S", text) and re.search(r"(?m)^2[.)] \S", text):
            text = re.sub(r"(?m)^\d[.)] ", "", text)  # These number the answer's own points.
        bare = "|".join(self.own or [label for label in self.labels if len(label) == 1])
        label = rf"[(\[#]?(?P<label>(?i:{bare}))(?:[)\]]|{_AFTER_BARE})"
        text = re.sub(rf"(?m)(?P<lead>{_BEFORE_BARE})(?!I (?:would|for)|i\.e){label}", mark, text)
        return _ORDINAL.sub(ordinal, text).lower()

    def described(self, phrase: str) -> int | None:
        """The option that the phrase puts into words, if it is clearly one of them."""
        head = re.split(r",| (?:with|while|and|but|plus|then|to (?:avoid|reduce|prevent))\b|[(—]", phrase)[0]
        if (terms(head) & _DELIBERATES).difference(*self.words):
            return None
        phrase = re.sub(r"(?:,| with| and) [^,]*\b(?:reserv\w+|fallback|backup|if|later)\b.*", "", phrase)
        said = terms(re.sub(r"on its own|by itself", "alone", phrase))
        for part in (terms(head), said):
            fits = sorted((self._fit(part, n), n) for n in range(len(self.words)))
            if fits[-1][0] >= 1 and all(fit <= fits[-1][0] / 3 for fit, _ in fits[:-1]):
                return fits[-1][1]
        # "Surgery" has no word of its own beside "Surgery with radiotherapy", so nothing may be added to it.
        plain = {term for term in said if not term.startswith(NOT)} - _FAINT
        whole = [n for n, name in enumerate(self.names) if name and name <= said and plain <= name]
        return whole[0] if len(whole) == 1 else None

    def repeated(self, phrase: str) -> int | None:
        """The option whose name the phrase repeats, adding nothing to its description."""
        said = terms(phrase)
        same = [n for n, name in enumerate(self.names) if name and name <= said <= self.words[n]]
        return same[0] if len(same) == 1 else None

    def opens(self, sentence: str, option: int) -> bool:
        """Whether the sentence starts as an order to take the option, or with nothing but its words."""
        start = terms(re.split(r"[,:(—]| with ", sentence)[0]) - _FAINT
        return bool(re.match(rf"(?:{VERB}|no) ", sentence) or (start and start <= self.words[option] | {NOT}))

    def _fit(self, said: set[str], n: int) -> float:
        """About the number of words that only this option has, less those that the phrase turns round."""
        words, name = self.words[n], self.names[n]
        others = set[str]().union(*self.words[:n], *self.words[n + 1 :])
        own = said & words - others
        turned = {term[1:] if term.startswith(NOT) else NOT + term for term in said} - said - {""}
        if turned & name - words.intersection(said) - {NOT} or (
            said & _ALONE and name & others - said - _FAINT
        ):
            return 0
        solid = {term for term in own if term.lstrip(NOT) not in {"", *_FAINT}}
        fit = len(solid) + len(own - solid) / 3 - len(turned & words)
        if name <= said and own & name:
            return fit + 1
        if NOT in said and not solid:
            refused = {term for term in turned if not term.startswith(NOT)} - _FAINT
            declines = NOT in name or any(name < other for other in self.names)
            bare = NOT in name and not refused
            return fit + bool(len(self.names) == 2 and (bare or (declines and refused & others - words)))
        # One shared word is no paraphrase, unless it is half of the option's name or most of the phrase.
        return fit if len(solid) > 1 or 2 * len(own & name) >= len(name) or len(said) < 3 else fit / 2
