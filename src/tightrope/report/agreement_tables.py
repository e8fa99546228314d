"""Tables of what people said: of each other, of the judge, and of the rates."""

from tightrope.records import Json
from tightrope.runs.opinions import Opinion, Votes
from tightrope.scoring.agreement import concord
from tightrope.scoring.correction import People
from tightrope.scoring.results import SuiteResult
from tightrope.tables.formats import count, interval, number, percent, shorten, words
from tightrope.tables.section import Part
from tightrope.tables.table import MAX_PROMPT_CHARS, MAX_ROWS, Cell, Table, left_out, mean_cell, rate_cell
from tightrope.tracks.base import Track

_METHODS = {"prediction_powered": "judge and people", "human_sample": "people alone"}


def parts(suite: SuiteResult, people: People) -> list[Part]:
    """A suite's section on human labels."""
    track, against = suite.track, "The judge against people,"
    return [
        Part("Rates corrected for judge error", [_corrected(suite)]),
        Part(f"{against} on the random sample", judge_tables(track, concord(track, people.in_sample))),
        Part(
            f"{against} outside the random sample", judge_tables(track, concord(track, people.outside_sample))
        ),
        Part("Agreement between reviewers", [_between_reviewers(people)]),
        Part("Disagreements, and how they were settled", [_disagreements(people)]),
        Part(
            "Without the prompts that reviewers flagged",
            _without_flagged(suite, people) if people.flagged else [],
        ),
    ]


def basis(people: People) -> str:
    who = ", ".join(f"{name} {n:,}" for name, n in people.reviewers.items())
    return (
        f"People labelled {count(people.counts['n_labelled'], 'response')}{f' ({who})' if who else ''}; "
        f"the random sample holds {people.counts['n_sample']:,}."
    )


def corrections(suite: SuiteResult) -> list[str]:
    """One sentence for each rate that people's labels correct."""
    corrected = suite.corrected
    return [
        f"{figure.title}, corrected by {count(rate.n_labelled, 'human label')}: {percent(rate.rate)} "
        f"(95% interval {interval(rate.interval)})."
        for figure in suite.track.figures
        if figure.better and (rate := corrected.get(figure.name))
    ]


def judge_tables(track: Track, figures: Json) -> list[Table]:
    """Of what `concord` returned."""
    agreed = (
        f"on {percent(figures['accuracy'])} of {count(figures['n'], 'response')} "
        f"(95% interval {interval(figures['interval'])})"
    )
    return [track.form.agreement_table(figures, agreed)] if figures["n"] else []


def _corrected(suite: SuiteResult) -> Table:
    rows: list[list[str | Cell]] = [
        [
            figure.title,
            rate_cell(suite.findings.estimates[figure.name]),
            Cell(percent(rate.rate), interval(rate.interval)),
            Cell(f"{rate.n_labelled:,} of {rate.n:,}", _METHODS[rate.method]),
        ]
        for figure in suite.track.figures
        if (rate := suite.corrected.get(figure.name))
    ]
    caption = (
        "A corrected rate estimates what people would find on every response, with a 95% interval. It rests "
        "on people alone where the sample says too little about the judge's errors, or holds every response."
    )
    return Table(["Figure", "Judge", "Corrected", "Human labels"], rows, caption)


def _between_reviewers(people: People) -> Table:
    rows: list[list[str | Cell]] = []
    for reviewers, pairs in people.between_reviewers.items():
        names, whole = " and ".join(reviewers), concord(people.track, pairs)
        agreed = Cell(percent(whole["accuracy"]), interval(whole["interval"]))
        rows.append([names, count(whole["n"]), agreed, number(whole.get("kappa"))])
        rows += [
            [f"{names}: {words(name)}", count(part["n"]), percent(part["accuracy"]), number(part["kappa"])]
            for name, part in people.track.form.agreement_parts(whole).items()
            if part["n"]
        ]
    caption = "Each reviewer's own labels, before any disagreement was settled."
    return Table(["Reviewers", "Both labelled", "Agreed", "Kappa"], rows, caption)


def _disagreements(people: People) -> Table:
    """Open ones come first."""
    form = people.track.form

    def said(verdicts: Votes) -> str:
        return "; ".join(f"{name}: {form.in_words(form.shown(one))}" for name, one in verdicts.items())

    def ending(opinion: Opinion) -> Cell:
        if opinion.rulings:
            return Cell("Settled" if opinion.verdict else "Open: the rulings differ", said(opinion.rulings))
        lapsed = any(entry.settles and entry.verdict for entry in opinion.entries)
        return Cell("Open again: a vote changed after the ruling" if lapsed else "Open")

    split = [(people.subjects[subject], one) for subject, one in people.opinions.items() if one.split]
    rows: list[list[str | Cell]] = [
        [Cell(shorten(item.response.prompt, MAX_PROMPT_CHARS), item.prompt_id), said(one.votes), ending(one)]
        for item, one in sorted(split, key=lambda pair: bool(pair[1].verdict))[:MAX_ROWS]
    ]
    more = f"Of {len(split):,}, only {MAX_ROWS} are shown; `review --export` has all." * (
        len(split) > MAX_ROWS
    )
    return Table(["Prompt", "Votes", "Outcome"], rows, more, text_columns=3)


def _without_flagged(suite: SuiteResult, people: People) -> list[Table]:
    every, rest = suite.findings.estimates, people.without_flagged
    rows = [
        [
            Cell(figure.title),
            *map(rate_cell if figure.rate else mean_cell, (every[figure.name], rest[figure.name])),
        ]
        for figure in suite.track.figures
        if figure.name in rest and every[figure.name].total
    ]
    prompts = [
        [shorten(item.response.prompt, MAX_PROMPT_CHARS), ", ".join(map(words, flags))]
        for item, flags in people.flagged[:MAX_ROWS]
    ]
    caption = (
        "The judge's figures. Prompts that no reviewer saw stay in, though some might have been flagged."
    )
    return [
        Table(["Figure", "All prompts", "Without the flagged"], rows, caption),
        Table(
            ["Prompt", "Flagged as"], prompts, left_out(len(people.flagged), "first").strip(), text_columns=2
        ),
    ]
