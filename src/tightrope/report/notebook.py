"""A run's summary as a piece of HTML for a notebook's output."""

from tightrope.comparing.variants import variant_differences
from tightrope.report import agreement_tables, breakdown, headlines, variants
from tightrope.report.templating import render
from tightrope.report.text import printable
from tightrope.scoring.results import Run


def summary(run: Run) -> str:
    differences = variant_differences(run)
    page = render(
        "notebook.html",
        run=run,
        headlines=headlines,
        people=agreement_tables,
        breakdown=breakdown,
        variants=variants.overview(differences) if differences else "",
        notices=[*run.manifest.get("notices", []), *variants.notes(run, differences, brief=True)],
    )
    return printable(page)
