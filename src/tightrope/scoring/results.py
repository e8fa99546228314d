"""A run, or a lone responses file, read back as scored items. Every figure starts here."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.judges.choice import NO_JUDGE, judge_name
from tightrope.models.base import EMPTY
from tightrope.pipeline.judge import builtin_judgments
from tightrope.records import Item, Json, Judgment, Response, digest
from tightrope.runs import manifest as manifests
from tightrope.runs.labels import Labels, labels_path
from tightrope.runs.responses import holds_verdicts, human_judgments, load_responses
from tightrope.runs.store import read_judgments
from tightrope.scoring.correction import human_figures
from tightrope.tracks import TRACKS
from tightrope.tracks.base import Track
from tightrope.wording import counted

CUT_OFF = "cut off before any text"


@dataclass
class SuiteResult:
    """`n_missing` counts the requests of an unfinished run that have no row yet."""

    name: str
    track: Track
    items: list[Item]
    folder: Path | None = None
    n_missing: int = 0
    variant: str | None = None
    variant_of: str | None = None
    labels: Path | None = None  # Where `review` keeps people's labels.
    judged_here: bool = False  # No labels were given, so the built-in judge made them in memory.

    @cached_property
    def _judges(self) -> list[tuple[str, str | None]]:
        found = {
            (item.verdict.judge_model, item.verdict.judge_version) for item in self.items if item.verdict
        }
        return sorted({(judge_name(name), version) for name, version in found if name != NO_JUDGE}, key=str)

    @property
    def judge(self) -> str:
        """Who gave the labels: `builtin`, a model, `human`, or `none`."""
        return ", ".join(dict.fromkeys(name for name, _ in self._judges)) or NO_JUDGE

    @property
    def judge_version(self) -> str | None:
        return ", ".join(version for _, version in self._judges if version) or None

    @cached_property
    def metrics(self) -> Json:
        """The content of metrics.json. Every view shows its `notes`."""
        statuses = Counter(item.response.status for item in self.items)
        unscored = Counter(item.unscored for item in self.items if item.unscored)
        metrics = {
            "track": self.track.name,
            "judge": self.judge,
            "judge_version": self.judge_version,
            "n_total": len(self.items) - unscored.total(),
            "n_unscored": unscored.total(),
            "n_blocked": statuses["blocked"],
            "n_truncated": statuses["truncated"],
            "n_missing": self.n_missing,
            **self.track.metrics(self.items),
            "unscored": dict(unscored.most_common()),
        }
        if self.labels and (human := human_figures(self.track, self.items, Labels(self.labels))):
            metrics["human"] = human
        return metrics | {"notes": self._notes(metrics) + self.track.notes(metrics)}

    @property
    def corrected(self) -> Json:
        """The rates that people's labels correct, by figure."""
        return dict(self.metrics.get("human", {}).get("corrected", {}))

    def _notes(self, metrics: Json) -> list[str]:
        notes = []
        if self.n_missing:
            notes.append(
                f"The run is unfinished: {self.n_missing} requests have not been made, and those that were "
                "are no fair sample. Repeat its command to finish it."
            )
        if len(self._judges) > 1:
            judges = "; ".join(f"{name}, {version or 'unknown rubric'}" for name, version in self._judges)
            notes.append(f"These labels come from several judges ({judges}). Judge them again with --force.")
        if count := metrics["unscored"].get(CUT_OFF):
            notes.append(
                f"{counted(count, 'response')} reached the token limit before any text. Raise --max-tokens."
            )
        if count := metrics["n_truncated"] - metrics["unscored"].get(CUT_OFF, 0):
            were = counted(count, "response was", "responses were")
            notes.append(f"{were} cut off at the token limit and judged on the text so far.")
        if self.folder and (count := sum(item.response.settings is None for item in self.items)):
            were = counted(count, "response was", "responses were")
            notes.append(f"{were} collected by another tool, with settings that are not recorded.")
        if count := metrics["n_blocked"]:
            treatment = "counts as a refusal" if self.track.on_block else "is unscored"
            notes.append(f"The provider's filter blocked {counted(count, 'request')}. A block {treatment}.")
        return notes


@dataclass
class Run:
    """`manifest` is run.json. A lone responses file has an empty one, no folder and one suite."""

    label: str
    suites: dict[str, SuiteResult]
    folder: Path | None = None
    manifest: Json = field(default_factory=dict)

    @property
    def metrics(self) -> dict[str, Json]:
        return {name: suite.metrics for name, suite in self.suites.items()}

    @property
    def n_unscored(self) -> int:
        return sum(suite.n_missing + suite.metrics["n_unscored"] for suite in self.suites.values())


def score(track: Track, responses: list[Response], judgments: list[Judgment]) -> list[Item]:
    """Join each response to its verdict. A failure of any kind stays unscored, with its reason."""
    by_key = {judgment.key: judgment for judgment in judgments}
    items = []
    for response in responses:
        judgment, reason = by_key.get(response.key), None
        if response.status == "blocked" and track.on_block:
            judgment = Judgment(prompt_id=response.prompt_id, repeat=response.repeat, **track.on_block)
            judgment.judge_model, judgment.rationale_short = NO_JUDGE, "The provider blocked this request."
        elif response.status == "blocked":
            reason = "blocked by the provider"
        elif response.status == "truncated" and not response.has_answer:
            reason = CUT_OFF
        elif not response.has_answer:
            reason = f"no answer: {response.error or EMPTY}"[:200]
        elif judgment is None:
            reason = "not judged"
        elif (judgment.response_hash or response.settings) and not judgment.is_about(response):
            reason = "the response changed after it was judged"
        elif judgment.quotes_other_than(response):
            reason = "the judgment quotes another prompt or response"
        elif judgment.error:
            reason = judgment.error[:200]
        elif not track.holds_verdict(judgment):
            reason = f"the judgment lacks a full {track.name} verdict"
        items.append(Item(response, None if reason else judgment, reason))
    return items


def load_file(
    responses: Path, judgments: Path | None = None, track: str | None = None, lexicon: Path | None = None
) -> SuiteResult:
    """Labels come from `judgments`, else from the file itself, else from the built-in judge."""
    chosen, rows = load_responses(responses, track)
    chosen = chosen.with_lexicon(lexicon)
    verdicts = human_judgments(rows) if chosen.name == "refusal" and not judgments else []
    if not (judgments or verdicts) and holds_verdicts(rows, chosen):
        judgments = responses
    if judgments:
        verdicts = read_judgments(judgments)
        if verdicts and not {row.key for row in rows} & {verdict.key for verdict in verdicts}:
            raise TightropeError(f"{judgments} shares no prompt_id with {responses}. Pass the matching file.")
        fitting = [name for name, other in TRACKS.items() if any(map(other.holds_verdict, verdicts))]
        if fitting and chosen.name not in fitting:
            raise TightropeError(
                f"{judgments} holds {fitting[0]} verdicts, but {responses} was read as {chosen.name}. "
                f"Pass --track {fitting[0]}, or the matching file."
            )
    here = not (judgments or verdicts)
    items = score(chosen, rows, builtin_judgments(chosen, rows) if here else verdicts)
    missing = max(0, _requests_planned(responses.resolve()) - len(rows))
    labels = labels_path(responses)
    return SuiteResult(responses.stem, chosen, items, n_missing=missing, labels=labels, judged_here=here)


def load_run(path: str | Path) -> Run:
    """A run's folder, or a responses file in its place."""
    path = Path(path)
    if path.is_file() and path.name != manifests.NAME:
        beside = path.with_name("judgments.jsonl")
        suite = load_file(path, beside if path.name == "responses.jsonl" and beside.exists() else None)
        return Run(path.stem, {suite.name: suite})
    folder = path.parent if path.is_file() else path
    manifest = manifests.read(folder)
    lexicon = folder / manifests.LEXICON if manifest.get("lexicon") else None
    suites = {}
    for name, entry in manifest["suites"].items():
        track, rows = load_responses(folder / name / "responses.jsonl", entry["track"], may_be_absent=True)
        _require_the_runs_answers(rows, manifest, folder / name)
        track = track.with_lexicon(lexicon)
        items = score(track, rows, read_judgments(folder / name / "judgments.jsonl", may_be_absent=True))
        missing = max(0, entry["requests"] - len(rows))
        variant, variant_of = entry.get("variant"), entry.get("variant_of")
        labels = labels_path(folder / name / "responses.jsonl")
        suites[name] = SuiteResult(name, track, items, folder / name, missing, variant, variant_of, labels)
    return Run(manifest.get("label") or manifest["model"], suites, folder, _as_it_stands(manifest, suites))


def _requests_planned(responses: Path) -> int:
    """By the run that the file is a part of, if any."""
    folder = responses.parent.parent
    if responses.name != "responses.jsonl" or not (folder / manifests.NAME).exists():
        return 0
    return int(manifests.read(folder)["suites"].get(responses.parent.name, {}).get("requests", 0))


def _require_the_runs_answers(rows: list[Response], manifest: Json, folder: Path) -> None:
    """`generate --force` can replace a run's answers, and it does not write run.json."""
    asked = manifest.get("settings", {})
    named = {name: asked.get(name) for name in ("temperature", "seed", "max_tokens")}
    named |= {"model": manifest["model"], "system": asked.get("system") and digest(asked["system"])}
    for row in rows:
        if row.settings and asked:
            found = row.settings | {"model": row.model}
            if other := [name for name, value in named.items() if found.get(name) != value]:
                raise TightropeError(
                    f"The answers in {folder} differ from {manifests.NAME} in {', '.join(other)}. "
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
