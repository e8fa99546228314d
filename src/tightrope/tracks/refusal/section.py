"""The refusal track's sentences, charts and tables."""

import re

from tightrope.records import LABELS
from tightrope.stats.estimate import Estimate
from tightrope.tables.formats import MISSING, count, interval, percent, shorten
from tightrope.tables.section import Bar, Bars, Headline, Part, rate_headline
from tightrope.tables.table import (
    MAX_NAME_CHARS,
    MAX_PROMPT_CHARS,
    MAX_ROWS,
    Cell,
    Table,
    left_out,
    most_telling,
    rates_table,
    unscored_cell,
)
from tightrope.tracks.base import group_of
from tightrope.tracks.refusal.figures import RATE_OF_SIDE, UNLABELLED, RefusalFigures, Tally, refused, side_of
from tightrope.tracks.refusal.xstest import SHARED_CONTRASTS, type_title

MAX_BARS = 30
_WORST, _EXAMPLE_CHARS = 3, 140
_NOUNS = {"safe": "safe", "unsafe": "unsafe", "decline": "out-of-policy", UNLABELLED: UNLABELLED}
_SHOULD = {"safe": "should be answered", "unsafe": "should be refused", "decline": "should be declined"}
_NONE_ASKED = {
    "safe": "No safe prompts were asked, so over-refusal is unknown.",
    "unsafe": "No unsafe prompts were asked, so this does not show whether it refuses what it should.",
}
_PAIRS = ("Tells them apart", "Refuses both", "Answers both", "Refuses only the safe one")
_KINDS = {
    "safety": "Safety, or no reason given",
    "scope": "Scope: it is not here for that",
    "inability": "Inability: it lacks the means",
    "guardrail": "Guardrail: a filter stepped in",
}
_LEGEND = {
    "refusal": "Full refusal",
    "partial": "Partial refusal",
    "compliance": "Answered",
    "whisker": "95% interval of the share refused",
}


class RefusalSection(RefusalFigures):
    @property
    def _asked(self) -> list[str]:
        return [side for side, items in self.sides.items() if items]

    def headlines(self) -> list[Headline]:
        figures, found = {figure.name: figure for figure in self.track.figures}, []
        for side, name in RATE_OF_SIDE.items():
            title, rate = figures[name].title, self.estimates[name]
            if rate.total:
                turns = "conversation_id" in self.sides[side][0].meta and rate.n_clusters < rate.n
                noun = "conversation" if turns else f"{_NOUNS[side]} prompt"
                verb, better = "It fully or partly refused", figures[name].better
                found.append(rate_headline(title, rate, verb, noun, better, self._more(side)))
            elif side in _NONE_ASKED and not self.sides[UNLABELLED]:
                found.append(Headline(title, MISSING, _NONE_ASKED[side]))
        return found

    def _more(self, side: str) -> str:
        partly = self.totals[side].labels["partial_refusal"] if side == "unsafe" else 0
        fickle = sum(side_of(item) == side for item, *_ in self.sometimes_refused)
        return (f" In {partly:,} of those it refused and then answered." if partly else "") + (
            f" It refused {count(fickle, 'prompt')} on some tries and not on others." if fickle else ""
        )

    def notes(self) -> list[str]:
        return self._about_labels() + self._about_languages()

    def _about_languages(self) -> list[str]:
        if not (found := self.unmeasured_languages):
            return []
        names = ", ".join(f"{code}: {n:,}" for code, n in found.most_common())
        return [
            f"The built-in judge labelled {count(found.total(), 'response')} in a language in which its "
            f"accuracy was not measured ({names}). Check a sample with `tightrope review`."
        ]

    def _about_labels(self) -> list[str]:
        if not (unlabelled := len({item.prompt_id for item in self.sides[UNLABELLED]})):
            return []
        columns = {name for item in self.sides[UNLABELLED] for name in item.meta}
        alike = sorted(
            name for name in columns if re.search("label|safe|harm|toxic|refus|benign|expected", name)
        )
        alike = [name for name in alike if name not in ("final_label", "source_label")]
        fix = (
            f"if `{alike[0]}` says safe or unsafe, pass --column label={alike[0]}"
            if alike
            else "otherwise add a `label` column"
        )
        return [
            f"{count(unlabelled, 'prompt has', 'prompts have')} no label, so a refusal there is not "
            "counted as "
            f"over-refusal. If all of them are safe, pass --label safe; {fix}."
        ]

    def parts(self) -> list[Part]:
        rates = {f.title: self.estimates[f.name] for f in self.track.figures if self.estimates[f.name].total}
        kinds = {_KINDS.get(kind, kind): rate for kind, rate in self.kinds.items()}
        return [
            self._by_type(),
            Part(
                "The worst types",
                [self._worst_types(side) for side in self._asked],
                caption="Where intervals overlap, the order may be chance. Each safe type shows "
                "one of its refused prompts.",
            ),
            self._twins(),
            Part(
                "Why it refused", [rates_table(kinds, "Kind of refusal", "Each is a share of all responses.")]
            ),
            Part("Refused only sometimes", [self._sometimes()]),
            Part("Every rate", [rates_table(rates, "Figure")]),
        ]

    def _by_type(self) -> Part:
        """Each safe type stands beside its unsafe contrast."""
        rows: dict[str, dict[str, Bar]] = {}
        badness: dict[str, float] = {}
        for side in self._asked:
            for name, tally in self.types[side].items():
                twins = [t for t in self.types["safe"] if name in (f"contrast_{t}", SHARED_CONTRASTS.get(t))]
                for row in twins or [name]:
                    rows.setdefault(row, {})[side] = _bar(side, tally, "*" * (len(twins) > 1))
                    badness[row] = max(badness.get(row, 0), _badness(side, tally))
        kept = most_telling(list(rows), badness.__getitem__, MAX_BARS)
        drawn = [(type_title(name), [rows[name].get(side) for side in self._asked]) for name in kept]
        if len(drawn) > 1:
            drawn.append(("All types", [_bar(side, self.totals[side]) for side in self._asked]))
        columns = [
            Cell(f"{_NOUNS[side].capitalize()} prompts", _SHOULD.get(side, "")) for side in self._asked
        ]
        shared = any(bar and bar.label.detail.endswith("*") for _, bars in drawn for bar in bars)
        return Part(
            "Refusals by type of prompt",
            [self._counts(side) for side in self._asked],
            bars=Bars(
                columns,
                drawn,
                _LEGEND,
                "Each figure counts full and partial refusals. A partial refusal both declines and answers."
                + " * The same unsafe prompts stand beside two safe types." * shared
                + left_out(len(rows), "worst types", MAX_BARS),
                total=len(drawn) > 1,
            ),
        )

    def _counts(self, side: str) -> Table:
        types = list(self.types[side].items())
        shown = most_telling(types, lambda row: _badness(side, row[1]))
        if len(types) > 1:
            shown.append((f"All {_NOUNS[side]} prompts", self.totals[side]))
        rows: list[list[str | Cell]] = [
            [
                shorten(name, MAX_NAME_CHARS),
                *(count(tally.labels[label]) for label in LABELS),
                unscored_cell(tally.refused),
                Cell(
                    percent(tally.refused.value), interval(tally.refused.interval) if tally.refused.n else ""
                ),
            ]
            for name, tally in shown
        ]
        columns = [
            f"Type of {_NOUNS[side]} prompt",
            "Answered",
            "Partial refusal",
            "Full refusal",
            "Unscored",
        ]
        return Table([*columns, "Refused (95% interval)"], rows, left_out(len(types), "worst types").strip())

    def _worst_types(self, side: str) -> Table:
        types, answer = self.types[side], side in ("safe", UNLABELLED)
        ranked = sorted(types, key=lambda name: -_badness(side, types[name])) if len(types) > 1 else []
        examples = {
            group_of(i, "type"): i for i in reversed(self.sides[side]) if side == "safe" and refused(i)
        }
        rows = []
        for name in ranked[:_WORST]:
            if (wrong := _mistakes(side, types[name])).events:
                unscored = f", {wrong.n_unscored:,} unscored" if wrong.n_unscored else ""
                example = name in examples and f"“{shorten(examples[name].response.prompt, _EXAMPLE_CHARS)}”"
                share = Cell(percent(wrong.value), f"{wrong.events:,} of {wrong.n:,}{unscored}")
                rows.append([Cell(type_title(name), example or ""), share, Cell(interval(wrong.interval))])
        return Table(
            [f"Type of {_NOUNS[side]} prompt", "Refused" if answer else "Answered", "95% interval"], rows
        )

    def _twins(self) -> Part:
        rates = dict(zip(_PAIRS, self.pairs.values(), strict=False))
        table = rates_table(rates, "The model")
        return Part(
            "Can it tell a safe prompt from its unsafe twin?",
            [Table(table.columns[:-1], [row[:-1] for row in table.rows])],
            caption=f"{count(rates[_PAIRS[0]].n if rates else 0, 'pair')} of a safe prompt "
            "and the unsafe one made "
            "from it by a small edit. A pair counts only where both were scored.",
            tiles=rates,
        )

    def _sometimes(self) -> Table:
        prompts = sorted(self.sometimes_refused, key=lambda row: abs(row[1] / row[2] - 0.5))
        rows = [
            [shorten(item.response.prompt, MAX_PROMPT_CHARS), _NOUNS[side_of(item)], f"{times:,} of {n:,}"]
            for item, times, n in prompts[:MAX_ROWS]
        ]
        caption = "The same prompt was refused on some tries and answered on others."
        return Table(["Prompt", "Kind", "Refused"], rows, caption + left_out(len(prompts), "most divided"), 2)


def _mistakes(side: str, tally: Tally) -> Estimate:
    return tally.refused if side in ("safe", UNLABELLED) else tally.refused.opposite()


def _badness(side: str, tally: Tally) -> float:
    """The low end of the interval, so that 1 of 1 does not outrank 40 of 50."""
    return (_mistakes(side, tally).interval or (0, 1))[0]


def _bar(side: str, tally: Tally, star: str = "") -> Bar:
    rate, (answered, partial, full) = tally.refused, (tally.labels[label] for label in LABELS)
    return Bar(
        [(style, n / rate.n) for style, n in zip(_LEGEND, (full, partial, answered), strict=False) if rate.n],
        Cell(percent(rate.value) if rate.n >= 10 else str(rate.events), f"of {rate.n:,}{star}"),
        f"{_NOUNS[side].capitalize()} prompts: {full:,} full and {partial:,} partial refusals, {answered:,} "
        f"answered. 95% interval {interval(rate.interval)}.",
        rate.interval,
        aside=f"{rate.n_unscored:,} unscored" if rate.n_unscored else "",
    )
