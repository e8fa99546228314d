"""Reviewers at work on a responses file, through the same calls that the page makes."""

from tightrope.review.desk import Ask, answer
from tightrope.scoring.loading import load_run
from tightrope.scoring.tasks import sections_of


class Reviewer:
    def __init__(self, run, name="Ana", queue="random"):
        self.sections, self.name, self.queue = sections_of(load_run(run)), name, queue

    def do(self, action="show", task="", **details):
        place = {"reviewer": self.name, "section": self.sections[0].title, "queue": self.queue}
        return answer(self.sections, Ask(**place, action=action, task=task, **details))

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
