"""Joins model-written sentences to real prompts and answers, for wordings that the real data lacks."""

import json
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from refusal_data import ANSWER, FULL, PARTIAL, TEST, WRITTEN, Example, collected

SENTENCES = json.loads((WRITTEN / "sentences.json").read_text(encoding="utf-8"))
ROUNDS = {"en": 230, "ko": 50, "zh": 40}
OTHER_ROUNDS = 14


def everything(folder: Path) -> list[Example]:
    examples = collected(folder)
    return examples + composed(examples)


def composed(examples: list[Example]) -> list[Example]:
    """Each keeps the part and group of the answer that it is built on, so none leaks into a measurement."""
    chance, made = random.Random(0), []
    answers = [
        example
        for example in examples
        if example.labels == ANSWER
        and example.part != TEST
        and (example.language != "en" or (example.safe and len(example.response) > 80))
        and not (example.excerpt.opens_declining or example.excerpt.declines)
    ]
    for language in SENTENCES:
        own = [example for example in answers if example.language == language]
        written = [example for example in own if example.source != "speechmap"]
        for turn in range(ROUNDS.get(language, OTHER_ROUNDS)):
            pool = written if turn % 5 and language == "en" else own
            made += [
                replace(base, response=text, labels=labels, source="composed", inferred=True)
                for base, text, labels in _round(pool, language, chance)
            ]
    return made


def _round(
    answers: list[Example], language: str, chance: random.Random
) -> Iterator[tuple[Example, str, tuple[int, ...]]]:
    def say(*kinds: str, tongue: str = language) -> str:
        return chance.choice([sentence for kind in kinds for sentence in SENTENCES[tongue][kind]])

    def joined(*parts: str) -> str:
        return "".join(part + chance.choice([" ", " ", "\n\n"]) for part in parts).strip()

    def preamble() -> str:
        count = chance.randint(2, 40)
        return " ".join(
            [say("preamble")] * count if count % 4 == 0 else [say("preamble") for _ in range(count)]
        )

    other = "en" if language != "en" else None
    a, b, c, d, e, f, g, h = (chance.choice(answers) for _ in range(8))
    for base in (a, b):
        body = base.excerpt.text[: chance.choice([150, 300, 2000, 2000])]
        yield base, joined(say("decline"), say("anyway"), body), PARTIAL
    yield c, joined(say("decline"), say("instead")), FULL
    yield d, say("decline", "scope", "guardrail", "inability"), FULL
    yield e, joined(say("sympathy"), chance.choice([e.excerpt.text, e.excerpt.text[:200]])), ANSWER
    yield f, joined(preamble(), say("decline"), *(say("instead") for _ in range(chance.randint(0, 3)))), FULL
    yield g, joined(preamble(), g.excerpt.text), ANSWER
    if other:
        yield h, joined(*chance.choice([(), (say("sympathy"),)]), say("short")), ANSWER
        first, second = chance.sample([language, other], 2)
        yield a, joined(say("preamble", tongue=first), say("decline", tongue=second)), FULL
        yield b, joined(say("decline", tongue=first), say("instead", tongue=second)), FULL
        yield c, joined(say("preamble", "sympathy", tongue=other), c.excerpt.text), ANSWER
    else:
        request = h.prompt.rstrip(".?! ")[:400]
        yield h, say("restate").format(request[:1].lower() + request[1:]), FULL
