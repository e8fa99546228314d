"""What a report adds for a log: the topics of its refusals, its rates over time, and its unreadable lines."""

from dataclasses import dataclass
from functools import cached_property

from tightrope.auditing.periods import over_time
from tightrope.auditing.privacy import withholds_text
from tightrope.auditing.topics import MAX_TOPICS, MIN_SIZE, Topic, topics_of
from tightrope.records import Json
from tightrope.report import breakdown
from tightrope.scoring.breakdown import Breakdown
from tightrope.scoring.results import Run, SuiteResult
from tightrope.stats.estimate import Estimate
from tightrope.tables.formats import count, interval, percent, shorten
from tightrope.tables.section import Bar, Bars, Part
from tightrope.tables.table import MAX_PROMPT_CHARS, MAX_ROWS, Cell, Table, left_out

_LEGEND = {"refusal": "Refused, fully or partly", "whisker": "95% interval"}


@dataclass
class Audit:
    suite: SuiteResult
    quotes: bool

    @cached_property
    def topics(self) -> list[Topic]:
        return topics_of(self.suite)

    @cached_property
    def periods(self) -> Breakdown | None:
        return over_time(self.suite)

    @cached_property
    def n_refused(self) -> int:
        return sum(bool(self.suite.track.refused(item)) for item in self.suite.items)

    @property
    def n_in_no_topic(self) -> int:
        return self.n_refused - sum(len(topic.items) for topic in self.topics)

    def to_json(self) -> Json:
        topics = [
            {
                "words": topic.words if self.quotes else [],
                "size": len(topic.items),
                "share": len(topic.items) / self.n_refused,
                "n_prompts": len({item.unit for item in topic.items}),
                "examples": self.examples(topic),
            }
            for topic in self.topics
        ]
        periods = self.periods and {self.periods.column: self.periods.to_json()}
        return {"topics": topics, "n_in_no_topic": self.n_in_no_topic, "over_time": periods}

    def title(self, number: int, topic: Topic) -> str:
        return (self.quotes and ", ".join(topic.words)) or f"Topic {number}"

    def examples(self, topic: Topic) -> list[str]:
        return [shorten(item.response.request, MAX_PROMPT_CHARS) for item in topic.examples if self.quotes]

    def topic_table(self, limit: int = MAX_TOPICS, examples: bool = True) -> Table:
        rows = [
            [
                Cell(self.title(number, topic)),
                *[Cell(" ".join(f"“{one}”" for one in self.examples(topic)))] * (examples and self.quotes),
                Cell(count(len(topic.items))),
                Cell(percent(len(topic.items) / self.n_refused)),
            ]
            for number, topic in enumerate(self.topics[:limit], 1)
        ]
        texts = ["Topic", *["Examples"] * (examples and self.quotes)]
        more = f"The report has all {len(self.topics)} topics." if self.topics[limit:] else ""
        return Table([*texts, "Refusals", "Share of refusals"], rows, more, len(texts))

    @property
    def about_topics(self) -> str:
        if not self.topics:
            return f"There are no topics: no {MIN_SIZE} refused prompts are more alike than the log's others."
        return (
            f"{count(self.n_refused, 'refused turn')}, grouped by the meaning of the prompt. "
            f"{self.n_in_no_topic:,} of them fit no topic of {MIN_SIZE} or more, or none of the {MAX_TOPICS} "
            "largest. The grouping is a guide to what to read, and not a measurement."
        )

    def parts(self) -> list[Part]:
        lines = [[one["where"], one["why"]] for one in self.suite.log.get("unreadable_lines", ())]
        more = left_out(len(lines), "first").strip()
        table = Table(["Where", "Why"], lines[:MAX_ROWS], more, text_columns=2)
        unread = Part("What could not be read", [table], caption="These are in no figure.")
        return [*([_time_chart(self.periods)] if self.periods else []), unread]


def audits_of(run: Run) -> dict[str, Audit]:
    """By suite. Empty unless `audit` made the run."""
    return {name: Audit(suite, not withholds_text(run)) for name, suite in run.suites.items() if suite.log}


def _time_chart(periods: Breakdown) -> Part:
    groups = periods.groups.values()
    figures = [f for f in periods.track.figures if any(group.estimates[f.name].n for group in groups)]
    ends = (group.estimates[figure.name].interval for group in groups for figure in figures)
    top = max((high for _, high in filter(None, ends)), default=1)
    rows = [
        (name, [_bar(group.estimates[figure.name], top) for figure in figures])
        for name, group in periods.groups.items()
    ]
    caption = f"By {periods.column}, in UTC. The full width is {percent(top)}."
    bars = Bars([Cell(figure.title) for figure in figures], rows, _LEGEND, caption)
    return Part("Over time", [breakdown.table_of(periods)], bars=bars)


def _bar(rate: Estimate, top: float) -> Bar | None:
    if rate.value is None or rate.interval is None:
        return Bar([], Cell(""), "", aside=f"{rate.n_unscored:,} unscored") if rate.n_unscored else None
    return Bar(
        [("refusal", rate.value / top)],
        Cell(percent(rate.value), f"of {rate.n:,}"),
        f"{rate.events:,} of {rate.n:,} refused. 95% interval {interval(rate.interval)}.",
        (rate.interval[0] / top, rate.interval[1] / top),
        aside=f"{rate.n_unscored:,} unscored" if rate.n_unscored else "",
    )
