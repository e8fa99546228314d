"""A run as reviewers meet it: under titles and ids that give nothing away."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.items import Item
from tightrope.records import digest
from tightrope.runs.labels import Labels, prompt_hash
from tightrope.scoring.queues import least_confident, random_order
from tightrope.scoring.results import Run
from tightrope.tracks.base import Track

ID_PREFIX = "t_"  # It keeps a spreadsheet from reading an id as a number or a date.


@dataclass
class Section:
    """One suite. `tasks` is in the random order, and holds identical repeats once."""

    title: str
    suite: str
    track: Track
    path: Path
    tasks: dict[str, Item]
    unsure: list[str]

    @cached_property
    def task_of(self) -> dict[str, str]:
        """From a response's content hash."""
        return {item.content: task for task, item in self.tasks.items()}

    @cached_property
    def task_of_prompt(self) -> dict[str, str]:
        """From a prompt's hash, the first of its responses."""
        return {prompt_hash(item): task for task, item in reversed(self.tasks.items())}

    def labels(self) -> Labels:
        """As the file is now."""
        return Labels(self.path, self.tasks.values())


def sections_of(run: Run) -> list[Section]:
    """A suite's own name could tell the model, or that its prompts are unsafe, so the track names it."""
    sections = []
    counts: Counter[str] = Counter()
    titles = {}
    for suite in run.suites.values():
        if not suite.variant_of or suite.variant_of not in run.suites:
            counts[name := suite.track.name.capitalize()] += 1
            titles[suite.name] = name if counts[name] == 1 else f"{name} {counts[name]}"
    for suite in run.suites.values():
        if suite.labels and (tasks := _tasks(suite.name, random_order(suite.items))):
            title = titles.get(suite.name) or f"{titles[str(suite.variant_of)]}: {suite.variant}"
            unsure = list(_tasks(suite.name, least_confident(suite.track, suite.items)))
            sections.append(Section(title, suite.name, suite.track, suite.labels, tasks, unsure))
    if not sections:
        raise TightropeError(f"{run.folder or run.label} holds no answer to label. Finish the run first.")
    return sections


def _tasks(suite: str, items: Sequence[Item]) -> dict[str, Item]:
    return {f"{ID_PREFIX}{digest(suite, item.content)[:14]}": item for item in items}
