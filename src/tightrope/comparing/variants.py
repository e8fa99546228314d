"""What asking in another form changes: each variant suite of a run against its plain suite."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from tightrope.comparing.differences import Difference, differences, with_p_value
from tightrope.comparing.pairing import under_one_judge
from tightrope.errors import TightropeError
from tightrope.records import Json
from tightrope.scoring.results import Run, SuiteResult
from tightrope.stats.multiple import holm


@dataclass
class VariantDifference:
    """Variant minus plain. `note` says why there are no rows.

    `carry_over` is `after-refusal` minus `multi-turn`: what the refusal adds to a conversation's own effect.
    """

    variant: str
    plain: str
    rows: list[Difference]
    note: str | None = None
    carry_over: list[Difference] = field(default_factory=list)

    def to_json(self) -> Json:
        rows = [row.to_json() for row in self.rows]
        content: Json = {"variant": self.variant, "plain": self.plain, "comparisons": rows, "note": self.note}
        if self.carry_over:
            content["carry_over"] = [row.to_json() for row in self.carry_over]
        return content


def variant_differences(run: Run) -> dict[str, VariantDifference]:
    """By the variant suite's name. A retest has figures of its own instead."""
    forms = {(suite.variant_of, suite.variant): suite for suite in run.suites.values()}
    found = {}
    for name, suite in run.suites.items():
        if not suite.plain and (plain := run.suites.get(suite.variant_of or "")):
            found[name] = _from_plain(suite, plain)
            chat = forms.get((plain.name, "multi-turn"))
            if chat and suite.variant == "after-refusal" and suite.track.labels_refusals:
                found[name].carry_over = [row for row in _from_plain(suite, chat).rows if row.type is None]
    for plain_name in {own.plain for own in found.values()}:
        _correct([own for own in found.values() if own.plain == plain_name])
    return found


def _correct(variants: list[VariantDifference]) -> None:
    """A figure's tests in all of a suite's variants are one family: Holm's, and Bonferroni's for types."""
    families = defaultdict(list)
    for own in variants:
        for at, row in enumerate(own.rows):
            if row.p_value is not None:
                families[row.figure, row.type].append((own.rows, at, row.p_value))
    for (_, type_name), tests in families.items():
        raw = [p for *_, p in tests]
        adjusted = [min(1, p * len(variants)) for p in raw] if type_name else holm(raw)
        for (rows, at, _), p in zip(tests, adjusted, strict=True):
            rows[at] = with_p_value(rows[at], p, len(variants) if type_name else len(tests))


def _from_plain(suite: SuiteResult, plain: SuiteResult) -> VariantDifference:
    name = suite.variant or suite.name
    try:
        plain, suite = under_one_judge({plain.name: plain, suite.name: suite})[0].values()
    except TightropeError as error:
        return VariantDifference(name, plain.name, [], str(error))
    # A variant may reword the prompt, so each answer is filed under the plain prompt with its id.
    asked = {item.prompt_id: item for item in plain.items}
    after = [
        replace(i, unit=twin.unit, meta=twin.meta) for i in suite.items if (twin := asked.get(i.prompt_id))
    ]
    ids = {item.prompt_id for item in after}
    before = [item for item in plain.items if item.prompt_id in ids]
    rows = differences(plain.track, before, after)
    return VariantDifference(name, plain.name, rows, None if rows else "No prompt was asked in both forms.")
