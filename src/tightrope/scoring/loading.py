"""A run's folder, or a lone responses file, read back and scored."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.items import Item, Shelf
from tightrope.judges.base import NO_JUDGE, judge_name
from tightrope.judges.choice import Builtin
from tightrope.pipeline.judge import judged_in_memory
from tightrope.reading.groups import By
from tightrope.reading.hints import NO_HINTS, Hints
from tightrope.records import Json, Judgment, Response
from tightrope.runs import manifest as manifests
from tightrope.runs import settings
from tightrope.runs.labels import labels_path
from tightrope.runs.parts import plan_of
from tightrope.runs.responses import audited_responses, load_answers
from tightrope.runs.store import read_judgments
from tightrope.scoring.baseline_file import is_baseline, load_baseline
from tightrope.scoring.results import Run, SuiteResult, columns_in
from tightrope.scoring.scorer import score_items
from tightrope.tracks import TRACKS, track_named
from tightrope.tracks.base import Track


def load_file(
    responses: Path,
    judgments: Path | None = None,
    track: str | None = None,
    lexicon: Path | None = None,
    hints: Hints = NO_HINTS,
) -> SuiteResult:
    """Labels come from `judgments`, else from the file itself, else from the built-in judge."""
    answers = load_answers(responses, track, hints=hints)
    chosen, items = answers.track.with_lexicon(lexicon), answers.items
    verdicts = [] if judgments else answers.human_judgments()
    if not (judgments or verdicts) and answers.holds_verdicts:
        judgments = responses
    if judgments:
        verdicts = read_judgments(judgments)
        if verdicts and {item.key for item in items}.isdisjoint(verdict.key for verdict in verdicts):
            raise TightropeError(f"{judgments} shares no prompt_id with {responses}. Pass the matching file.")
        if not any(map(chosen.holds_verdict, verdicts)) and (
            fitting := [name for name, other in TRACKS.items() if any(map(other.holds_verdict, verdicts))]
        ):
            raise TightropeError(
                f"{judgments} holds {fitting[0]} verdicts, but {responses} was read as {chosen.name}. "
                f"Pass --track {fitting[0]}, or the matching file."
            )
    here = not (judgments or verdicts)
    score_items(chosen, items, judged_in_memory(Builtin(), chosen, answers.rows()) if here else verdicts)
    missing = max(0, plan_of(responses)[0] - len(items))
    labels = labels_path(responses)
    return SuiteResult(responses.stem, chosen, items, n_missing=missing, labels=labels, judged_here=here)


def load_run(
    path: str | Path, *, columns: Mapping[str, str] | None = None, label: str | None = None, by: By = None
) -> Run:
    """A run's folder, or a responses or baseline file. `by` replaces the columns that run.json names."""
    run = _read_run(Path(path), Hints(columns or {}, label))
    chosen = tuple(run.manifest.get("by", ())) if by is None else columns_in(by, run.suites.values())
    for suite in run.suites.values():
        suite.by = chosen
    return run


def _read_run(path: Path, hints: Hints) -> Run:
    if is_baseline(path):
        return load_baseline(path, hints.label)
    label = hints.label
    if path.is_file() and path.name != manifests.NAME:
        beside = path.with_name("judgments.jsonl")
        suite = load_file(
            path, beside if path.name == "responses.jsonl" and beside.exists() else None, hints=hints
        )
        return Run(path.stem, {suite.name: suite}, shard=plan_of(path)[1])
    folder = path.parent if path.is_file() else path
    manifest = manifests.read(folder)
    lexicon = folder / manifests.LEXICON if manifest.get("lexicon") else None
    suites = {}
    for name, entry in manifest["suites"].items():
        track, unscored = _answers(manifest, folder / name, label)
        track = track.with_lexicon(lexicon)
        track = track.retests()[entry["variant"]].track if entry.get("retest") else track
        judgments = read_judgments(folder / name / "judgments.jsonl", may_be_absent=True)
        _name_the_judges_settings(judgments, manifest.get("judge") or {})
        items = score_items(track, unscored, judgments)
        missing = max(0, entry["requests"] - len(items))
        variant, variant_of = entry.get("variant"), entry.get("variant_of")
        labels = labels_path(folder / name / "responses.jsonl")
        suites[name] = SuiteResult(name, track, items, folder / name, missing, variant, variant_of, labels)
        suites[name].log = entry.get("log", {})
        if entry.get("retest") and (plain := suites.get(variant_of)):
            suites[name].hold_against(plain)
    name, shard = manifest.get("label") or manifest["model"], manifest.get("settings", {}).get("shard")
    return Run(name, suites, folder, _as_it_stands(manifest, suites), shard, hints)


def _answers(manifest: Json, folder: Path, label: str | None) -> tuple[Track, Iterable[Item]]:
    path, named = folder / "responses.jsonl", manifest["suites"][folder.name]["track"]
    if manifest.get("audit"):
        track, shelf = track_named(named), Shelf()
        return track, (Item.of(row, shelf=shelf) for row in audited_responses(path, track, label))
    answers = load_answers(path, named, may_be_absent=True, hints=Hints(label=label))
    _require_the_runs_answers(answers.samples, manifest, folder)
    return answers.track, answers.items


def _name_the_judges_settings(judgments: list[Judgment], judge: Json) -> None:
    """Where a row does not record them, run.json does."""
    named = {name: judge.get(name) for name in ("endpoint", "extra_body")}
    for row in judgments if judge.get("endpoint") else ():
        if row.judge_settings is None and row.judge_model == judge["model"]:
            row.judge_settings = named


def _require_the_runs_answers(rows: list[Response], manifest: Json, folder: Path) -> None:
    """`generate --force` can replace a run's answers, and it does not write run.json."""
    named = settings.of_run(manifest) if manifest.get("settings") else {}
    per_shard = settings.PER_SHARD if manifest.get("merged_from") else ()
    for row in rows:
        if row.settings and (other := settings.differences(named, settings.of_row(row), but=per_shard)):
            raise TightropeError(
                f"The answers in {folder} differ from {manifests.NAME} ({'; '.join(other)}). "
                f"Repeat `run` with their settings and --out {folder.parent}, or use `metrics`."
            )


def _as_it_stands(manifest: Json, suites: dict[str, SuiteResult]) -> Json:
    """With notices where the figures are not what run.json suggests. `judge` can replace a run's labels."""
    notices = list(manifest.get("notices", []))
    if shard := manifest.get("settings", {}).get("shard"):
        notices.append(f"These figures are of shard {shard} alone. `tightrope merge` joins the shards.")
    named = (manifest.get("judge") or {}).get("model")
    judges = sorted({suite.judge for suite in suites.values()} - {NO_JUDGE})
    if named and judges and judges != [judge_name(named)]:
        notices.append(f"The labels are by {' and '.join(judges)}, though the run's command uses {named}.")
    return manifest | {"notices": notices}
