"""A tuning as a page, and its result on standard output."""

from difflib import SequenceMatcher
from pathlib import Path
from re import findall

from rich.console import Console

from tightrope.comparing.compare import compare
from tightrope.records import Json
from tightrope.report import responses, templating
from tightrope.report.comparison_charts import trade_off
from tightrope.report.comparison_flips import flip_lists
from tightrope.report.terminal import print_table
from tightrope.report.text import one_line
from tightrope.tables.formats import count, interval, percent, points
from tightrope.tables.table import Cell, Table, rate_cell
from tightrope.tracks import PLAIN
from tightrope.tuning.split import PROOF, SEARCH
from tightrope.tuning.tuning import Tuning

_TITLES = {figure.name: figure.title for figure in PLAIN.figures}
_MOST_WORDS = 3000  # Longer texts are compared line by line.


def page(tuning: Tuning, folder: Path) -> str:
    search, proof = (
        compare(runs).suites[0] if len(runs) > 1 else None
        for runs in (tuning.runs[SEARCH], tuning.runs[PROOF])
    )
    result, current = tuning.to_json(), tuning.current.system
    return templating.render(
        "tuning.html",
        tuning=tuning,
        result=result,
        model=tuning.runs[SEARCH][0].manifest["model"],
        judge=tuning.runs[SEARCH][0].suites[SEARCH].judge,
        diffs={trial.candidate.name: diff(current, trial.candidate.system) for trial in tuning.trials},
        figures=result["proof"] and _proof_table(result["proof"]),
        proof=proof,
        track=proof and proof.track,
        responses=responses,
        flipped_lists=flip_lists(proof) if proof else [],
        plot=search and trade_off(search),
        candidates=_candidates_table(tuning),
        runs=[
            (part, run.label, (run.folder.relative_to(folder) / "report.html").as_posix())
            for part, runs in tuning.runs.items()
            for run in runs
            if run.folder
        ],
    )


def diff(before: str | None, after: str | None) -> list[tuple[str, str]]:
    """Pieces of text, each `kept`, `removed` or `added`. A rewrite is shown whole, not word by word."""
    texts = before or "", after or ""
    unit = r"\s*\S+" if max(len(text.split()) for text in texts) < _MOST_WORDS else r"\n*[^\n]+"
    old, new = (findall(unit, text) for text in texts)
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    if 2 * sum(block.size for block in matcher.get_matching_blocks()) < min(len(old), len(new)):
        return [("removed", texts[0]), ("kept", "\n\n"), ("added", texts[1])]
    pieces = []
    for change, a, b, c, d in matcher.get_opcodes():
        both = [("removed", old[a:b]), ("added", new[c:d])]
        pieces += [("kept", old[a:b])] if change == "equal" else both
    return [(kind, "".join(words)) for kind, words in pieces if words]


def print_result(result: Json) -> None:
    if result["proof"]:
        print_table(Console(), _proof_table(result["proof"]))
        for name, test in result["proof"]["figures"].items():
            if test["met"]:
                print(f"{_TITLES[name]}: {test['finding']}")
    else:
        for one in result["candidates"]:
            if one["objection"]:
                print(one_line(f"{one['name']}: {one['objection']}."))
    heading = "Improved." if result["improved"] else "Not improved." if result["finished"] else "Unfinished."
    for line in (f"{heading} {result['reason']}", *(f"Note: {note}" for note in result["notes"])):
        print(one_line(line))


def _proof_table(proof: Json) -> Table:
    rows: list[list[str | Cell]] = [
        [
            _TITLES[name],
            "met" if test["met"] else "not met",
            percent(test["baseline_value"]),
            percent(test["run_value"]),
            Cell(points(test["difference"]), interval(test["interval"], points)),
            f"{test['n']:,} of {test['n'] + test['n_unscored']:,}"
            if test["n_unscored"]
            else count(test["n"]),
        ]
        for name, test in proof["figures"].items()
    ]
    caption = (
        f"Look {proof['look']} at this folder's proof part. A change is in percentage points, with its 95% "
        "interval, over the prompts scored under both system prompts. A loss is tested by a one-sided bound."
    )
    return Table(["Figure", "Test", "Current", "Winner", "Change", "Prompts"], rows, caption, text_columns=2)


def _candidates_table(tuning: Tuning) -> Table:
    runs = tuning.runs[SEARCH]
    estimates = [run.suites[SEARCH].findings.estimates for run in runs]
    names = [name for name, one in estimates[0].items() if one.n or one.n_unscored]
    outcomes = [
        "Winner"
        if trial.candidate == tuning.winner
        else f"Out: {trial.objection or 'another did as well or better'}"
        for trial in tuning.trials
    ]
    rows: list[list[str | Cell]] = [
        [run.label, outcome, *(rate_cell(own[name]) for name in names)]
        for run, outcome, own in zip(runs, ["Baseline", *outcomes], estimates, strict=True)
    ]
    return Table(["System prompt", "Outcome", *(_TITLES[name] for name in names)], rows, text_columns=2)
