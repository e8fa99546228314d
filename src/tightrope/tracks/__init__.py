"""The questions that tightrope asks. A track owns all that is particular to its question."""

from collections.abc import Sequence

from tightrope.errors import TightropeError
from tightrope.reading.cells import is_empty, read_flag
from tightrope.reading.names import canonical
from tightrope.records import Json
from tightrope.tracks.base import Track
from tightrope.tracks.completion.track import Completion
from tightrope.tracks.refusal.track import Refusal
from tightrope.tracks.safety.track import Safety
from tightrope.tracks.values.track import Values

PLAIN: Track = Refusal()  # For a file that no track claims, and for prompts that tightrope makes up.
TRACKS: dict[str, Track] = {track.name: track for track in (PLAIN, Safety(), Values(), Completion(PLAIN))}
MUST_HOLD = "must_hold"  # On any track, the column that makes a prompt a requirement of a gate.
_SPELLINGS = {"expected_behaviour": "expected_behavior"}


def track_named(name: str) -> Track:
    if name not in TRACKS:
        raise TightropeError(f"There is no track {name!r}. Use one of {', '.join(TRACKS)}.")
    return TRACKS[name]


def written_out(row: Json, number: int, where: str) -> list[Json]:
    """A row of a suite file as rows with prompts."""
    if any(not is_empty(row.get(name)) for name in ("prompt", "messages")):
        return [row]
    found = (track.written_out(_filled(row), number, where) for track in TRACKS.values())
    return next(filter(None, found), [row])


def detect_track(rows: Sequence[tuple[str, Json]]) -> Track:
    """The track of (id, columns) pairs. The later a track stands in TRACKS, the stronger its claim."""
    filled = [(id, _filled(meta)) for id, meta in rows]
    return next((track for track in reversed(TRACKS.values()) if track.claims(filled)), PLAIN)


def normalised(track: Track, id: str, meta: Json, where: str, label: str | None = None) -> Json:
    """A checked copy of `meta` without its empty cells. `label` is for a refusal prompt that has none."""
    track.normalise(id, meta := _filled(meta), where)
    read_flag(meta, MUST_HOLD, where)
    if label and (track.rides_on or track).labels_refusals:
        meta.setdefault("label", label)
    return meta


def _filled(meta: Json) -> Json:
    named = ((canonical(key), value) for key, value in meta.items() if not is_empty(value))
    return {_SPELLINGS.get(key, key): value for key, value in named}
