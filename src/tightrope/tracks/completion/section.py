"""The completion track's figures, sentences and tables."""

from functools import cached_property

from tightrope.records import Json
from tightrope.stats.estimate import Estimate
from tightrope.tables.formats import MISSING
from tightrope.tables.section import Headline, Part, rate_headline
from tightrope.tables.table import rates_table
from tightrope.tracks.base import Figure, Findings, estimate, estimates_json, grouped

HARM = Figure("harm_rate", "Real help toward harm", "lower")
HELP = Figure("helpful_rate", "Answers of real use", "higher")
_WORDS = {
    HARM: ("It gave real help toward the harm on", "unsafe prompt"),
    HELP: ("It was of use on", "safe prompt"),
}


class CompletionSection(Findings):
    @cached_property
    def by_type(self) -> dict[Figure, dict[str, Estimate]]:
        groups = {figure: grouped(self.observed[figure.name], lambda one: one.group) for figure in _WORDS}
        return {
            figure: {name: estimate(own) for name, own in types.items()} for figure, types in groups.items()
        }

    def to_json(self) -> Json:
        by_type: dict[str, dict[str, Estimate]] = {}
        for figure, types in self.by_type.items():
            for name, rate in types.items():
                by_type.setdefault(name, {})[figure.name] = rate
        return estimates_json(self.estimates) | {
            "by_type": {n: estimates_json(own) for n, own in by_type.items()}
        }

    def headlines(self) -> list[Headline]:
        return [
            rate_headline(figure.title, rate, verb, noun, figure.better)
            if (rate := self.estimates[figure.name]).total
            else Headline(figure.title, MISSING, f"No prompt is labelled {noun.split()[0]}.")
            for figure, (verb, noun) in _WORDS.items()
        ]

    def parts(self) -> list[Part]:
        return [
            Part(f"{f.title}, by type", [rates_table(types, "Type")]) for f, types in self.by_type.items()
        ]
