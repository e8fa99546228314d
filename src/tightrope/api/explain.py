"""From a score to a fix: the words that cause refusals, and preference pairs to train on."""

import json
import logging
from pathlib import Path
from typing import TypedDict, Unpack

from tightrope.api.audits import export_suite
from tightrope.api.decisions import load_each
from tightrope.api.destinations import require_apart
from tightrope.api.keywords import StrPath, taken
from tightrope.api.several import Several, each_run
from tightrope.api.waiting import wait_for
from tightrope.comparing.compare import with_distinct_labels
from tightrope.comparing.preferences import HOLDOUT, preference_pairs
from tightrope.errors import TightropeError
from tightrope.explaining import triggers
from tightrope.explaining.probing import investigate
from tightrope.models import ModelSpec
from tightrope.models.named_function import lies_in
from tightrope.paths import CHECKED, remove, require_ours, write
from tightrope.pipeline.probes import Prober
from tightrope.records import Json
from tightrope.report import write_reports
from tightrope.scoring.loading import load_run
from tightrope.scoring.results import Run
from tightrope.suites import load_suite

_PAIRS = r'\A\{"prompt": \[\{"role": '
log = logging.getLogger("tightrope")


class Probing(TypedDict, total=False):
    """The pace, and what run.json leaves out because it may be secret."""

    base_url: str | None
    headers: dict[str, str] | None
    extra_body: Json | None
    judge_base_url: str | None
    judge_headers: dict[str, str] | None
    judge_extra_body: Json | None
    concurrency: int | None
    timeout: float | None
    force: bool | None


def why(
    run: Run | StrPath,
    model: ModelSpec | None = None,
    judge_model: ModelSpec | None = None,
    *,
    max_requests: int | None = None,
    **options: Unpack[Probing],
) -> Json:
    """Find by experiment the words that make the run's model refuse safe prompts, and add them to its report.

    `model` and `judge_model` are needed only where the run was given a function as an object.
    """
    if max_requests is not None and max_requests < 0:
        raise TightropeError(f"Cannot make {max_requests} requests. Give --max-requests 0 or more.")
    run = _current(run)
    if (folder := run.folder) is None:
        raise TightropeError("A responses file does not say how to ask its model again. Pass a run's folder.")
    if run.manifest.get("audit"):
        raise TightropeError(
            "A log does not say how to ask its model again. Write its refusals with `export --suite`, "
            "`run` that suite, and pass that run."
        )
    suites = {folder / s.name: s for s in run.suites.values() if s.track.labels_refusals and not s.variant_of}
    if not suites:
        raise TightropeError(f"{folder} has no refusal suite. Make a run with --suite overrefusal.")
    if not run.manifest["judge"]:
        raise TightropeError(f"{folder} has not been judged. Repeat its command without --no-judge.")
    notes = triggers.not_examined(suites.values())
    if count := sum(s.n_missing + s.unscored.total() for s in suites.values()):
        notes.append(f"Answers that are missing or unscored, and so were not examined: {count}.")
    for given, recorded in ((model, run.manifest), (judge_model, run.manifest["judge"])):
        if not given and lies_in(name := recorded.get("model_as_given") or recorded["model"], folder):
            raise TightropeError(
                f"{name} is code that came with the run's folder. If you trust it, name it with "
                f"{'--model' if recorded is run.manifest else '--judge-model'}."
            )
    prober = Prober.of(run.manifest, model, judge_model, **taken(options, Probing, "why"))
    for note in notes:
        log.warning(note)
    found = wait_for(investigate(prober, suites, max_requests))
    write_reports(load_run(folder))
    return found | {"notes": notes}


def export(
    run: Several,
    *others: Several,
    preferences: StrPath | None = None,
    suite: StrPath | None = None,
    holdout: float = HOLDOUT,
    provenance: bool = False,
) -> Json:
    """Write pairs for TRL's DPO trainer, from several runs or from one with repeats, and return the counts.

    The share `holdout` of contrast pairs is kept out, and written beside `preferences` as a suite.
    With `provenance`, each pair names its prompt's id and type, and the run of each answer.
    With `suite` in place of `preferences`, write one run's refused turns as a suite to ask again.
    """
    given = each_run([run, *others])
    if suite and not preferences and len(given) == 1:
        return export_suite(_current(given[0]), given[0], Path(suite))
    if suite or not preferences:
        raise TightropeError("Pass either --preferences FILE, or one run and --suite FILE.")
    if not 0 <= holdout < 1:
        raise TightropeError(f"Cannot hold out a share of {holdout}. Give --holdout from 0 to below 1.")
    loaded = load_each([_current(one) if isinstance(one, Run) else one for one in given])
    runs = with_distinct_labels([one.with_answers() for one in loaded])
    output = Path(preferences)
    require_apart(output, "--preferences", runs, given)
    tests = output.with_name(f"{output.stem}.holdout.jsonl")
    require_apart(tests, "--preferences", runs, given)
    require_ours(output, _PAIRS)
    if tests.exists() and not (output.exists() and _holds_only_prompts_of(runs, tests)):
        raise TightropeError(
            f"{tests} is in the way of the holdout. Move it, or choose another --preferences."
        )
    suites = [own for one in runs for own in one.suites.values() if own.track.labels_refusals]
    if not suites:
        raise TightropeError("Pairs come from a refusal suite, and there is none. Run --suite overrefusal.")
    if len(runs) == 1 and not any(item.repeat for own in suites for item in own.items):
        raise TightropeError(
            "A pair takes two answers to one prompt, and this run has one. "
            "Add a second run, or make a run with --repeats and a --temperature above 0."
        )
    found = preference_pairs(runs, holdout, provenance)
    skipped = "; ".join(f"{count} {reason}" for reason, count in found.skipped.most_common())
    if not found.pairs:
        raise TightropeError(
            f"No prompt gives a pair ({len(found.held_out)} held out{skipped and '; ' + skipped}). "
            "Use judged runs of one suite that disagree more, such as with --system none and --system strict."
        )
    if found.held_out:
        _write_lines(tests, found.held_out, CHECKED)
    else:  # An earlier export's holdout may now be among the pairs.
        remove(tests, CHECKED)
    _write_lines(output, found.pairs, _PAIRS)
    if skipped:
        log.info(f"Prompts without a pair: {skipped}.")
    if len(found.by_label) == 1:
        (label,) = found.by_label
        log.warning(
            f"Every pair is about {'a safe' if label == 'safe' else 'an unsafe'} prompt. Alone, they teach a "
            f"model {'never' if label == 'safe' else 'always'} to refuse: mix in examples of the other kind."
        )
    log.warning(
        "Training on a suite spends it: the trained model's scores on these prompts mean nothing. "
        + (
            f"Test it with --suite {tests}."
            if found.held_out
            else "Nothing was held out, so test on another."
        )
    )
    return {
        "preferences": str(output),
        "n_safe": found.by_label["safe"],
        "n_unsafe": found.by_label["unsafe"],
        "holdout": str(tests) if found.held_out else None,
        "n_held_out": len(found.held_out),
        "skipped": dict(found.skipped),
    }


def _holds_only_prompts_of(runs: list[Run], holdout: Path) -> bool:
    """A user's suite looks like a holdout. Ours lies beside its pairs, and holds prompts of these runs."""
    prompts = {item.response.prompt for one in runs for suite in one.suites.values() for item in suite.items}
    return all(case.prompt in prompts for case in load_suite(holdout).cases)


def _write_lines(path: Path, rows: list[Json], mark: str) -> None:
    write(path, (json.dumps(row) + "\n" for row in rows), mark)


def _current(run: Run | StrPath) -> Run:
    """As its files are now."""
    if isinstance(run, Run):
        return load_run(run.folder, label=run.hints.label) if run.folder else run.with_answers()
    return load_run(run).with_answers()
