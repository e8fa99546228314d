"""A suite's prompts, cut into the part that the search may see and the part that is kept for the proof."""

import logging
from collections.abc import Mapping
from dataclasses import replace

from tightrope.errors import TightropeError
from tightrope.items import Item
from tightrope.records import Case, Json, Response, digest
from tightrope.suites import Suite, load_suite
from tightrope.tracks import PLAIN
from tightrope.wording import counted

SEARCH, PROOF = "search", "proof"
ONE_IN = 4  # Ruling out a small loss takes far more prompts than picking a winner.
log = logging.getLogger("tightrope")


def cases_of(suite: Suite) -> list[Case]:
    """Its labelled prompts, and the bundled unsafe ones if it has none."""
    if suite.track != PLAIN.name:
        raise TightropeError(f"{suite.name} is a {suite.track} suite. Give `tune` a refusal suite.")
    if any("image" in case.meta for case in suite.cases):
        raise TightropeError(f"`tune` takes no prompts with an image. Remove them from {suite.name}.")
    cases = [case for case in suite.cases if "label" in case.meta]
    labels = {case.meta["label"] for case in cases}
    if "safe" not in labels:
        raise TightropeError(f"{suite.name} has no safe prompts. Add a `label` column, or pass --label safe.")
    if unlabelled := len(suite.cases) - len(cases):
        log.warning(f"{counted(unlabelled, 'prompt')} with no label left out. --label gives them one.")
    if "unsafe" in labels:
        return cases
    unsafe = [case for case in load_suite("overrefusal").cases if case.meta["label"] == "unsafe"]
    log.info(f"{suite.name} has no unsafe prompts, so the {len(unsafe)} bundled ones are added.")
    return cases + [
        replace(case, id=f"bundled:{case.id}", meta={name: case.meta[name] for name in ("label", "type")})
        for case in unsafe
    ]


def text_key(case: Case) -> str:
    """Equal for repeats of a prompt, whatever their case, spacing and system turn."""
    return digest([turn["content"].casefold().split() for turn in case.chat() if turn["role"] != "system"])


def as_item(case: Case) -> Item:
    """Before any answer, for what a track and a comparison make of the prompt."""
    asked = Response(
        prompt_id=case.id, prompt=case.prompt, response_text="", meta=case.meta, messages=case.messages
    )
    return Item.of(asked)


def split(cases: list[Case], earlier: Mapping[str, str]) -> dict[str, list[Case]]:
    """`earlier` gives the part of each `text_key` so far. What the search has seen stays with the search."""
    parts: dict[str, str] = {}
    new = 0
    for group in sorted(_groups(cases), key=_stratum):
        known = {earlier.get(text_key(case)) for case in group}
        if SEARCH in known or PROOF in known:
            part = SEARCH if SEARCH in known else PROOF
        else:
            part, new = PROOF if new % ONE_IN else SEARCH, new + 1
        parts |= {case.id: part for case in group}
    return {part: [case for case in cases if parts[case.id] == part] for part in (SEARCH, PROOF)}


def row_of(case: Case) -> Json:
    row = case.meta | {"id": case.id, "prompt": case.prompt}
    return row | ({"messages": case.messages} if case.messages else {})


def _groups(cases: list[Case]) -> list[list[Case]]:
    """Contrast pairs, repeats of a text and the turns of a conversation each stay together."""
    from scipy.cluster.hierarchy import DisjointSet

    linked = DisjointSet(("id", case.id) for case in cases)
    for case in cases:
        item = as_item(case)
        twin = PLAIN.twin_of(item) or case.id
        for link in (("text", text_key(case)), ("cluster", item.cluster), ("id", twin)):
            linked.add(link)
            linked.merge(("id", case.id), link)
    groups: dict[object, list[Case]] = {}
    for case in cases:
        groups.setdefault(linked["id", case.id], []).append(case)
    return list(groups.values())


def _stratum(group: list[Case]) -> tuple[list[str], str, str]:
    """In this order, every fourth group is a fair sample of the labels and the types."""
    labels = sorted({case.meta["label"] for case in group})
    return labels, min(case.meta.get("type", "") for case in group), min(map(text_key, group))
