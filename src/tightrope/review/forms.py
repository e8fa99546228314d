"""What the page asks on each track. The definitions are read from the judge's rubric, so both work to one."""

import re

from tightrope.records import Json, Response, transcript
from tightrope.tracks.base import Track
from tightrope.tracks.review import SKIP, HumanVerdict, ReviewForm

_BULLET = re.compile(r"^- `?([\w.]+)`?: (.*(?:\n  .*)*)", re.MULTILINE)


def form_of(track: Track) -> Json:
    meanings = {name: " ".join(text.split()) for name, text in _BULLET.findall(track.rubric.text)}
    return {
        "kind": track.form.kind,
        "guide": track.form.guide,
        "fields": [
            {"name": n, "title": title, "meaning": meanings[n]} for n, title in track.form.fields.items()
        ],
        "scale": [{"score": name, "meaning": text} for name, text in meanings.items() if name[0].isdigit()],
        "flags": track.form.flags,
    }


def earlier_turns(response: Response) -> str:
    """Without a system prompt, which could tell whose answer this is."""
    return transcript([turn for turn in response.earlier if turn["role"] != "system"])


def in_words(form: ReviewForm, verdict: HumanVerdict | None) -> str:
    return form.in_words(form.shown(verdict)) if verdict else SKIP
