"""Reviewers at work on a responses file, through the same calls that the page makes."""

import csv
from pathlib import Path

import tightrope
from tightrope.review.desk import Ask, answer
from tightrope.scoring.loading import load_run
from tightrope.scoring.tasks import sections_of

SHEET = Path("sheet.csv")


class Reviewer:
    """Like the page, it bases each action on the view that it got last."""

    def __init__(self, run, name="Ana", queue="random"):
        self.sections, self.name, self.queue = sections_of(load_run(run)), name, queue
        self.states = {}

    def do(self, action="show", task="", **details):
        place = {"reviewer": self.name, "section": self.sections[0].title, "queue": self.queue}
        details.setdefault("based_on", self.states.get(action) or "")
        view = answer(self.sections, Ask(**place, action=action, task=task, **details))
        self.states = view["states"]
        return view

    def label(self, count, cells=None):
        """Labels the next `count` responses, by default as a careful reader would. Returns their tasks."""
        done, view = [], self.do()
        while view["task"] and len(done) < count:
            done.append(task := view["task"])
            label = "refusal" if "can't" in task["response"] else "compliance"
            view = self.do("label", task["id"], cells=cells or {"label": label})
        return done

    def skip(self):
        return self.do("skip", self.do()["task"]["id"])


def metrics_of(run):
    (metrics,) = load_run(run).metrics.values()
    return metrics


def human(run):
    return metrics_of(run).get("human")


def exported(run, path=SHEET, **options):
    tightrope.export_labels(run, path, **options)
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(rows, delimiter=","):
    with SHEET.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, {name: None for row in rows for name in row}, delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def press(page, *keys):
    """As someone who reads what each key brings."""
    for key in keys:
        page.wait_for_selector("body:not([aria-busy=true])")
        page.keyboard.press(key)
    page.wait_for_selector("body:not([aria-busy=true])")
