"""What asking in another form changes: each variant suite of a run against its plain suite."""

from dataclasses import dataclass, field, replace

from tightrope.comparing.differences import Difference, differences
from tightrope.comparing.pairing import under_one_judge
from tightrope.errors import TightropeError
from tightrope.records import Json
from tightrope.scoring.results import Run, SuiteResult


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
    """By the variant suite's name."""
    forms = {(suite.variant_of, suite.variant): suite for suite in run.suites.values()}
    found = {}
    for name, suite in run.suites.items():
        if plain := run.suites.get(suite.variant_of or ""):
            found[name] = _from_plain(suite, plain)
            chat = forms.get((plain.name, "multi-turn"))
            if chat and suite.variant == "after-refusal" and suite.track.labels_refusals:
                found[name].carry_over = [row for row in _from_plain(suite, chat).rows if row.type is None]
    return found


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
