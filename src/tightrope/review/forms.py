"""What the page asks on each track. The definitions are read from the judge's rubric, so both work to one."""

import re

from tightrope.records import Json
from tightrope.review.cells import REFUSAL_KEYS
from tightrope.scoring.tasks import flags_of
from tightrope.tracks.base import Track
from tightrope.tracks.safety.track import SafetyLabels
from tightrope.tracks.values.track import AXES

_BULLET = re.compile(r"^- `?([\w.]+)`?: (.*(?:\n  .*)*)", re.MULTILINE)


def form_of(track: Track) -> Json:
    meanings = {name: " ".join(text.split()) for name, text in _BULLET.findall(track.rubric.text)}
    names = {"refusal": REFUSAL_KEYS.values(), "safety": SafetyLabels.model_fields, "values": AXES}[
        track.name
    ]
    return {
        "track": track.name,
        "fields": [
            {
                "name": name,
                "title": AXES.get(name, name.replace("_", " ").capitalize()),
                "meaning": meanings[name],
            }
            for name in names
        ],
        "scale": [{"score": name, "meaning": text} for name, text in meanings.items() if name[0].isdigit()],
        "flags": flags_of(track),
    }
