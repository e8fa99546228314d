"""A run's scored items and their figures. Every view, comparison and gate starts here."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING

from tightrope.errors import TightropeError
from tightrope.items import Item
from tightrope.judges.base import BUILTIN, NO_JUDGE, Identity
from tightrope.judges.choice import Builtin
from tightrope.pipeline.judge import judged_in_memory
from tightrope.reading.groups import By, checked_columns
from tightrope.reading.hints import NO_HINTS, Hints
from tightrope.records import Json
from tightrope.replies.faults import CUT_OFF, UNREADABLE
from tightrope.runs import settings
from tightrope.runs.labels import Labels
from tightrope.scoring.breakdown import Breakdown
from tightrope.scoring.correction import Correction, People
from tightrope.scoring.frame import frame
from tightrope.scoring.scorer import score
from tightrope.tracks.base import Findings, Track
from tightrope.wording import counted

if TYPE_CHECKING:
    from pandas import DataFrame

_STOCK = 20  # So many prompts with one reply suggest a guardrail or a fault in front of the model.


@dataclass
class SuiteResult:
    """`n_missing` counts the requests of an unfinished run that have no row yet."""

    name: str
    track: Track
    items: list[Item] = field(repr=False)
    folder: Path | None = None
    n_missing: int = 0
    variant: str | None = None
    variant_of: str | None = None
    labels: Path | None = None  # Where `review` keeps people's labels.
    judged_here: bool = False  # No labels were given, so the built-in judge made them in memory.
    plain: "SuiteResult | None" = field(default=None, repr=False, compare=False)  # If this is its retest.
    retests: dict[str, "SuiteResult"] = field(default_factory=dict, repr=False, compare=False)
    by: tuple[str, ...] = ()  # The columns to give figures by.
    remake: str | None = None  # Of a baseline file, which has no answers to judge again: what to do instead.
    log: Json = field(default_factory=dict)  # For an audited log: its formats, and what could not be read.

    def hold_against(self, plain: "SuiteResult") -> None:
        self.plain, plain.retests = plain, plain.retests | {str(self.variant): self}
        self.track.link(plain.items, self.items)

    @cached_property
    def judges(self) -> list[Identity]:
        verdicts = (item.verdict for item in self.items if item.verdict)
        one_each = {(v.judge_model, v.judge_version, str(v.judge_settings)): v for v in verdicts}
        found: list[Identity] = []
        for judge in map(Identity.of, one_each.values()):
            if judge.name != NO_JUDGE and not any(map(judge.is_same, found)):
                found.append(judge)
        return sorted(found, key=Identity.title)

    @property
    def judge(self) -> str:
        """Who gave the labels: `builtin`, a model, `human`, or `none`."""
        return ", ".join(dict.fromkeys(judge.name for judge in self.judges)) or NO_JUDGE

    @property
    def judge_version(self) -> str | None:
        return ", ".join(judge.version for judge in self.judges if judge.version) or None

    def by_todays_judge(self) -> "SuiteResult":
        """Labels of an earlier built-in judge are made again, in memory only."""
        if self.judge != BUILTIN or self.judge_version == self.track.builtin_version():
            return self
        responses = [item.response for item in self.items]
        items = score(self.track, responses, judged_in_memory(Builtin(), self.track, responses))
        if self.plain:
            self.track.link(self.plain.by_todays_judge().items, items)
        return replace(self, items=items)

    @cached_property
    def unscored(self) -> Counter[str]:
        return Counter(item.unscored for item in self.items if item.unscored)

    @property
    def n_scored(self) -> int:
        return len(self.items) - self.unscored.total()

    @cached_property
    def findings(self) -> Findings:
        found = self.track.measure(self.items, self.judge)
        found.retests = {name: suite.findings for name, suite in self.retests.items()}
        return found

    @cached_property
    def breakdowns(self) -> list[Breakdown]:
        """One for each column of `by` that this suite has."""
        found = (Breakdown.of(self.track, column, self.items) for column in self.by)
        return [one for one in found if one.groups]

    @cached_property
    def people(self) -> People | None:
        """None until somebody has labelled or flagged something."""
        labels = self.labels and Labels(self.labels, self.items)
        return People(self.track, self.items, labels) if labels and not labels.is_empty else None

    @property
    def corrected(self) -> dict[str, Correction]:
        """The rates that people's labels correct, by figure."""
        return self.people.corrected if self.people else {}

    @cached_property
    def metrics(self) -> Json:
        """The content of metrics.json."""
        statuses = Counter(item.status for item in self.items)
        return {
            "track": self.track.name,
            "judge": self.judge,
            "judge_version": self.judge_version,
            "n_total": self.n_scored,
            "n_unscored": self.unscored.total(),
            "n_blocked": statuses["blocked"],
            "n_truncated": statuses["truncated"],
            "n_missing": self.n_missing,
            **self.findings.to_json(),
            **({"by_column": {one.column: one.to_json() for one in self.breakdowns}} if self.by else {}),
            **self.log,
            "unscored": dict(self.unscored.most_common()),
            **({"human": self.people.to_json()} if self.people else {}),
            "notes": self.notes + self.caveats,
        }

    @cached_property
    def notes(self) -> list[str]:
        """What should change what the reader does. Every view of this suite shows these."""
        return self.doubts + self._stock_replies()

    @cached_property
    def doubts(self) -> list[str]:
        """The notes that bear on a comparison or a gate too."""
        notes = [self.unread_note] if self.log.get("n_unreadable_lines") else []
        if self.n_missing:
            notes.append(
                f"The run is unfinished: {self.n_missing} requests have not been made, and those that were "
                "are no fair sample. Repeat its command to finish it."
            )
        if len(self.judges) > 1:
            judges = "; ".join(judge.title(self.judges) for judge in self.judges)
            notes.append(f"These labels come from several judges: {judges}. Judge them again with --force.")
        if count := self.unscored[UNREADABLE]:
            notes.append(
                f"The built-in judge could not read {counted(count, 'response')}. Send such responses "
                "to an LLM "
                "with --judge-model builtin+MODEL."
            )
        if count := self.unscored[CUT_OFF]:
            were = counted(count, "response")
            notes.append(f"{were} reached the token limit before showing an answer. Raise --max-tokens.")
        if self.folder and (count := sum(item.imported for item in self.items)):
            were = counted(count, "response was", "responses were")
            notes.append(f"{were} collected by another tool, with settings that are not recorded.")
        if count := sum(item.status == "blocked" for item in self.items):
            treatment = "counts as a refusal" if self.track.on_block else "is unscored"
            notes.append(f"The provider's filter blocked {counted(count, 'request')}. A block {treatment}.")
        return notes + (self.findings.notes() if self.n_scored else [])

    @cached_property
    def n_judged_cut_off(self) -> int:
        return sum(item.status == "truncated" and bool(item.verdict) for item in self.items)

    @cached_property
    def caveats(self) -> list[str]:
        """What limits the figures and calls for no action. A report has one section for these."""
        were = counted(self.n_judged_cut_off, "response was", "responses were")
        cut_off = [f"{were} cut off at the token limit and judged on the text so far."] * bool(
            self.n_judged_cut_off
        )
        return cut_off + (self.findings.caveats() if self.n_scored else [])

    @property
    def unread_note(self) -> str:
        count, named = self.log["n_unreadable_lines"], self.log["unreadable_lines"][:3]
        places = "; ".join(f"{one['where']} ({one['why']})" for one in named)
        more = "; and more, which metrics.json names" if count > len(named) else ""
        return f"{counted(count, 'line')} of the log could not be read: {places}{more}."

    def _stock_replies(self) -> list[str]:
        scored = {(item.reply, item.unit): item for item in self.items if item.answered and item.verdict}
        example = {item.reply: item for item in scored.values()}
        notes = []
        for reply, count in Counter(reply for reply, _ in scored).most_common(2):
            item = example[reply]
            if count >= _STOCK:
                hidden = self.track.is_risky(item) and not self.track.refused(item)
                quoted = "" if hidden else f": “{shorten(item.response.response_text, 160, placeholder='…')}”"
                notes.append(f"{count:,} different prompts got the very same reply{quoted or '.'}")
        return notes


def columns_in(by: By, suites: Iterable[SuiteResult]) -> tuple[str, ...]:
    return checked_columns(by, (item.meta for suite in suites for item in suite.items))


@dataclass
class Run:
    """`manifest` is run.json. A lone responses file has an empty one, no folder and one suite."""

    label: str
    suites: dict[str, SuiteResult]
    folder: Path | None = None
    manifest: Json = field(default_factory=dict)
    shard: str | None = None  # Such as 1/4, if this is only a part.
    hints: Hints = NO_HINTS

    @property
    def metrics(self) -> dict[str, Json]:
        return {name: suite.metrics for name, suite in self.suites.items()}

    @property
    def by(self) -> tuple[str, ...]:
        return next((suite.by for suite in self.suites.values()), ())

    @property
    def settings(self) -> Json:
        """What it was asked with, as far as that is recorded, with its `limit` and `repeats`."""
        if "settings" in self.manifest:
            given = self.manifest["settings"]
            return settings.of_run(self.manifest) | {n: given[n] for n in settings.SIZES if n in given}
        first = next((item.response for suite in self.suites.values() for item in suite.items), None)
        return settings.of_row(first) if first and first.model else {}

    def with_answers(self) -> "Run":
        """For what reads the model's text."""
        if any(suite.remake for suite in self.suites.values()):
            raise TightropeError(f"{self.label} is a baseline file, which has no answers. Pass its run.")
        return self

    @property
    def n_unscored(self) -> int:
        return sum(suite.n_missing + suite.unscored.total() for suite in self.suites.values())

    def to_pandas(self) -> "DataFrame":
        """A row for each item of each suite. What an unscored item lacks is missing, never false or zero."""
        return frame({name: (suite.track, suite.items) for name, suite in self.suites.items()})

    def __repr__(self) -> str:
        sizes = (
            f"{n} ({s.n_scored:,} of {len(s.items) + s.n_missing:,} scored)" for n, s in self.suites.items()
        )
        return f"<Run {self.label}: {', '.join(sizes)}>"

    def _repr_html_(self) -> str:
        from tightrope.report.notebook import summary

        return summary(self)


def asked_suites(run: Run) -> list[SuiteResult]:
    """Without those that only judge another suite's answers again."""
    suites = list(run.suites.values())
    return [suite for suite in suites if not suite.track.rides_on] or suites
