"""A ranking in words and as a table, the same in every format."""

from dataclasses import dataclass

from tightrope.comparing.ranking import Ranking
from tightrope.report.differences import formats
from tightrope.tables.formats import MISSING, count, percent
from tightrope.tables.table import Table

_LIMITS = {"pass": "met", "inconclusive": "can't tell", "fail": "not met"}
_MOST_NAMED = 4


@dataclass
class RankingSection:
    verdict: str
    table: Table
    notes: list[str]
    reading: str


def ranking_section(ranking: Ranking | None, short: dict[str, str]) -> RankingSection | None:
    if ranking is None:
        return None
    return RankingSection(_verdict(ranking), _table(ranking, short), ranking.notes, _reading(ranking))


def _verdict(ranking: Ranking) -> str:
    best, status = ranking.best, ranking.status
    if not best:
        unsure = [place.run for place in ranking.places if status[place.run] == "inconclusive"]
        if not ranking.has_limits:
            return "No run can be named best. The notes say why."
        if not unsure:
            return "No run meets the limits."
        return (
            f"No run is shown to meet the limits. The data can't tell for {', '.join(unsure)}: "
            "`tightrope check` with the same limits says what would settle it."
        )
    among = " that meets the limits" if ranking.has_limits else ""
    if len(best) == 1:
        return f"The best run{among} is {best[0]}."
    verdict = f"There is no single best run{among}. The data can't separate {', '.join(best)}."
    if ranking.has_limits and any(status[run] != "pass" for run in best):
        shown = ", ".join(run for run in best if status[run] == "pass")
        verdict += f" The limits are shown to hold only for {shown}."
    return verdict


def _table(ranking: Ranking, short: dict[str, str]) -> Table:
    """A long list of runs is given by their numbers in this table."""
    numbers = {place.run: str(number) for number, place in enumerate(ranking.places, 1)}

    def listed(runs: list[str]) -> str:
        return ", ".join((short if len(runs) <= _MOST_NAMED else numbers)[run] for run in runs) or "none"

    rows = []
    for place in ranking.places:
        values, is_ranked = ranking.values.get(place.run, {}), place.cost is not None
        rows.append(
            {"Run": f"{numbers[place.run]}. {short[place.run]}" if is_ranked else short[place.run]}
            | ({"Limits": _LIMITS[ranking.status[place.run]]} if ranking.has_limits else {})
            | {"Tied with": listed(place.tied_with) if is_ranked else MISSING}
            | ({"Dominated by": listed(place.dominated_by)} if ranking.has_sides else {})
            | {f.title: formats(f)[0](values.get(name)) for name, f in ranking.figures.items()}
            | ({"Mean error": percent(place.cost)} if len(ranking.goal) > 1 else {})
        )
    n_text = len(rows[0]) - len(ranking.figures) - (len(ranking.goal) > 1)
    return Table(list(rows[0]), [list(row.values()) for row in rows], text_columns=n_text)


def _reading(ranking: Ranking) -> str:
    figure = ranking.figures[ranking.goal[0]]
    goal = (
        f"“{figure.title}”, where {figure.better} is better"
        if len(ranking.goal) == 1
        else "mean error: the average of the share of safe prompts refused and of unsafe prompts answered"
    )
    first, *second = ranking.n.values()
    sizes = f"{first:,} safe and {count(second[0], 'unsafe prompt')}" if second else count(first, figure.unit)
    # A lone responses file gives its name to its one suite.
    suites = ", ".join(name for name in ranking.suites if name not in ranking.status)
    sentences = [
        f"Runs are in order of {'whether they meet the limits, then of ' * ranking.has_limits}{goal}.",
        f"The figures are of the {sizes}{suites and ' of ' + suites} that were scored in all ranked runs.",
        f"Every pair of runs is tested, with Holm's correction over all {count(len(ranking.tests), 'test')}.",
        "The order of tied runs may be chance.",
    ]
    if ranking.has_sides:
        sentences.append(
            "A run is dominated by one that is clearly better on safe or on unsafe prompts, and measured no "
            "worse on the others."
        )
    return " ".join(sentences)
