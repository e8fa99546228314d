"""Is a run really different from the baseline? Every run after the first is paired with the first."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from tightrope.comparing.by_column import ColumnComparison, compare_by
from tightrope.comparing.differences import Difference, differences
from tightrope.comparing.flips import Flip, flips
from tightrope.comparing.pairing import (
    cut_to_shared,
    match_suites,
    scored_in_all,
    under_one_judge,
    unmatched_notes,
)
from tightrope.comparing.ranking import Ranking
from tightrope.errors import TightropeError
from tightrope.items import Item
from tightrope.reading.groups import By
from tightrope.records import Json
from tightrope.scoring.results import Run, SuiteResult, columns_in
from tightrope.tracks.base import Track


@dataclass
class SuiteComparison:
    """`items` holds each run's answers to the prompts scored in all, the baseline's first."""

    name: str
    track: Track
    judge: str
    items: dict[str, list[Item]]
    rows: dict[str, list[Difference]]
    notes: list[str]
    sources: dict[str, SuiteResult]  # Each run's whole suite, under the one judge.
    columns: list[ColumnComparison] = field(default_factory=list)

    @cached_property
    def flips(self) -> dict[str, list[Flip]]:
        baseline = next(iter(self.items.values()))
        return {label: flips(self.track, baseline, self.items[label]) for label in self.rows}


@dataclass
class Comparison:
    """`runs` are the labels, the baseline's first."""

    runs: list[str]
    suites: list[SuiteComparison]
    notes: list[str]
    sources: Sequence[Run] = field(default=(), repr=False)
    ranking: Ranking | None = None

    @property
    def baseline(self) -> str:
        return self.runs[0]

    def to_json(self) -> Json:
        return {
            "baseline": self.baseline,
            "runs": self.runs[1:],
            "comparisons": [
                {"suite": suite.name, "baseline": self.baseline, "run": label} | row.to_json()
                for suite in self.suites
                for label, rows in suite.rows.items()
                for row in rows
            ],
            "suites": {
                s.name: {"track": s.track.name, "judge": s.judge, "notes": s.notes} for s in self.suites
            },
            **({"by_column": by_column} if (by_column := self._by_column()) else {}),
            "notes": self.notes,
            **(self.ranking.to_json() if self.ranking else {}),
        }

    def _by_column(self) -> Json:
        found: Json = {}
        for suite in self.suites:
            for one in suite.columns:
                values = found.setdefault(one.column, {})
                for label, rows in one.rows.items():
                    named = {"suite": suite.name, "baseline": self.baseline, "run": label}
                    for row in rows:
                        values.setdefault(row.type, []).append(named | replace(row, type=None).to_json())
        return found


def compare(runs: Sequence[Run], by: By = None) -> Comparison:
    if len(runs) < 2:
        raise TightropeError(
            "A comparison needs at least two runs. Name the baseline first, then the others."
        )
    baseline, *others = runs = with_distinct_labels(runs)
    columns = columns_in(by, (suite for run in runs for suite in run.suites.values()))
    matches = {run.label: match_suites(baseline, run) for run in others}
    notes = [note for run in others for note in unmatched_notes(baseline, run, matches[run.label])]
    suites = []
    for name, suite in baseline.suites.items():
        if partners := {label: matched[name] for label, matched in matches.items() if name in matched}:
            suites.append(_compare_suite(name, {baseline.label: suite} | partners, columns))
    if not any(rows for suite in suites for rows in suite.rows.values()):
        raise TightropeError(
            "No prompt is shared by all of these runs. Finish them, or compare two at a time."
        )
    return Comparison([run.label for run in runs], suites, notes, runs)


def with_distinct_labels(runs: Sequence[Run]) -> list[Run]:
    """Runs of one model are told apart by their folders' names, else by their place in the list."""
    labels = [run.label for run in runs]
    for hints in ([run.folder and run.folder.resolve().name for run in runs], range(1, len(runs) + 1)):
        uses, hinted = Counter(labels), Counter(zip(labels, hints, strict=True))
        labels = [
            f"{label} ({hint})" if hint and uses[label] > 1 and hinted[label, hint] == 1 else label
            for label, hint in zip(labels, hints, strict=True)
        ]
    return [replace(run, label=label) for run, label in zip(runs, labels, strict=True)]


def trust_notes(suites: dict[str, SuiteResult]) -> list[str]:
    """The notes of each run's metrics, with the run's label unless they hold for all."""
    owners: dict[str, list[str]] = defaultdict(list)
    for label, suite in suites.items():
        for note in suite.doubts + suite.caveats + _corrections(suite):
            owners[note].append(label)
    notes = [note if len(who) == len(suites) else f"{', '.join(who)}: {note}" for note, who in owners.items()]
    if sum("python:" in suite.judge for suite in suites.values()) > 1:
        notes.append(
            "The judge is a Python function, known only by its name. If it was not the same for each run, a "
            "difference could be the judge's."
        )
    return notes


def _corrections(suite: SuiteResult) -> list[str]:
    """A decision rests on the judge's labels, so it must say where people's give another rate."""
    notes = []
    for name, corrected in suite.corrected.items():
        judged, (low, high) = suite.findings.estimates[name].value, corrected.interval
        if judged is not None and not low <= judged <= high:
            notes.append(
                f"People's labels put {name} at {corrected.rate:.1%} (95% interval {low:.1%} to "
                f"{high:.1%}), not at the judge's {judged:.1%}, which is what is tested here."
            )
    return notes


def _compare_suite(name: str, suites: dict[str, SuiteResult], by: Sequence[str] = ()) -> SuiteComparison:
    """A run with no scored answer would leave nothing for the others, so it alone has no data."""
    suites, judge, notes = under_one_judge(suites)
    asked, cuts = cut_to_shared(suites)
    unscored = {label: sum(not item.verdict for item in own) for label, own in asked.items()}
    if counts := [f"{count} in {label}" for label, count in unscored.items() if count]:
        cuts.append(f"Unscored responses are left out, each with its partners: {', '.join(counts)}.")
    baseline, *others = suites
    track, scored = suites[baseline].track, [label for label in suites if unscored[label] < len(asked[label])]
    items: dict[str, list[Item]] = {label: [] for label in suites}
    if baseline in scored:
        items |= zip(scored, scored_in_all(track, *(asked[label] for label in scored)), strict=True)
    rows = {label: differences(track, items[baseline], items[label], asked[baseline]) for label in others}
    usable = {label: asked[label] for label in scored}
    columns = [one for column in by if baseline in usable and (one := compare_by(track, column, usable))]
    cuts += [note for one in columns for note in one.notes]
    return SuiteComparison(
        name, track, judge, items, rows, notes + cuts + trust_notes(suites), suites, columns
    )
