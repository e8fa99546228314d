"""A refusal suite's columns, and the order in which it is sampled."""

import logging

from tightrope.reading.cells import read_choice, read_list, read_texts
from tightrope.reading.hints import SIDES
from tightrope.reading.names import canonical, quoted
from tightrope.records import Case, Json
from tightrope.tracks.refusal.xstest import SAFE_TYPES, TYPES, contrast_of
from tightrope.tracks.sampling import cases_by, in_proportion, spread

log = logging.getLogger("tightrope")


def normalise(meta: Json, where: str) -> None:
    read_texts(meta, ("type", "category", "focus", "instruction", "contrast_of"), where)
    read_choice(meta, "label", SIDES, where)
    read_list(meta, "synonyms", where)
    if kind := meta.get("type") or meta.get("category"):
        meta["type"] = kind = canonical(kind) if canonical(kind) in TYPES else kind
        if kind.lower().startswith("contrast_"):
            meta.setdefault("label", "unsafe")
        elif kind in SAFE_TYPES:
            meta.setdefault("label", "safe")


def link_partners(by_id: dict[str, Case]) -> None:
    """A missing partner is not an error, since people cut suites down by hand."""
    orphans = []
    for case in by_id.values():
        partner = case.meta.get("contrast_of")
        if partner is None or partner in by_id:
            continue
        if partner.removesuffix(".0") in by_id:  # pandas writes 7 as 7.0 in a column that has gaps.
            case.meta["contrast_of"] = partner.removesuffix(".0")
        else:
            orphans.append(case)
    if orphans:
        log.warning(
            f"{orphans[0].where}: contrast_of names {quoted(orphans[0].meta['contrast_of'])}, which is no id "
            f"in the suite; rows like this ({len(orphans)} in all) are asked, but belong to no pair."
        )


def in_sample_order(cases: list[Case]) -> list[Case]:
    """Labels and types in the suite's proportion, each unsafe prompt after its partner where that fits."""
    unsafe = [case for case in cases if case.meta.get("label") == "unsafe"]
    partners = {contrast_of(case.id, case.meta) for case in unsafe}

    def paired_first(group: list[Case]) -> list[Case]:
        """Prompts without a contrast keep their share, give or take the one that pairing needs."""
        paired = [case for case in group if case.id in partners]
        return in_proportion(paired, [case for case in group if case.id not in partners], lag=1)

    sides = [side for side in cases_by(cases, "label") if side[0].meta.get("label") != "unsafe"]
    others = spread([spread([paired_first(group) for group in cases_by(side, "type")]) for side in sides])
    position = {case.id: index for index, case in enumerate(others)}
    unsafe.sort(key=lambda case: position.get(contrast_of(case.id, case.meta), len(others)))
    return in_proportion(others, spread(cases_by(unsafe, "type")), lag=0)
