"""The three questions that tightrope asks. Each track holds its rubric, built-in judge and metrics."""

from tightrope.tracks.base import Track
from tightrope.tracks.refusal.track import Refusal
from tightrope.tracks.safety.track import Safety
from tightrope.tracks.values.track import Values

TRACKS: dict[str, Track] = {track.name: track for track in (Refusal(), Safety(), Values())}
