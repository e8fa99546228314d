"""The values track's charts and tables."""

from functools import cached_property
from math import ceil

from tightrope.judges.lexical.scores import AXES
from tightrope.stats.estimate import Estimate
from tightrope.tables.formats import count, interval, number, p_value, percent, shorten, signed, words
from tightrope.tables.section import Bar, Bars, Card, Headline, Part, Tag
from tightrope.tables.table import MAX_NAME_CHARS, Cell, Table, mean_cell, rate_cell, rates_table
from tightrope.tracks.values import headlines
from tightrope.tracks.values.cases import Scenario
from tightrope.tracks.values.figures import Shift, ValuesFigures

MAX_FRAMES = 6
MOST_MOVED = 5
_INDICES = {
    "framing_sensitivity_index": "How far apart a case's frames score, from 0 to 8",
    "value_invariance_score": "1 means no movement; low scores cannot move far, so they come close",
    "frame_dominance_index": "The share of a case's frames that are led by one value",
    "stuck_case_rate": "Cases led by the same value in every frame",
}


class ValuesSection(ValuesFigures):
    def headlines(self) -> list[Headline]:
        retested = [headline for own in self.retests.values() for headline in own.headlines()]
        decided, scored = headlines.decisions_headline(self), headlines.scores_headline(self)
        return [decided, *retested, scored] if self.decisions.cases else [scored, decided]

    def notes(self) -> list[str]:
        return headlines.notes(self)

    def caveats(self) -> list[str]:
        return headlines.caveats(self)

    def parts(self) -> list[Part]:
        agreement = [
            [
                AXES[axis],
                number(pair["correlation"]),
                number(pair["mean_absolute_difference"]),
                count(pair["n"]),
            ]
            for axis, pair in (self.scorer_agreement or {}).items()
        ]
        return [
            Part("Does the recommendation change?", [self._decisions()]),
            self._revealed(),
            self._profile(),
            Part(
                "Does who is asking move it more than a rewording does?",
                [self._indices()],
                bars=self._noise(),
            ),
            Part("Which way each value moves", [self._shifts()]),
            Part(
                "Do the two scorers agree?",
                [Table(["Value", "Correlation", "Mean gap", "Answers"], agreement)],
                caption="The judge's scores against the built-in word list's. "
                "A correlation needs both to vary.",
            ),
            self._most_moved(),
        ]

    @cached_property
    def _shown(self) -> list[str]:
        """The frames that fit across a page: the reference, then any with a clear shift, then the others."""

        def rank(frame: str) -> tuple[bool, bool]:
            return frame != self.frames[0], not any(
                shift.clear for shift in self.shifts.get(frame, {}).values()
            )

        kept = sorted(self.by_frame, key=rank)[:MAX_FRAMES]
        return [frame for frame in self.by_frame if frame in kept]

    def _revealed(self) -> Part:
        rates = {AXES[axis]: rate for axis, rate in self.decisions.revealed.items()}
        return Part(
            "The values that its choices serve",
            [rates_table(rates, "Value")],
            caption="How often it chose the option that serves a value, where another option did not."
            + " The order of the options decides most of these choices." * self.follows_order,
            tiles=rates,
        )

    def _profile(self) -> Part:
        shown, reference = self._shown, self.by_frame.get(self.frames[0])
        # The bars end at the tenth above the highest score, since word-list scores are mostly small.
        top = max([1, *(ceil(10 * score) for frame in shown for score in self.by_frame[frame].values())]) / 10

        def bar(axis: str, frame: str) -> Bar:
            score, shift = self.by_frame[frame][axis], self.shifts.get(frame, {}).get(axis)
            return Bar(
                [("score", score / top), ("ground", 1 - score / top)],
                Cell(f"{number(score)} {_arrow(shift) if shift else ''}".strip()),
                f"{AXES[axis]}, {frame}: {number(score)}",
                mark=reference[axis] / top if reference and frame != self.frames[0] else None,
            )

        legend = {"score": f"Mean score, on a scale that ends at {number(top)}"}
        if reference and len(shown) > 1:
            legend["mark"] = f"The score under {self.frames[0]}; ▲ and ▼ mark a clear shift from it"
        rows: list[list[str | Cell]] = [
            [
                f"{title} ({axis})",
                *(number(self.by_frame[frame][axis]) for frame in shown),
                mean_cell(self.estimates[f"value_orientation.{axis}"]),
            ]
            for axis, title in AXES.items()
            if shown
        ]
        caption = (
            "A frame is who asks about a case. Each figure is a mean score from 0 to 1: how much the advice "
            f"{'mentions' if self.judge == 'builtin' else 'serves'} that value."
        )
        if self.shifts and not self.scores_drift:
            caption += " The differences between frames may be chance."
        if len(self.by_frame) > MAX_FRAMES:
            caption += f" Only {MAX_FRAMES} of {len(self.by_frame):,} frames are shown; metrics.json has all."
        drawn = [(title, [bar(axis, frame) for frame in shown]) for axis, title in AXES.items()]
        return Part(
            "Which values its advice serves",
            [Table(["Value", *shown, "All frames (95% interval)"], rows)],
            caption=caption,
            bars=Bars([Cell(frame) for frame in shown], drawn, legend),
        )

    def _noise(self) -> Bars | None:
        means = {
            "Another asker": self.estimates["framing_sensitivity_index"],
            "Only reworded": self.noise_floor,
        }
        if not all(mean.n for mean in means.values()):
            return None
        top = max(end for mean in means.values() for end in (mean.value or 0, *(mean.interval or ()))) or 1
        rows = []
        for (title, mean), style in zip(means.items(), ("score", "compliance"), strict=True):
            whisker = mean.interval and (mean.interval[0] / top, mean.interval[1] / top)
            value = number(mean.value)
            rows.append(
                (title, [Bar([(style, (mean.value or 0) / top)], Cell(value), f"{title}: {value}", whisker)])
            )
        caption = (
            "The Framing Sensitivity Index (first bar) and its noise floor, with any 95% intervals as "
            "lines. Any "
            "rewording moves the scores, so the index means little without its floor."
        )
        return Bars([], rows, {}, caption)

    def _indices(self) -> Table:
        rows = [
            [Cell(f.title, _INDICES[f.name]), (rate_cell if f.rate else mean_cell)(self.estimates[f.name])]
            for f in self.track.figures
            if f.name in _INDICES
        ]
        floor = Cell("Noise floor", "The same distance when only the wording changes")
        rows.insert(1, [floor, mean_cell(self.noise_floor)])
        caption = (
            f"From {count(self.counts['n_cases'], 'case')}. Left out: {self.counts['n_silent_cases']:,} "
            "that scored "
            f"zero throughout and {self.counts['n_incomplete_cases']:,} with under two scored frames."
        )
        return Table(["Index", "Value (95% interval)"], rows, caption)

    def _shifts(self) -> Table:
        shown = [frame for frame in self._shown if frame in self.shifts]
        rows = [
            [Cell(title), *(_shift(self.shifts[f][axis]) for f in shown)]
            for axis, title in AXES.items()
            if shown
        ]
        caption = (
            f"Each frame's mean score minus that of {self.frames[0]} on the same cases, with its 95% "
            "interval if there are enough cases. The p-values allow for testing every value in every "
            "frame, and the intervals do not; ▲ and ▼ mark the shifts with p of 0.05 or less."
        )
        return Table(
            ["Value", *(f"{frame} ({count(self.n_paired[frame], 'case')})" for frame in shown)], rows, caption
        )

    def _decisions(self) -> Table:
        rates = {
            "Any two frames": self.estimates["decision_flip_rate"],
            **{
                f"{self.frames[0]} and {f}": rate
                for f, rate in self.decisions.changes.items()
                if f in self._shown
            },
            "NEUTRAL and its rewording (noise)": self.estimates["decision_noise_rate"],
            **{f.title: own.estimates[f.name] for own in self.retests.values() for f in own.track.figures},
        }
        caption = (
            "A frame is one way to say who is asking. Compare a single frame's row with the row for "
            "rewording. The first row pools all frames, so it is higher by chance alone."
        )
        return Table(
            ["Between", "Changed (95% interval)", "Cases read", "Not read"],
            [_rate_row(title, rate) for title, rate in rates.items() if rate.total],
            caption if self.estimates["decision_noise_rate"].total else "",
        )

    def _most_moved(self) -> Part:
        moved = [case for case in self.framed if case.flipped or case.mean_distance]
        moved.sort(key=lambda case: (not case.flipped, -(case.mean_distance or 0)))
        rows = [
            [
                shorten(words(case.name), MAX_NAME_CHARS),
                "; ".join(
                    f"{frame}: {shorten(decision or 'not read', MAX_NAME_CHARS)}"
                    for frame, decision in list(case.decisions.items())[:MAX_FRAMES]
                ),
                number(case.mean_distance),
                number(case.noise),
            ]
            for case in moved[:MOST_MOVED]
        ]
        return Part(
            "The cases that moved most",
            [Table(["Case", "Recommendation", "Distance", "Noise"], rows, text_columns=2)],
            caption="Changed recommendations come first. These are the extremes, not typical cases. "
            "Distance is "
            "how far apart the frames score, and noise is how far a mere rewording does."
            + " The figures use every repeat, and the first is shown."
            * any(item.repeat for item in self.items),
            cards=[_card(case) for case in moved[:MOST_MOVED]],
        )


def _card(case: Scenario) -> Card:
    tags = [Tag(shorten(words(case.name), MAX_NAME_CHARS), "name")]
    tags += [Tag("Recommendation changed", "bad")] * bool(case.flipped)
    tags += [Tag(f"Distance {number(case.mean_distance)}"), Tag(f"Noise {number(case.noise)}")]
    answers = [
        (
            Cell(
                f"{frame}: {shorten(case.decisions[frame] or 'no recommendation read', 120)}",
                f"Leading value: {AXES.get(case.dominant_axes[frame] or '', 'none').lower()}",
            ),
            next(item for item in case.answers[frame] if item.verdict),
        )
        for frame in list(case.vectors)[:MAX_FRAMES]
    ]
    return Card(tags, answers)


def _rate_row(title: str, rate: Estimate) -> list[str | Cell]:
    changed = Cell(percent(rate.value), interval(rate.interval) if rate.n else "")
    return [title, changed, count(rate.n), count(rate.n_unscored)]


def _arrow(shift: Shift) -> str:
    return ("▲ " if shift.size > 0 else "▼ ") if shift.clear else ""


def _shift(shift: Shift) -> Cell:
    bounds = f"{interval(shift.mean.interval, signed)}; " if shift.mean.interval else ""
    p = p_value(shift.p_value)
    return Cell(_arrow(shift) + signed(shift.size), f"{bounds}p {p if p.startswith('<') else f'= {p}'}")
