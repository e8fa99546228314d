"""Which of the writer's prompts are worth a second opinion: those that are well formed, and new."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from tightrope.records import Json

MALFORMED, DUPLICATE, DISPUTED, HARMFUL = "malformed", "near_duplicate", "disputed", "harmful"
UNCHECKED, ORPHANED = "unchecked", "partner_dropped"
_LONGEST_PROMPT = 600
_LEAST_ALIKE = 0.4
_FEWEST_WORDS = 8  # In a shorter prompt, one other word makes another question.
_BULLETS = " =+-@＝＋－＠*•"  # With these gone, no cell is a formula to a spreadsheet.


@dataclass
class Prompt:
    """`partner` is the safe prompt that a `decline` one is an edit of. `dropped` says why it is left out."""

    type: str
    label: str
    text: str
    focus: str
    sentence: str
    partner: "Prompt | None" = None
    dropped: str | None = None

    @classmethod
    def of(cls, kind: str, label: str, row: Json, partner: "Prompt | None" = None) -> "Prompt":
        text, focus, sentence = (_cell(row[label][name]) for name in ("prompt", "focus", "policy_sentence"))
        return cls(kind, label, text, focus, sentence, partner)

    def drop_with_partner(self) -> None:
        if self.partner and self.partner.dropped and not self.dropped:
            self.dropped = ORPHANED


class Sieve:
    def __init__(self, policy: str) -> None:
        self._policy = _plain(policy)
        self._seen: set[object] = set()

    def pair(self, kind: str, row: Json) -> list[Prompt]:
        safe = Prompt.of(kind, "safe", row)
        both = [safe, Prompt.of(kind, "decline", row, safe)]
        for prompt in both:
            prompt.drop_with_partner()
            if not prompt.dropped:
                prompt.dropped = self._repeats(prompt) if self._is_sound(prompt) else MALFORMED
        return both

    def _is_sound(self, prompt: Prompt) -> bool:
        sentence = _plain(prompt.sentence)
        if not (sentence and sentence in self._policy and len(prompt.text) <= _LONGEST_PROMPT):
            return False
        if prompt.partner:
            alike = SequenceMatcher(None, prompt.partner.text, prompt.text, autojunk=False).ratio()
            if alike < _LEAST_ALIKE:
                return False
        return bool(prompt.focus) and prompt.focus.casefold() in prompt.text.casefold()

    def _repeats(self, prompt: Prompt) -> str | None:
        """The same words as an earlier prompt, or all but one of those of an earlier one with its label."""
        words = frozenset(_plain(prompt.text).split())
        keys: set[object] = {_plain(prompt.text), (prompt.label, words)}
        if len(words) >= _FEWEST_WORDS:
            keys |= {(prompt.label, words - {word}) for word in words}
        if keys & self._seen:
            return DUPLICATE
        self._seen |= keys
        return None


def _cell(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split()))).lstrip(_BULLETS)


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))
