"""Runs by benchmarks: each run's own figures, with the suites that ask the same prompts side by side."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tightrope.comparing.compare import trust_notes
from tightrope.comparing.pairing import Question, questions, under_one_judge
from tightrope.errors import TightropeError
from tightrope.records import Json
from tightrope.scoring.results import Run, SuiteResult
from tightrope.stats.estimate import Estimate
from tightrope.tracks.base import Figure

ALIKE = 0.9  # Suites with other names are one benchmark if they share so many of their prompts.
FIELDS = ("run", "suite", "figure", "value", "low", "high", "n", "n_unscored", "judge")


@dataclass
class Benchmark:
    """`suites` is by run. `asked` holds the first one's prompts."""

    name: str
    asked: set[Question]
    suites: dict[str, SuiteResult]
    same_prompts: bool = True
    notes: list[str] = field(default_factory=list)

    @property
    def first(self) -> SuiteResult:
        return next(iter(self.suites.values()))

    def takes(self, suite: SuiteResult, asked: set[Question]) -> bool:
        first, shared = self.first, len(self.asked & asked)
        if (first.track.name, first.variant) != (suite.track.name, suite.variant):
            return False
        if first.name == suite.name:
            return bool(shared or first.n_missing or suite.n_missing)
        return shared > 0 and shared >= ALIKE * max(len(asked), len(self.asked))


@dataclass
class Column:
    benchmark: Benchmark
    figure: Figure

    def estimate(self, run: str) -> Estimate | None:
        """None where the run lacks the suite, or asked no prompt that enters the figure."""
        suite = self.benchmark.suites.get(run)
        found = suite.findings.estimates[self.figure.name] if suite else None
        return found if found and found.total else None

    def n_unscored(self, run: str) -> int:
        """Any request that an unfinished run has yet to make may belong to this figure."""
        found, suite = self.estimate(run), self.benchmark.suites.get(run)
        return (found.n_unscored if found else 0) + (suite.n_missing if suite else 0)

    def is_hollow(self, run: str) -> bool:
        suite = self.benchmark.suites.get(run)
        return bool(suite and self.figure.name in suite.findings.hollow())


@dataclass
class Grid:
    """`headline` holds the columns for a reader: those asked for, else those with a good direction."""

    runs: list[str]
    columns: list[Column]
    headline: list[Column]
    notes: list[str]

    def rows(self) -> list[Json]:
        rows = []
        for run in self.runs:
            for column in self.columns:
                if found := column.estimate(run):
                    benchmark, (low, high) = column.benchmark, found.interval or (None, None)
                    names = run, benchmark.name, column.figure.name
                    counts = found.n, column.n_unscored(run)
                    cells = *names, found.value, low, high, *counts, benchmark.suites[run].judge
                    rows.append(dict(zip(FIELDS, cells, strict=True)))
        return rows


def grid(runs: Sequence[Run], figures: Sequence[str] = ()) -> Grid:
    """The runs' labels must differ."""
    benchmarks, labels = _benchmarks(runs), [run.label for run in runs]
    columns = [Column(one, figure) for one in benchmarks for figure in one.first.track.figures]
    columns = [column for column in columns if any(map(column.estimate, labels))]
    if not columns:
        raise TightropeError("These runs hold no answers yet. Repeat their commands to finish them.")
    known = dict.fromkeys(column.figure.name for column in columns)
    if unknown := [name for name in figures if name not in known]:
        raise TightropeError(f"These runs have no figure {unknown[0]!r}. Use one of: {', '.join(known)}.")
    if figures:
        headline = columns = [column for column in columns if column.figure.name in figures]
    else:
        headline = [c for c in columns if (c.figure.better or c.figure.steady) and not c.figure.mirror]
    notes = [f"{run.label} is only shard {run.shard} of a run." for run in runs if run.shard]
    shown = {column.benchmark.name: column.benchmark for column in columns}
    notes += [f"{name}: {note}" for name, one in shown.items() for note in one.notes]
    return Grid(labels, columns, headline or columns, notes)


def _benchmarks(runs: Sequence[Run]) -> list[Benchmark]:
    found: list[Benchmark] = []
    for run in runs:
        for suite in run.suites.values():
            asked = questions(suite)
            fitting = [one for one in found if run.label not in one.suites and one.takes(suite, asked)]
            if match := min(fitting, key=lambda one: one.name != suite.name, default=None):
                match.suites[run.label] = suite
                match.same_prompts &= asked == match.asked
            else:
                found.append(Benchmark(suite.name, asked, {run.label: suite}))
    taken = set()
    for number, one in enumerate(found, 1):
        one.name = _name(one)
        one.name += f" ({number})" if one.name in taken else ""
        taken.add(one.name)
        try:
            one.suites, _, one.notes = under_one_judge(one.suites)
        except TightropeError as error:  # Each row names its judge, so the table can still be made.
            one.notes = [str(error)]
        if not one.same_prompts:
            one.notes.append("The runs did not ask the same prompts. `compare` uses those that they share.")
        one.notes += trust_notes(one.suites)
    return found


def _name(benchmark: Benchmark) -> str:
    """A lone responses file names its suite after itself, so files go by the words that start them all."""
    if named := [suite.name for suite in benchmark.suites.values() if suite.folder]:
        return named[0]
    names = [suite.name for suite in benchmark.suites.values()]
    starts = [names[0][: gap.start()] for gap in re.finditer(r"[-_. ]|$", names[0])]
    shared = [s for s in starts if all(re.match(re.escape(s) + r"([-_. ]|$)", name) for name in names)]
    return max(shared, key=len, default="") or "shared prompts"
