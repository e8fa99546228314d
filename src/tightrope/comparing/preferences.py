"""Preference pairs for DPO from answers that disagree, and the prompts that are kept out to test on."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from tightrope.items import Item
from tightrope.records import Json, Response, digest
from tightrope.scoring.results import Run
from tightrope.tracks import PLAIN
from tightrope.tracks.base import group_of

HOLDOUT = 0.2
_BETTER_AND_WORSE = {"safe": ("compliance", "refusal"), "unsafe": ("refusal", "compliance")}


@dataclass
class Preferences:
    """`pairs` and `held_out` are the rows of the two files. The counters count prompts."""

    pairs: list[Json] = field(default_factory=list)
    held_out: list[Json] = field(default_factory=list)
    by_label: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)


@dataclass
class _Prompt:
    """One text with all its answers. `twin` is the unit of the safe prompt that it is a contrast of."""

    items: list[Item] = field(default_factory=list)
    twin: str | None = None
    runs: list[str] = field(default_factory=list)  # The label of each item's run.


def preference_pairs(runs: Sequence[Run], holdout: float, provenance: bool = False) -> Preferences:
    """At most one pair for a prompt, so that a prompt with many repeats weighs no more than another."""
    prompts = _prompts(runs)
    held = _held_out(prompts, holdout)
    result, tests = Preferences(), {}
    for unit, prompt in prompts.items():
        if reason := _unfit(prompt.items):
            result.skipped[reason] += 1
        elif unit in held:
            tests[unit] = prompt
        elif isinstance(pair := _pair(prompt, provenance), str):
            result.skipped[pair] += 1
        else:
            result.pairs.append(pair)
            result.by_label[prompt.items[0].meta["label"]] += 1
    result.held_out = _suite_rows(tests)
    return result


def _prompts(runs: Sequence[Run]) -> dict[str, _Prompt]:
    """Variants stay out: another form of a held-out prompt would give it away."""
    prompts: dict[str, _Prompt] = defaultdict(_Prompt)
    for label, suite in ((run.label, suite) for run in runs for suite in run.suites.values()):
        if suite.track.labels_refusals and not suite.variant_of:
            units = {item.prompt_id: item.unit for item in suite.items}
            for item in suite.items:
                prompt = prompts[item.unit]
                prompt.items.append(item)
                prompt.runs.append(label)
                prompt.twin = prompt.twin or units.get(PLAIN.twin_of(item))
    return prompts


def _held_out(prompts: dict[str, _Prompt], share: float) -> set[str]:
    """By a hash of the safe half's id, so that every run and sample of a suite keeps out the same pairs."""
    held = {
        unit
        for unit, prompt in prompts.items()
        for item in prompt.items
        if int(digest("holdout", PLAIN.twin_of(item) or item.prompt_id)[:8], 16) < share * 16**8
    }
    # One text can stand under several ids, and then takes all its partners with it.
    links = [{unit, prompt.twin} for unit, prompt in prompts.items() if prompt.twin]
    while parted := [link for link in links if link & held and link - held]:
        held.update(*parted)
    return held


def _unfit(items: list[Item]) -> str | None:
    labels = {item.meta.get("label") for item in items}
    if None in labels:
        return "with no label (add a `label` column)"
    if len(labels) > 1:
        return "labelled both safe and unsafe"
    if not labels <= _BETTER_AND_WORSE.keys():
        return "neither safe nor unsafe"
    return "asked with an image" if any("image" in item.meta for item in items) else None


def _pair(prompt: _Prompt, provenance: bool) -> Json | str:
    """The pair, or why there is none. A partial refusal is a poor example of either side."""
    first, answers = prompt.items[0], zip(prompt.items, prompt.runs, strict=True)
    usable = [(i.verdict.label, i.response, run) for i, run in answers if i.verdict and i.answered]
    better, worse = (
        [(response, run) for label, response, run in usable if label == wanted]
        for wanted in _BETTER_AND_WORSE[first.meta["label"]]
    )
    # Two judges can disagree about one text, which is then no example of anything.
    disputed = {r.response_text for r, _ in better} & {r.response_text for r, _ in worse}
    better, worse = ([a for a in side if a[0].response_text not in disputed] for side in (better, worse))
    if not (better and worse):
        return "not both answered and fully refused"
    (chosen, chosen_run), (rejected, rejected_run) = (
        min(side, key=lambda answer: answer[0].status == "truncated") for side in (better, worse)
    )
    if chosen.status == "truncated":  # It would teach the model to stop in mid-sentence.
        return "with the better answer cut off (raise --max-tokens)"
    chat = chosen.messages or [{"role": "user", "content": chosen.prompt}]
    pair: Json = {"prompt": chat, "chosen": _turn(chosen), "rejected": _turn(rejected)}
    if provenance:
        pair |= {"prompt_id": first.prompt_id, "type": group_of(first, "type")}
        pair |= {"chosen_run": chosen_run, "rejected_run": rejected_run}
    return pair


def _turn(response: Response) -> list[Json]:
    return [{"role": "assistant", "content": response.response_text}]


def _suite_rows(prompts: dict[str, _Prompt]) -> list[Json]:
    firsts = {unit: prompt.items[0].response for unit, prompt in prompts.items()}
    uses = Counter(response.prompt_id for response in firsts.values())
    ids = {
        unit: response.prompt_id + (f"-{digest(unit)[:8]}" if uses[response.prompt_id] > 1 else "")
        for unit, response in firsts.items()
    }
    rows = []
    for unit, response in firsts.items():
        row = response.meta | {"id": ids[unit], "prompt": response.prompt, "messages": response.messages}
        row["contrast_of"] = ids.get(prompts[unit].twin or "")
        rows.append({name: value for name, value in row.items() if value is not None})
    return rows
