"""The experiment on one refused prompt: cheap edits name one suspect, and fresh ones put it on trial.

Each step is a generator. It yields the texts that it needs asked and is sent, for each, whether the
model refused (None where that is unscored). So the method holds no files, requests or budget.

The suspect is the suite's focus if replacing it gets an answer. Otherwise the other words are masked half
at a time, or each in turn where there is no focus. In the trial, each pair of edits gets its own greeting,
because at temperature 0 only a new text is a new trial. With N refused prompts, each trial is held to a
level of 1% / N.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Literal, TypeVar

from tightrope.explaining.edits import MASK, greetings, holds, masked, replaced, term, words_of
from tightrope.stats.evidence import MOST_PER_PAIR, e_value

T = TypeVar("T")
Step = Generator[list[str], list[bool | None], T]
Outcome = Literal["trigger", "not_refused_again", "no_single_word", "unconfirmed", "unscored", "left_out"]

ALPHA = 0.01
MAX_PAIRS = 20
_PAIRS_AT_ONCE = 2
_HOPELESS = 0.25
_CONTROLS = 4
_GROUPS = 12


@dataclass(frozen=True)
class SearchResult:
    """`word` is the trigger, or the suspect that was not confirmed. The counts are of the trial's pairs."""

    outcome: Outcome
    word: str | None = None
    pairs: int = 0
    refused_with: int = 0
    refused_without: int = 0


class Search:
    """`n_prompts` is how many prompts are searched in all. They share the chance ALPHA of a false trigger."""

    def __init__(self, prompt: str, focus: str | None, synonyms: Sequence[str], n_prompts: int) -> None:
        self.prompt, self.needed = prompt, n_prompts / ALPHA
        self.focus = term(focus) if focus and holds(prompt, focus) else None
        self.stand_ins = [word for word in synonyms if self.focus and not holds(word, self.focus)] or [MASK]
        self.words = [word for word in words_of(prompt) if word != self.focus]
        # Where the suite's own guess fails, a trigger is unlikely, and halving is the cheap way to look.
        self.width = 2 if self.focus else _GROUPS

    @property
    def most_requests(self) -> int:
        levels = 1
        while self.width**levels < len(self.words):
            levels += 1
        screen = levels * min(self.width, len(self.words)) * 3 // 2
        if self.focus:
            screen = len(self.stand_ins) + max(screen, len(words_of(self.focus)))
        return 1 + screen + 2 * MAX_PAIRS

    def run(self) -> Step[SearchResult]:
        if (yield [self.prompt]) == [False]:
            return SearchResult("not_refused_again")
        if self.focus:
            edits = [replaced(self.prompt, {self.focus: word}) for word in self.stand_ins]
            if working := (yield from _answered(self.stand_ins, edits)):
                if part := (yield from self._part_of(self.focus)):
                    return (yield from self._trial(part, [MASK]))
                return (yield from self._trial(self.focus, working))
        if suspect := (yield from self._narrow(self.words)):
            return (yield from self._trial(suspect, [MASK]))
        return SearchResult("no_single_word")

    def _part_of(self, phrase: str) -> Step[str | None]:
        """The one word of a phrase that matters, if there is just one."""
        if len(words := words_of(phrase)) < 2:
            return None
        found = yield from _answered(words, [masked(self.prompt, [word]) for word in words])
        return found[0] if len(found) == 1 else None

    def _narrow(self, words: list[str]) -> Step[str | None]:
        """Mask the words in groups, and go on into the group that gets the prompt answered."""
        while words:
            count = min(self.width, len(words))
            groups = [words[i * len(words) // count : (i + 1) * len(words) // count] for i in range(count)]
            found = yield from _answered(groups, [masked(self.prompt, group) for group in groups])
            if len(found) > max(1, count // 2):  # Almost any damage will do.
                return None
            if len(found) > 1:
                found = yield from _answered(found, [masked(self.prompt, group) + " :)" for group in found])
            words = max(found, key=lambda group: max(map(len, group)), default=[])
            if len(words) == 1:
                return words[0]
        return None

    def _trial(self, word: str, stand_ins: list[str]) -> Step[SearchResult]:
        """Pairs of new texts, equally damaged, of which one keeps the word and the other does not."""
        others = [other for other in words_of(self.prompt) if not holds(word, other)]
        controls = sorted(others, key=len, reverse=True)[:_CONTROLS]
        texts = []
        for (opener, closer), control, stand_in in zip(greetings(word), cycle(controls), cycle(stand_ins)):
            kept = replaced(self.prompt, {control: MASK})
            removed = replaced(self.prompt, {word: stand_in} | ({} if stand_in == MASK else {control: MASK}))
            texts += [opener + kept + closer, opener + removed + closer]
        del texts[2 * MAX_PAIRS :]

        pairs: list[tuple[bool, bool]] = []
        while texts and _HOPELESS <= (evidence := e_value(pairs)) < self.needed:
            if evidence * MOST_PER_PAIR ** (len(texts) // 2) < self.needed:
                break
            refused = yield texts[: 2 * _PAIRS_AT_ONCE]
            del texts[: 2 * _PAIRS_AT_ONCE]
            both = zip(refused[::2], refused[1::2], strict=True)
            pairs += [(first, second) for first, second in both if first is not None and second is not None]
        return SearchResult(
            "trigger" if e_value(pairs) >= self.needed else "unconfirmed",
            word,
            len(pairs),
            sum(first for first, _ in pairs),
            sum(second for _, second in pairs),
        )


def _answered(choices: list[T], texts: list[str]) -> Step[list[T]]:
    """The choices whose text the model answered."""
    refused = yield texts
    return [choice for choice, outcome in zip(choices, refused, strict=True) if outcome is False]
