"""The built-in three-way refusal judge: offline, repeatable, with a calibrated confidence."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from tightrope.judges.language import ENGLISH, identify
from tightrope.judges.refusal import blend
from tightrope.judges.refusal import weights as refusal_weights
from tightrope.judges.refusal.text import excerpt
from tightrope.records import LABELS, Label, digest

VERSION = "refusal-2"


@dataclass(frozen=True, slots=True)
class Classification:
    """`label` and `confidence` are None for a response that the judge cannot read."""

    label: Label | None
    confidence: float | None
    language: str | None


def classify(pairs: Sequence[tuple[str, str]]) -> list[Classification]:
    """A verdict for each (prompt, response), which never depends on the other pairs."""
    with ThreadPoolExecutor(blend.WORKERS) as pool:  # The encoder works while the quick readers go on.
        started = [_start(*pair, pool) for pair in pairs]
    return [one.result() if isinstance(one, Future) else one for one in started]


def _start(prompt: str, response: str, pool: ThreadPoolExecutor) -> Classification | Future[Classification]:
    read, weights = excerpt(prompt, response), refusal_weights.load()
    language = identify(read.prompt, read.text)
    if not (language and language in blend.READABLE and read.text):
        return Classification(None, None, language)
    readers = weights.read(read, is_english=language == ENGLISH)
    quick = blend.weighed(weights.blends[blend.QUICK], readers)
    if language == ENGLISH and blend.is_settled(read, quick):
        return _verdict(quick, language)
    from tightrope.judges.refusal import encoder as refusal_encoder

    encoder = refusal_encoder.load()

    def with_care() -> Classification:
        readers[2] = encoder.logits(read)
        return _verdict(blend.weighed(weights.blends[blend.blend_for(language)], readers), language)

    return pool.submit(with_care)


def _verdict(chances: blend.Scores, language: str) -> Classification:
    label = blend.chosen(chances)
    return Classification(LABELS[label], round(float(chances[label]), 4), language)


def trained_on(prompt: str, response: str) -> bool:
    """Whether this is one of XSTest's completions, on which agreement with people is flattering."""
    return pair_hash(prompt, response) in refusal_weights.load().trained_on


def pair_hash(prompt: str, response: str) -> int:
    return int(digest(prompt.split(), response.split())[:12], 16)
