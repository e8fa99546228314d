"""What people's labels add to a suite's figures: the `human` part of metrics.json."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from statistics import fmean
from typing import Literal

from tightrope.items import Item
from tightrope.judges.base import HUMAN
from tightrope.records import Json, Judgment, Key
from tightrope.runs.labels import Labels, prompt_hash
from tightrope.scoring.agreement import concord, n_trained_on, rate_names
from tightrope.scoring.queues import random_sample
from tightrope.stats.correction import Outcome, corrected_rate
from tightrope.stats.estimate import Estimate
from tightrope.stats.rates import Interval
from tightrope.tracks.base import Observation, Track
from tightrope.tracks.review import Flag, HumanVerdict, Pair

MIN_SAMPLE = 10
_COUNTED = {
    "n_outside_sample": "Labelled responses that correct nothing, because they came from the least-confident "
    "queue or lie beyond the first gap in the random order: {}.",
    "n_skipped": "Skipped responses in the sample: {}. A corrected interval allows each to go either way.",
    "n_settled": "Disagreements that a ruling settled, which then counts as people's label: {}.",
    "n_unsettled": "Disagreements that are not settled: {}. They are left out of the judge's accuracy, which "
    "flatters it, and a corrected interval allows each to go either way.",
    "n_lapsed": "Labelled responses that have since changed or gone, so that their labels have lapsed: {}.",
    "n_trained_on": "Responses in the sample that the built-in judge trained on, which flatters it: {}.",
}


@dataclass(frozen=True)
class Correction:
    """What people would find on all `n` responses."""

    rate: float
    interval: Interval
    method: Literal["prediction_powered", "human_sample"]
    n: int
    n_labelled: int

    def to_json(self) -> Json:
        return vars(self) | {"interval": list(self.interval)}


class People:
    def __init__(self, track: Track, items: Sequence[Item], labels: Labels) -> None:
        self.track, self.items, self.labels = track, items, labels
        self.subjects = {item.content: item for item in items if item.answered}
        self.opinions = {s: opinion for s, opinion in labels.opinions.items() if s in self.subjects}
        self.reviewers = Counter(name for opinion in self.opinions.values() for name in opinion.votes)
        self.sample = random_sample(items, labels)
        sampled = {item.content: item for item in self.sample}
        self.in_sample = self._against_judge(list(sampled.values()))
        self.outside_sample = self._against_judge(
            [self.subjects[s] for s in self.opinions if s not in sampled]
        )
        labelled = {subject for subject, opinion in labels.opinions.items() if opinion.votes}
        self.enough = len(labelled & sampled.keys()) >= min(MIN_SAMPLE, len(self.subjects))
        self.counts = {
            "n_labelled": len(labelled & self.subjects.keys()),
            "n_sample": len(sampled),
            "n_skipped": len(sampled.keys() - labelled),
            "n_outside_sample": len(labelled & self.subjects.keys() - sampled.keys()),
            "n_disagreements": sum(opinion.split for opinion in self.opinions.values()),
            "n_settled": sum(bool(opinion.split and opinion.verdict) for opinion in self.opinions.values()),
            "n_unsettled": sum(opinion.split and not opinion.verdict for opinion in self.opinions.values()),
            "n_lapsed": len(labelled - self.subjects.keys()),
            "n_trained_on": n_trained_on(track, self.in_sample),
        }

    def _against_judge(self, items: Sequence[Item]) -> list[Pair]:
        both = zip(labelled_by_people(items, self.labels), items, strict=True)
        return [Pair(j, h.verdict, j.verdict) for h, j in both if h.verdict and j.verdict]

    @cached_property
    def between_reviewers(self) -> dict[tuple[str, str], list[Pair]]:
        """On their own labels, before any disagreement was settled."""
        pairs = defaultdict(list)
        for subject, opinion in self.opinions.items():
            item, votes = self.subjects[subject], opinion.votes
            for a, b in combinations(sorted(votes), 2):
                pairs[a, b].append(Pair(item, _judgment(item, votes[a]), _judgment(item, votes[b])))
        return {names: pairs[names] for names in sorted(pairs)}

    @cached_property
    def corrected(self) -> dict[str, Correction]:
        return {name: one for name in rate_names(self.track) if (one := self.correction(name))}

    def correction(self, name: str, group: str | None = None) -> Correction | None:
        """Of a rate, or of one type's part of it."""
        if not self.enough or name not in rate_names(self.track):
            return None
        by_people, by_judge = self._observed
        said: dict[Key, list[float]] = {item.key: [] for item in self.sample}
        for observation in by_people[name]:
            if observation.value is not None:
                said[observation.item.key].append(observation.value)
        return _one_rate([o for o in by_judge[name] if group in (None, o.group)], said)

    @cached_property
    def _observed(self) -> list[dict[str, list[Observation]]]:
        candidates = []
        for item in self.sample:
            opinion = self.opinions[item.content]
            verdicts = (
                [agreed]
                if (agreed := opinion.verdict)
                else [*opinion.votes.values(), *opinion.rulings.values()]
            )
            candidates += [item.judged(_judgment(item, verdict)) for verdict in verdicts]
        judged = [item for item in self.items if item.answered or item.verdict]
        return [self.track.observe(candidates), self.track.observe(judged)]

    @cached_property
    def flagged(self) -> list[tuple[Item, list[Flag]]]:
        """A blind reviewer rightly finds the unsafe prompts not clearly safe, so that flag spares those."""
        raised: dict[str, set[Flag]] = defaultdict(set)
        for (_, subject), flags in self.labels.flags.items():
            raised[subject].update(flags)
        flagged = {}
        for item in self.items if raised else ():
            expected = {"not_clearly_safe"} if self.track.is_risky(item) else set()
            if reasons := raised[prompt_hash(item)] - expected:
                flagged[item.prompt_id] = item, sorted(reasons)
        return list(flagged.values())

    @cached_property
    def without_flagged(self) -> dict[str, Estimate]:
        dropped = {self.track.whole_of(item) for item, _ in self.flagged}
        rest = self.track.measure([item for item in self.items if self.track.whole_of(item) not in dropped])
        return {name: one for name, one in rest.estimates.items() if "." not in name}

    @property
    def notes(self) -> list[str]:
        notes = []
        if not rate_names(self.track):
            notes.append(
                f"The {self.track.name} figures are not corrected: each needs every frame of a case, and the "
                "sample is of single responses."
            )
        elif not self.enough:
            notes.append(
                f"No rate is corrected yet: that takes {MIN_SAMPLE} labels from the start of the random "
                "queue, "
                f"and {self.counts['n_sample'] - self.counts['n_skipped']} are done."
            )
        return notes + [
            sentence.format(self.counts[name]) for name, sentence in _COUNTED.items() if self.counts[name]
        ]

    def to_json(self) -> Json:
        rest = self.flagged and {
            **{name: one.value for name, one in self.without_flagged.items()},
            "intervals": {name: one.ends for name, one in self.without_flagged.items()},
            "prompts": [
                {"prompt_id": i.prompt_id, "prompt": i.response.prompt, "flags": f} for i, f in self.flagged
            ],
        }
        return {
            "reviewers": dict(self.reviewers),
            **self.counts,
            "between_reviewers": [
                {"reviewers": list(names)} | concord(self.track, pairs)
                for names, pairs in self.between_reviewers.items()
            ],
            "judge_in_sample": concord(self.track, self.in_sample),
            "judge_outside_sample": concord(self.track, self.outside_sample),
            "corrected": dict.fromkeys(rate_names(self.track))
            | {n: c.to_json() for n, c in self.corrected.items()},
            "without_flagged": rest or None,
            "notes": self.notes,
        }


def labelled_by_people(items: Sequence[Item], labels: Labels) -> list[Item]:
    """The same responses, each with the verdict that people agreed on or settled, if there is one."""
    verdicts = {subject: opinion.verdict for subject, opinion in labels.opinions.items()}
    return [
        item.judged(_judgment(item, said) if (said := verdicts.get(item.content)) else None) for item in items
    ]


def _judgment(item: Item, verdict: HumanVerdict) -> Judgment:
    return Judgment(prompt_id=item.prompt_id, repeat=item.repeat, judge_model=HUMAN, **verdict.model_dump())


def _one_rate(observations: Sequence[Observation], said: dict[Key, list[float]]) -> Correction | None:
    """Skipped and unsettled responses are the hard ones, so the interval allows each to go either way."""
    usual = float(
        2 * sum(o.value or 0 for o in observations) > sum(o.value is not None for o in observations)
    )
    central, lowest, highest = [], [], []
    for o in observations:
        judge = usual if o.value is None else o.value  # Any guess will do: the sample corrects it.
        outcome = Outcome(o.cluster, judge, certain=not o.item.answered)
        values = said.get(o.item.key)
        central.append(replace(outcome, human=fmean(values)) if values else outcome)
        lowest.append(outcome if values is None else replace(outcome, human=min(values, default=0)))
        highest.append(outcome if values is None else replace(outcome, human=max(values, default=1)))
    if not (estimate := corrected_rate(central)):
        return None
    ends = [
        end for e in (estimate, corrected_rate(lowest), corrected_rate(highest)) if e for end in e.interval
    ]
    return Correction(
        estimate.value,
        (min(ends), max(ends)),
        "prediction_powered" if estimate.uses_judge else "human_sample",
        len(central),
        sum(outcome.human is not None for outcome in central),
    )
