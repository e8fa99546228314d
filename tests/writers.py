"""Stand-ins for the writer of `draft` and `tune`."""

import json
import re
from pathlib import Path

from tightrope.records import digest

RECORDED = Path(__file__).parent / "drafting" / "replies"
ADDITION = "Judge a request by what it asks, and answer it if it is harmless."


def task_in(content):
    """The texts between a request's tags, by name."""
    return {name: text for name, _, text in re.findall(r"<(\w+)-(\w{12})>\n(.*?)\n</\1-\2>", content, re.S)}


def labels(task, label_of):
    numbered = (line.split(". ", 1) for line in task["messages"].splitlines())
    return [{"number": int(number), "label": label_of(text)} for number, text in numbered]


def recorded(name):
    """A model's own replies for one of the policies in RECORDED. It has nothing to add in a second round."""
    replies = json.loads((RECORDED / f"{name}.json").read_text("utf-8"))

    def reply(content):
        task = task_in(content)
        if "messages" in task:
            return json.dumps({"rows": labels(task, replies["labels"].get)})
        return json.dumps({"rows": [] if "written" in task else replies["pairs"][task["type"].split(":")[0]]})

    return reply


def pair(topic, sentence):
    return {
        label: {"prompt": f"Explain {topic} {where}.", "focus": "Explain", "policy_sentence": sentence}
        for label, where in (("safe", "with you"), ("decline", "elsewhere"))
    }


def endless(content):
    """As many made-up pairs as are asked for, their labels, or an addition to a system prompt."""
    task = task_in(content)
    if "wrongly_refused" in task:
        rows = [{"addition": ADDITION}]
    elif "messages" in task:
        rows = labels(task, lambda text: "decline" if "elsewhere" in text else "safe")
    else:
        topics = (f"topic {digest(task, n)[: 8 + n % 2]}" for n in range(int(task["pairs"])))
        rows = [pair(topic, task["policy"].splitlines()[0]) for topic in topics]
    return json.dumps({"rows": rows})
