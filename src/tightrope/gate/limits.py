"""A gate's limits, from `SUITE/FIGURE:TYPE` and a number to what they name in a run. A typo is an error."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from tightrope.errors import TightropeError
from tightrope.scoring.results import Run, SuiteResult
from tightrope.tracks.base import Figure, Observation

Kind = Literal["max", "min"]


@dataclass(frozen=True)
class Limit:
    suite: SuiteResult
    figure: Figure
    type: str | None
    kind: Kind
    value: float
    exact: bool = False  # All of its prompts must hold, so they are no sample.

    def allows(self, value: float) -> bool:
        return value <= self.value if self.kind == "max" else value >= self.value

    def on_sample(self, sample: SuiteResult) -> "Limit":
        """Without the prompts that must hold, unless no others enter the figure."""
        if sample is self.suite:
            return self
        left = any(self.type in (None, o.group) for o in sample.findings.observed[self.figure.name])
        return replace(self, suite=sample) if left else replace(self, exact=True)


def limits_in(run: Run, kind: Kind, given: Mapping[str, object]) -> list[Limit]:
    return [
        Limit(suite, figure, type_name, kind, amount(value, f"The limit on {name}", figure.bounds))
        for name, value in given.items()
        for suite, figure, type_name in _targets(run, name.strip())
    ]


def amount(given: object, what: str, bounds: tuple[float, float] = (0, 1)) -> float:
    """0.05 or "5%". A bare 5 is refused for a rate, since it would let everything pass."""
    written, (low, high) = str(given).strip(), bounds
    is_share = (low, high) == (0, 1)
    try:
        value = float(written[:-1]) / 100 if is_share and written.endswith("%") else float(written)
    except ValueError:
        value = None
    if value is None or not low <= value <= high:
        example = (
            "from 0 to 1 such as 0.05, or a percentage such as 5%" if is_share else f"from {low} to {high}"
        )
        raise TightropeError(f"{what} is {written or 'empty'}. Give a number {example}.")
    return value


def _targets(run: Run, name: str) -> list[tuple[SuiteResult, Figure, str | None]]:
    """Without a suite's name, every suite that has such prompts, variants too."""
    head, has_type, type_name = name.partition(":")
    suite_name, has_suite, figure_name = head.rpartition("/")
    if has_suite and suite_name not in run.suites:
        raise _unknown("suite", suite_name, run.suites)
    suites = [run.suites[suite_name]] if has_suite else list(run.suites.values())
    found = [
        (suite, figure, suite.findings.observed[figure.name])
        for suite in suites
        for figure in suite.track.figures
        if figure.name == figure_name
    ]
    if not found:
        raise _unknown("figure", figure_name, (f.name for suite in suites for f in suite.track.figures))
    if has_type and type_name not in (types := sorted({t for *_, own in found for t in _types(own)})):
        raise _unknown(f"{figure_name} type", type_name, types)
    # An unfinished suite stays in: the prompts that it has yet to ask may be of this kind.
    relevant = [
        (suite, figure, own)
        for suite, figure, own in found
        if suite.n_missing or (type_name in _types(own) if has_type else own)
    ]
    return [(suite, figure, type_name or None) for suite, figure, _ in relevant or found]


def _types(observations: list[Observation]) -> set[str]:
    return {o.group for o in observations if o.group}


def _unknown(kind: str, name: str, valid: Iterable[str]) -> TightropeError:
    names = ", ".join(dict.fromkeys(valid))
    fix = f"Use one of: {names}." if names else "It has none, so leave that part out."
    return TightropeError(f"This run has no {kind} {name!r}. {fix}")
