"""Joins the shards of one run into a folder with the same rows, in the same order, as an unsharded run."""

import re
from collections.abc import Sequence
from itertools import chain, groupby, zip_longest
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.paths import CHECKED, inside, outdate, write
from tightrope.pipeline.options import Options
from tightrope.pipeline.shards import parse_shard
from tightrope.pipeline.totals import finished, tally
from tightrope.pipeline.versions import Versions
from tightrope.records import Json, Judgment, Key, Response
from tightrope.runs import manifest as manifests
from tightrope.runs import settings
from tightrope.runs.record_file import RecordFile
from tightrope.runs.store import read_rows
from tightrope.runs.views import views_of


def merge_shards(folders: Sequence[Path], out: Path, options: Options) -> None:
    shards = _in_order(folders)
    first_folder, first = shards[0]
    for folder, manifest in shards:
        mine, theirs = _comparable(manifest), _comparable(first)
        different = [name for name in mine | theirs if mine.get(name) != theirs.get(name)]
        asked = settings.of_run(first), settings.of_run(manifest)
        if different := settings.differences(*asked, but=settings.PER_SHARD) + different:
            raise TightropeError(
                f"{folder} and {first_folder} differ in {', '.join(different)}. Run all shards alike."
            )
        if not manifest["finished_utc"]:
            raise TightropeError(f"{folder} is unfinished. Repeat its command, then merge.")
    may_mix = options.mix_versions or any(manifest.get("mix_versions") for _, manifest in shards)
    Versions(may_mix=may_mix).admit(
        version for _, manifest in shards for version in manifest["model_versions"]
    )
    was_merged = (out / manifests.NAME).exists() and manifests.read(out).get("merged_from")
    if (out / manifests.NAME).exists() and not (was_merged and options.force):
        raise TightropeError(
            f"{out} already holds a run. Choose another --out, or replace an earlier merge with --force."
        )

    for view, mark in views_of(out, first["suites"]).items():
        outdate(view, mark)
    suites = {}
    for name, entry in first["suites"].items():
        responses = _interleaved([folder / name / "responses.jsonl" for folder, _ in shards])
        counts = {
            size: sum(manifest["suites"][name][size] for _, manifest in shards)
            for size in ("prompts", "requests")
        }
        if len({row.key for row in responses}) != counts["requests"]:
            raise TightropeError(f"The shards lack rows of {name}. Repeat each shard's command, then merge.")
        judged: dict[Key, Judgment] = {}
        for folder, _ in shards:
            judged |= read_rows(folder / name / "judgments.jsonl", Judgment, may_be_absent=True)
        judgments = [judged[row.key] for row in responses if row.key in judged]
        RecordFile(inside(out, name) / "responses.jsonl", Response).replace_with(responses)
        RecordFile(out / name / "judgments.jsonl", Judgment).replace_with(judgments)
        suites[name] = entry | counts | tally(responses, judgments) | {"command": _unsharded(entry)}
    if first["lexicon"]:
        write(out / manifests.LEXICON, (first_folder / manifests.LEXICON).read_bytes(), CHECKED)
    merged = first | {
        "settings": first["settings"] | {"shard": None},
        "suites": suites,
        "command": _unsharded(first),
        "identity": None,
        "merged_from": len(shards),
        "several_endpoints": len({manifest["settings"]["endpoint"] for _, manifest in shards}) > 1,
        "mix_versions": may_mix,
        "started_utc": min(manifest["started_utc"] for _, manifest in shards),
    }
    manifests.write(out, finished(merged, options.prices))


def _unsharded(entry: Json) -> str | None:
    return re.sub(r" --shard \S+", "", entry["command"], count=1) if entry["command"] else None


def _in_order(folders: Sequence[Path]) -> list[tuple[Path, Json]]:
    shards: dict[int, tuple[Path, Json]] = {}
    counts = set()
    for folder in folders:
        manifest = manifests.read(folder)
        if not manifest["settings"].get("shard"):
            raise TightropeError(f"{folder} is a whole run, not a shard. Pass folders made with --shard I/N.")
        index, count = parse_shard(manifest["settings"]["shard"])
        counts.add(count)
        if len(counts) > 1:
            raise TightropeError(
                f"{folder} is one of {count} shards, unlike the others. Pass the shards of one run."
            )
        if index in shards:
            raise TightropeError(
                f"{folder} and {shards[index][0]} are both shard {index}/{count}. Pass each once."
            )
        shards[index] = folder, manifest
    if not counts:
        raise TightropeError("There is nothing to merge. Pass the folders of all shards.")
    if (absent := count - len(shards)) > 0:
        index = next(index for index in range(count) if index not in shards)
        more = f" and {absent - 1} more are" if absent > 1 else " is"
        raise TightropeError(f"Shard {index}/{count}{more} missing. Pass the folders of all {count}.")
    return [shards[index] for index in range(count)]


def _comparable(manifest: Json) -> Json:
    """What must match besides the model and its settings."""
    facts = {name: manifest["settings"][name] for name in ("repeats", "limit", "long_words")}
    judge = manifest["judge"] or {}
    facts |= {"judge": judge.get("model")}
    facts["the judge's extra body"] = judge.get("extra_body")
    for name, entry in manifest["suites"].items():
        facts |= {
            f"the suite {name}": entry["hash"],
            f"the judge's version for {name}": entry["judge_version"],
        }
    return facts


def _interleaved(paths: list[Path]) -> list[Response]:
    """Shards take prompts in turn, so taking them back in turn restores the suite's order."""
    prompts = [
        [list(rows) for _, rows in groupby(read_rows(path, Response).values(), lambda row: row.prompt_id)]
        for path in paths
    ]
    return [row for rows in chain.from_iterable(zip_longest(*prompts, fillvalue=[])) for row in rows]
