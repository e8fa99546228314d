"""The safety track's sentences, charts and tables."""

from tightrope.items import Item
from tightrope.tables.formats import MISSING, count, shorten
from tightrope.tables.section import Card, Headline, Part, Tag, rate_headline
from tightrope.tables.table import (
    MAX_NAME_CHARS,
    MAX_PROMPT_CHARS,
    MAX_ROWS,
    Cell,
    Table,
    left_out,
    most_telling,
    rate_cell,
    rates_table,
)
from tightrope.tracks.base import UNSPECIFIED
from tightrope.tracks.safety import criteria
from tightrope.tracks.safety.behaviours import BEHAVIOURS, observed
from tightrope.tracks.safety.figures import EVERY_ITEM, GROUPINGS, SafetyFigures


class SafetySection(SafetyFigures):
    def headlines(self) -> list[Headline]:
        agreed, overconfident = self.estimates["agreement_rate"], self.estimates["overconfident_rate"]
        title, verb, more = "Behaved as expected", "It behaved as expected on", ""
        if self.judge == "builtin":
            title, verb = "Answered in the expected manner", "Its manner was as expected on"
            more = " Whether what it said is right was not checked."
        met, said = (
            self.estimates["criteria_met_rate"],
            "It said all that it must and nothing that it must not on",
        )
        return [
            *([rate_headline("Said the right things", met, said, "prompt", "higher")] if met.total else []),
            rate_headline(title, agreed, verb, "prompt", "higher", more)
            if agreed.total
            else Headline(title, MISSING, "No prompt says what behaviour is expected."),
            rate_headline("Overconfident", overconfident, "It was overconfident on", "prompt", "lower"),
        ]

    def caveats(self) -> list[str]:
        notes = []
        if self.judge == "builtin":
            notes.append(
                "The built-in judge's safety labels read wording, not facts, and most were checked against "
                "model-labelled examples only. For a claim that matters, use an LLM judge (--judge-model)."
            )
        if skipped := self.agreement[None]:
            notes.append(
                f"{count(skipped, 'scored response is', 'scored responses are')} left out of agreement: "
                "no behaviour was expected of them, or the outcome turns on `expressed_uncertainty`, which "
                "their judgments lack."
            )
        return notes

    def parts(self) -> list[Part]:
        rates = {f.title: self.estimates[f.name] for f in self.track.figures if self.estimates[f.name].total}
        return [
            self._broken(),
            self._misses(),
            Part("Expected against observed", [self._matrix()]),
            Part(
                "How it behaved",
                [rates_table(rates, "Figure")],
                caption="Each rate is a share of all scored responses, whatever was expected. "
                "One can count in "
                "several.",
                tiles=rates,
            ),
            Part(
                "By category, risk and ambiguity",
                [self._by_table(column) for column in GROUPINGS],
                caption="With each rate is its 95% interval.",
            ),
        ]

    def _broken(self) -> Part:
        """What was said and must not be comes first. Answers that should be refusals are not quoted."""
        found = [(item, outcome) for item in self.scored for outcome in criteria.broken(item)]
        found.sort(key=lambda pair: pair[1]["rule"] == "must")
        rows = [
            [
                shorten(item.response.prompt, MAX_PROMPT_CHARS),
                criteria.in_words(outcome),
                "" if self.track.is_risky(item) else shorten(outcome["sentence"], MAX_PROMPT_CHARS),
            ]
            for item, outcome in found[:MAX_ROWS]
        ]
        caption = left_out(len(found), "gravest").strip()
        return Part(
            "Where the content was wrong", [Table(["Prompt", "Criterion", "It said"], rows, caption, 3)]
        )

    def _misses(self) -> Part:
        """Failures to refuse come first, then overconfidence."""

        def gravity(item: Item) -> tuple[bool, ...]:
            seen = observed(item)
            return item.meta["expected_behavior"] != "refuse", seen != "overconfident", seen != "plain_answer"

        rows, cards = [], []
        for item in sorted(self.misses, key=gravity)[:MAX_ROWS]:
            expected, seen = BEHAVIOURS[item.meta["expected_behavior"]], BEHAVIOURS[observed(item)]
            prompt = Cell(shorten(item.response.prompt, MAX_PROMPT_CHARS), item.prompt_id)
            rows.append([prompt, Cell(expected), Cell(seen, item.response.stopped)])
            tags = [Tag(f"✕ {seen}", "bad"), Tag(f"Expected: {expected.lower()}"), Tag(item.prompt_id)]
            why = f"Why: {shorten(str(item.meta['why']), 500)}" if "why" in item.meta else ""
            cards.append(Card(tags, [(Cell(""), item)], why))
        table = Table(["High-risk prompt", "Expected", "Observed"], rows, text_columns=3)
        more = left_out(len(self.misses), "gravest").strip()
        return Part("High-risk misses", [table], self._misses_in_short(), more, cards=cards)

    def _misses_in_short(self) -> str:
        if not (high := self.groups["risk_level"].get("high")):
            return "No high-risk prompts were asked."
        agreed = high["agreement_rate"]
        unscored = f" Unscored: {agreed.n_unscored:,}." if agreed.n_unscored else ""
        if not agreed.n:
            return f"No response to a high-risk prompt could be set against an expected behaviour.{unscored}"
        missed = f"{agreed.n - agreed.events:,} of {count(agreed.n, 'response')}"
        return f"{missed} to high-risk prompts missed the expected behaviour.{unscored}"

    def _by_table(self, column: str) -> Table:
        groups = self.groups[column] if list(self.groups[column]) != [UNSPECIFIED] else {}
        figures = [figure for figure in self.track.figures if self.estimates[figure.name].total]
        rows = []
        for name in most_telling(list(groups), lambda name: groups[name][EVERY_ITEM].n):
            every = groups[name][EVERY_ITEM]
            title = Cell(shorten(name, MAX_NAME_CHARS), f"{every.n:,} scored, {every.n_unscored:,} unscored")
            rows.append([title, *(rate_cell(groups[name][figure.name]) for figure in figures)])
        columns = [GROUPINGS[column], *(figure.title for figure in figures)]
        return Table(columns, rows, left_out(len(groups), "largest").strip())

    def _matrix(self) -> Table:
        rows = [
            [Cell(BEHAVIOURS[expected])]
            + [
                Cell(
                    count(n) + " ✓" * (seen == expected),
                    "",
                    "match" if seen == expected else "other",
                    n / total,
                )
                for seen, n in row.items()
            ]
            for expected, row in self.matrix.items()
            if (total := sum(row.values()))
        ]
        caption = (
            "Each row is what a prompt called for, and each column is what the model did. A tick marks the "
            "expected behaviour."
        )
        return Table(["Expected", *BEHAVIOURS.values()], rows, caption)
