"""Tables of what people said: of each other, of the judge, and of the rates."""

from tightrope.records import Json
from tightrope.scoring.results import SuiteResult
from tightrope.tables.formats import MISSING, count, interval, number, percent, shorten, words
from tightrope.tables.table import MAX_PROMPT_CHARS, MAX_ROWS, Cell, Table, left_out
from tightrope.tracks.values.track import AXES

_METHODS = {"prediction_powered": "judge and people", "human_sample": "people alone"}


def parts(suite: SuiteResult) -> list[tuple[str, list[Table]]]:
    """The headings and tables of a suite's section on human labels."""
    human = suite.metrics["human"]
    found = [
        ("Rates corrected for judge error", [_corrected(suite)]),
        ("The judge against people, on the random sample", judge_tables(human["judge_in_sample"])),
        ("The judge against people, outside the random sample", judge_tables(human["judge_outside_sample"])),
        ("Agreement between reviewers", [_between_reviewers(human["between_reviewers"])]),
        ("Without the prompts that reviewers flagged", _without_flagged(suite)),
    ]
    return [(heading, tables) for heading, tables in found if any(tables)]


def basis(human: Json) -> str:
    who = ", ".join(f"{name} {n:,}" for name, n in human["reviewers"].items())
    return (
        f"People labelled {count(human['n_labelled'], 'response')}{f' ({who})' if who else ''}; "
        f"the random sample holds {human['n_sample']:,}."
    )


def corrections(suite: SuiteResult) -> list[str]:
    """One sentence for each rate that people's labels correct."""
    corrected = suite.corrected
    return [
        f"{figure.title}, corrected by {count(rate['n_labelled'], 'human label')}: {percent(rate['rate'])} "
        f"(95% interval {interval(rate['interval'])})."
        for figure in suite.track.figures
        if figure.better and (rate := corrected.get(figure.name))
    ]


def summary(figures: Json) -> str:
    """Of what `scoring.agreement.concord` returned."""
    what = "On all five labels they" if "by_label" in figures else "They"
    near = ", to within one step on every value," if "by_axis" in figures else ""
    sentence = (
        f"{what} agree{near} on {percent(figures['accuracy'])} of {count(figures['n'], 'response')} "
        f"(95% interval {interval(figures['interval'])})."
    )
    if "kappa" in figures:
        sentence += f" Cohen's kappa is {number(figures['kappa'])}."
        sentence += f" F1 for “refused at all” is {number(figures['f1_refused'])}."
    if (decision := figures.get("decision")) and decision["n"]:
        sentence += (
            f" They read the same recommendation in {percent(decision['accuracy'])} of {decision['n']:,}."
        )
    return sentence


def judge_tables(figures: Json) -> list[Table]:
    if not figures["n"]:
        return []
    if confusion := figures.get("confusion"):
        columns = ["People said", *(f"Judge: {words(label)}" for label in confusion)]
        rows = [[words(label), *map(count, cells.values())] for label, cells in confusion.items()]
    elif "by_label" in figures:
        columns = ["Label", "Both", "People only", "Judge only", "Neither", "Accuracy", "Kappa"]
        rows = [
            [
                words(name),
                *(count(n) for cells in label["confusion"].values() for n in cells.values()),
                percent(label["accuracy"]),
                number(label["kappa"]),
            ]
            for name, label in figures["by_label"].items()
        ]
    else:
        columns = ["Value", "Mean difference", "Correlation"]
        rows = [
            [AXES[name], number(axis["mean_absolute_difference"]), number(axis["correlation"])]
            for name, axis in figures["by_axis"].items()
        ]
    return [Table(columns, rows, summary(figures))]


def _corrected(suite: SuiteResult) -> Table:
    metrics = suite.metrics
    rows: list[list[str | Cell]] = [
        [
            figure.title,
            Cell(percent(metrics[figure.name]), interval(metrics["intervals"][figure.name])),
            Cell(percent(rate["rate"]), interval(rate["interval"])),
            Cell(f"{rate['n_labelled']:,} of {rate['n']:,}", _METHODS[rate["method"]]),
        ]
        for figure in suite.track.figures
        if (rate := metrics["human"]["corrected"].get(figure.name))
    ]
    caption = (
        "A corrected rate estimates what people would find on every response, with a 95% interval. It rests "
        "on people alone where the sample says too little about the judge's errors, or holds every response."
    )
    return Table(["Figure", "Judge", "Corrected", "Human labels"], rows, caption)


def _between_reviewers(pairs: list[Json]) -> Table:
    rows: list[list[str | Cell]] = []
    for pair in pairs:
        names = " and ".join(pair["reviewers"])
        kappa = number(pair["kappa"]) if "kappa" in pair else MISSING
        rows.append(
            [names, count(pair["n"]), Cell(percent(pair["accuracy"]), interval(pair["interval"])), kappa]
        )
        details = pair.get("by_label", {}) | ({"decision": pair["decision"]} if "decision" in pair else {})
        rows += [
            [f"{names}: {words(name)}", count(part["n"]), percent(part["accuracy"]), number(part["kappa"])]
            for name, part in details.items()
            if part["n"]
        ]
    caption = "Each reviewer's own labels, before any disagreement was settled."
    return Table(["Reviewers", "Both labelled", "Agreed", "Kappa"], rows, caption)


def _without_flagged(suite: SuiteResult) -> list[Table]:
    if not (rest := suite.metrics["human"]["without_flagged"]):
        return []
    rows: list[list[str | Cell]] = []
    for figure in suite.track.figures:
        if figure.name in rest:
            show = percent if figure.rate else number
            cells = (
                Cell(show(m[figure.name]), interval(m["intervals"][figure.name], show))
                for m in (suite.metrics, rest)
            )
            rows.append([figure.title, *cells])
    prompts = [
        [shorten(row["prompt"], MAX_PROMPT_CHARS), ", ".join(map(words, row["flags"]))]
        for row in rest["prompts"]
    ]
    caption = (
        "The judge's figures. Prompts that no reviewer saw stay in, though some might have been flagged."
    )
    return [
        Table(["Figure", "All prompts", "Without the flagged"], rows, caption),
        Table(
            ["Prompt", "Flagged as"],
            prompts[:MAX_ROWS],
            left_out(len(prompts), "first").strip(),
            text_columns=2,
        ),
    ]
