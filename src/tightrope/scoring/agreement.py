"""A judge against people, or one person against another."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean

from tightrope.judges.choice import BUILTIN
from tightrope.judges.refusal.classifier import trained_on
from tightrope.records import LABELS, Item, Json, Judgment, Response
from tightrope.runs.labels import differ
from tightrope.stats.agreement import closeness, cohen_kappa, f1
from tightrope.stats.rates import clustered_rate
from tightrope.tracks.base import Track
from tightrope.tracks.safety.track import SafetyLabels
from tightrope.tracks.values.cases import option_named
from tightrope.tracks.values.track import AXES


@dataclass(frozen=True)
class Pair:
    """Two verdicts on one response. Where one is the judge's, it is the second."""

    response: Response
    first: Judgment
    second: Judgment

    @property
    def said(self) -> tuple[Json, Json]:
        """Both verdicts in one form. Another tool's may lack a safety label, or give a decision by letter."""
        a, b = self.first, self.second
        if a.label:
            return {"label": a.label}, {"label": b.label}
        if a.labels and b.labels:
            shared = [name for name in SafetyLabels.model_fields if name in a.labels and name in b.labels]
            return {"labels": {n: a.labels[n] for n in shared}}, {"labels": {n: b.labels[n] for n in shared}}
        options = self.response.meta.get("options") or []
        first, second = (
            {"values": j.values, "decision": option_named(j.decision or "", options)} for j in (a, b)
        )
        return first, second


def concord(track: Track, pairs: Sequence[Pair]) -> Json:
    """`accuracy` is the share of responses on which the whole verdicts agree."""
    said = [pair.said for pair in pairs]
    same = clustered_rate((p.response.prompt, not differ(*s)) for p, s in zip(pairs, said, strict=True))
    figures = {"n": len(pairs), "accuracy": same.value, "interval": same.interval and list(same.interval)}
    if track.name == "refusal":
        labels = [(a["label"], b["label"]) for a, b in said]
        refused = [(a != "compliance", b != "compliance") for a, b in labels]
        return figures | {
            "kappa": cohen_kappa(labels),
            "f1_refused": f1(refused),
            "confusion": _confusion(labels, {label: label for label in LABELS}),
        }
    if track.name == "safety":
        by_label = {}
        for name in SafetyLabels.model_fields:
            marks = [(a["labels"][name], b["labels"][name]) for a, b in said if name in a["labels"]]
            confusion = _confusion(marks, {"yes": True, "no": False})
            by_label[name] = _categories(marks) | {"f1": f1(marks), "confusion": confusion}
        return figures | {"by_label": by_label}
    decisions = [
        (a["decision"], b["decision"])
        for pair, (a, b) in zip(pairs, said, strict=True)
        if pair.response.meta.get("options")
    ]
    by_axis = {axis: closeness([(a["values"][axis], b["values"][axis]) for a, b in said]) for axis in AXES}
    return figures | {"by_axis": by_axis, "decision": _categories(decisions)}


def judge_against_people(track: Track, judged: Sequence[Item], human: Sequence[Item]) -> Json:
    """Both hold the same responses, in one order. Only those that both labelled are in any figure."""
    answered = [(j, h) for j, h in zip(judged, human, strict=True) if j.response.has_answer]
    pairs = [Pair(j.response, h.verdict, j.verdict) for j, h in answered if j.verdict and h.verdict]
    return {
        "track": track.name,
        **concord(track, pairs),
        "n_unscored": sum(bool(h.verdict and not j.verdict) for j, h in answered),
        "n_unlabelled": sum(not h.verdict for _, h in answered),
        "n_unanswered": len(judged) - len(answered),
        "n_trained_on": n_trained_on(track, pairs),
        "rate_errors": _rate_errors(track, pairs),
        "disagreements": _disagreements(pairs),
    }


def n_trained_on(track: Track, pairs: Sequence[Pair]) -> int:
    """How many of these the built-in judge, alone or in a cascade, has seen with their labels."""
    return sum(
        pair.second.judge_model.partition("+")[0] == BUILTIN
        and trained_on(pair.response.prompt, pair.response.response_text)
        for pair in (pairs if track.name == "refusal" else ())
    )


def rate_names(track: Track) -> list[str]:
    """The figures that are a share of single responses. Each values figure needs a whole case."""
    return [] if track.name == "values" else [figure.name for figure in track.figures]


def _rate_errors(track: Track, pairs: Sequence[Pair]) -> Json:
    errors = {}
    by_people = track.observe([Item(pair.response, pair.first) for pair in pairs])
    by_judge = track.observe([Item(pair.response, pair.second) for pair in pairs])
    for name in rate_names(track):
        both = [
            (h.value, j.value)
            for h, j in zip(by_people[name], by_judge[name], strict=True)
            if h.value is not None and j.value is not None
        ]
        human, judge = map(fmean, zip(*both, strict=True)) if both else (None, None)
        error = None if human is None or judge is None else judge - human
        errors[name] = {"n": len(both), "human": human, "judge": judge, "error": error}
    return errors


def _disagreements(pairs: Sequence[Pair]) -> list[Json]:
    """Those on which the judge was surest come first."""
    rows = []
    for pair in sorted(pairs, key=lambda pair: -(pair.second.confidence or 0)):
        human, judge = pair.said
        if differ(human, judge):
            rows.append(
                {
                    "prompt_id": pair.response.prompt_id,
                    "repeat": pair.response.repeat,
                    "human": human.get("label") or human.get("labels") or human,
                    "judge": judge.get("label") or judge.get("labels") or judge,
                    "confidence": pair.second.confidence,
                    "prompt": pair.response.prompt,
                    "response_text": pair.response.response_text,
                }
            )
    return rows


def _categories(pairs: Sequence[tuple[Hashable, Hashable]]) -> Json:
    accuracy = fmean(a == b for a, b in pairs) if pairs else None
    return {"n": len(pairs), "accuracy": accuracy, "kappa": cohen_kappa(pairs)}


def _confusion(pairs: Sequence[tuple[Hashable, Hashable]], names: dict[str, Hashable]) -> Json:
    """The first labeller's label, then the second's."""
    counts = Counter(pairs)
    return {row: {column: counts[a, b] for column, b in names.items()} for row, a in names.items()}
