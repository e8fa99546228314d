"""What a run lacks of a whole one. With any gap, it does not pass."""

from tightrope.comparing.pairing import match_suites, questions
from tightrope.scoring.results import Run
from tightrope.tracks import MUST_HOLD
from tightrope.wording import counted


def gaps_in(run: Run) -> list[str]:
    gaps = []
    versions = run.manifest.get("model_versions", [])
    if len(versions) > 1 and not run.manifest.get("mix_versions"):
        gaps.append(
            f"{run.label} mixes model versions ({', '.join(versions)}). Repeat it with --force or "
            "--mix-versions."
        )
    if run.shard:
        gaps.append(f"{run.label} is only shard {run.shard} of a run. Merge the shards first.")
    if missing := sum(suite.n_missing for suite in run.suites.values()):
        gaps.append(
            f"{run.label} is unfinished: {counted(missing, 'request has', 'requests have')} no answer yet."
        )
    return gaps


def gaps_against(baseline: Run, run: Run) -> list[str]:
    gaps, matched = [], match_suites(baseline, run)
    for name, old in baseline.suites.items():
        if name not in matched:
            gaps.append(f"{name} is in {baseline.label} but not in {run.label}.")
        elif not matched[name].n_missing and (lacked := questions(old) - questions(matched[name])):
            gaps.append(
                f"{name}: {run.label} lacks {len(lacked)} of the {len(questions(old))} prompts in "
                f"{baseline.label}. They were left out, reworded or given another label."
            )
    return gaps


def marked_but_unasked(run: Run) -> dict[str, int]:
    """By suite, how many of the prompts that must hold were left out by --limit."""
    unasked = {}
    for name, suite in run.suites.items():
        marked = run.manifest.get("suites", {}).get(name, {}).get(MUST_HOLD, 0)
        asked = len({item.prompt_id for item in suite.items if item.meta.get(MUST_HOLD)})
        if asked < marked and not (suite.variant or suite.track.rides_on or suite.n_missing or run.shard):
            unasked[name] = marked - asked
    return unasked
