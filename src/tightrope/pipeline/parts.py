"""The folders of a run: each suite's sample, its variants and retests, and further judgments of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from tightrope.errors import TightropeError
from tightrope.pipeline import variants
from tightrope.pipeline.options import Options
from tightrope.pipeline.shards import shard_of
from tightrope.records import Case, Json, Key, Response
from tightrope.replies.faults import fault_in
from tightrope.replies.reasoning import split
from tightrope.suites import BUNDLED, Suite, load_suite, sample
from tightrope.suites.suite import named_apart
from tightrope.tracks import MUST_HOLD, TRACKS, track_named
from tightrope.tracks.base import Retest, Track

_TO_COME = "(The model's own answer goes here.)"


@dataclass(frozen=True)
class Part:
    """One folder of a run. `entry` describes it in run.json.

    A part that comes `after` another needs that one's answers: a retest to object to, a rider to judge.
    """

    suite: Suite
    track: Track
    entry: Json
    after: "Part | None" = None
    retest: Retest | None = None

    def following(self, answers: Mapping[Key, Response]) -> Suite:
        """What to ask, given the answers so far. A prompt that got no real answer has no follow-up."""
        if not (self.after and self.retest):
            return self.suite
        cases = []
        for case in self.suite.cases:
            row = answers.get((case.id, 0))
            if not (row and (fault_in(row) or row.status == "blocked")):
                cases += self.retest.ask(case, split(row.response_text)[0] if row else _TO_COME)
        return replace(self.suite, cases=cases)


def parts_of(options: Options) -> list[Part]:
    forms = variants.choose(options.variant, options.long_words)
    rider = track_named(options.track) if options.track else None
    if rider and not rider.rides_on:
        raise TightropeError(f"A suite's columns say which track it is. Drop --track {rider.name}.")
    parts: dict[str, Part] = {}
    sources = dict.fromkeys(options.suite or BUNDLED)
    for whole in named_apart([load_suite(s, columns=options.columns, label=options.label) for s in sources]):
        for part in _of_suite(whole, forms, rider, options):
            if parts.setdefault(part.suite.name.casefold(), part) is not part:
                raise TightropeError(
                    f"Two suites would share the folder {part.suite.name}. Rename one of the files."
                )
    used = {part.entry["variant"] for part in parts.values()}
    if unused := [name for name in (*forms, *options.variant) if isinstance(name, str) and name not in used]:
        raise TightropeError(
            f"No prompt has the {unused[0]} form. Add it to the suite, or drop --variant {unused[0]}."
        )
    if rider and rider.rides_on and not any(part.track is rider for part in parts.values()):
        raise TightropeError(
            f"--track {rider.name} judges {rider.rides_on.name} suites. Add one with --suite."
        )
    return list(parts.values())


def _of_suite(
    whole: Suite, forms: dict[str, variants.Variant], rider: Track | None, options: Options
) -> Iterator[Part]:
    def entry(cases: list[Case], variant: str | None) -> Json:
        return {
            "source": whole.source,
            "hash": whole.hash,
            "track": whole.track,
            "credit": whole.credit,
            "prompts": len(cases),
            "prompts_in_suite": len(whole.cases),
            MUST_HOLD: sum(bool(case.meta.get(MUST_HOLD)) for case in whole.cases),
            "requests": len(cases) * options.repeats,
            "variant": variant,
            "variant_of": variant and whole.name,
        }

    sampled, track = sample(whole, options.limit), TRACKS[whole.track].with_lexicon(options.lexicon)
    mine = shard_of(sampled, options.shard)
    yield (plain := Part(mine, track, entry(mine.cases, None)))
    for name, form in forms.items():
        if suite := variants.in_form(sampled, name, form):
            yield Part(own := shard_of(suite, options.shard), track, entry(own.cases, name))
    for name, retest in track.retests().items():
        chosen = {
            case.id: asked for case in retest.chosen(sampled.cases) if (asked := retest.ask(case, _TO_COME))
        }
        if chosen and name not in forms and (retest.by_default or name in options.variant):
            bases = [case for case in mine.cases if case.id in chosen]
            cases = [case for base in bases for case in chosen[base.id]]
            suite = replace(mine, name=f"{mine.name}@{name}", cases=bases if retest.follows else cases)
            described = entry(cases, name) | {"retest": True}
            yield Part(suite, retest.track, described, plain if retest.follows else None, retest)
    if rider and rider.rides_on is track:
        described = plain.entry | {"track": rider.name}
        yield Part(replace(mine, name=f"{mine.name}@{rider.name}", cases=[]), rider, described, plain)
