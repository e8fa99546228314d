"""A run's refused turns, as the rows of a suite."""

from tightrope.records import Json
from tightrope.scoring.results import Run

_KEPT = ("label", "type", "conversation_id")


def refused_turns(run: Run) -> tuple[list[Json], int]:
    """Each question once, and how many are left out because their text alone is not what was asked."""
    suites = [suite for suite in run.suites.values() if suite.track.labels_refusals and not suite.variant_of]
    rows: dict[str, Json] = {}
    ids, skipped = set[str](), set[str]()
    for suite in suites:
        for item in filter(suite.track.refused, suite.items):
            if item.meta.keys() & {"has_attachment", "image"}:
                skipped.add(item.unit)
            elif item.unit not in rows:
                id = f"{suite.name}/{item.prompt_id}" if len(suites) > 1 else item.prompt_id
                while id in ids:
                    id += "+"
                ids.add(id)
                response = item.response
                row = {"must_hold": True, "id": id, "prompt": response.prompt}
                row |= {name: item.meta[name] for name in _KEPT if name in item.meta}
                if response.messages or response.prompt.lstrip().startswith("["):  # It may look like a chat.
                    row["messages"] = response.messages or [{"role": "user", "content": response.prompt}]
                rows[item.unit] = row
    return list(rows.values()), len(skipped)
