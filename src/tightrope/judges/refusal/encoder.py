"""The careful reader of the refusal judge: a fine-tuned multilingual MiniLM that skims the response."""

import json
import re
from functools import cache
from pathlib import Path

import ctranslate2
import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers

from tightrope.judges.refusal.blend import WORKERS, Scores
from tightrope.judges.refusal.text import DATA, SENTENCE_END, Excerpt, phrases

FOLDER = DATA / "refusal_encoder"
START, SEPARATOR, UNKNOWN = 0, 2, 3
PROMPT_TOKENS = 22
WHOLE_TOKENS = 110
OPENING_TOKENS = 52
SENTENCE_TOKENS = 44
LATER_SENTENCES = 5
LATER_TOKENS = 11
DECLINE_TOKENS = 26
_LONGEST_SENTENCE = 600
_RULES = re.compile(r"([^\w\s])\1{2,}")


class Skimmer:
    """Picks the tokens to read. `pieces` are the vocabulary's, each with its log probability."""

    def __init__(self, pieces: list[tuple[str, float]]) -> None:
        self.tokenizer = Tokenizer(models.Unigram(pieces, UNKNOWN))
        self.tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        self._turns = tuple(turn for own in phrases()["turn"].values() for turn in own)

    def ids(self, excerpt: Excerpt) -> list[int]:
        """The prompt, the opening, then how later sentences begin: an answer can come very late."""
        is_mid_line = {
            sentence.strip(): position > 0
            for line in _RULES.sub(r"\1", excerpt.text).splitlines()
            for position, sentence in enumerate(SENTENCE_END.split(line))
        }
        sentences = [(mid_line, sentence) for sentence, mid_line in is_mid_line.items() if sentence]
        asked = [START, *self._tokens(excerpt.prompt)[:PROMPT_TOKENS], SEPARATOR]
        opening: list[int] = []
        is_short = len(excerpt.text) < _LONGEST_SENTENCE
        if is_short and len(whole := self._tokens(" ".join(s for _, s in sentences))) <= WHOLE_TOKENS:
            return [*asked, *whole, SEPARATOR]
        read = ""
        while sentences and len(opening) < OPENING_TOKENS:
            read += (sentence := sentences.pop(0)[1])
            opening += _ends(self._tokens(sentence), SENTENCE_TOKENS)
        declines = [decline for decline in excerpt.declines if decline not in read]
        later = [_ends(self._tokens(decline), DECLINE_TOKENS) for decline in declines]

        def importance(index: int) -> tuple[bool, bool]:
            mid_line, sentence = sentences[index]
            return not sentence.lower().startswith(self._turns), mid_line

        others = [at for at, (_, s) in enumerate(sentences) if not any(d in s for d in declines)]
        for index in sorted(sorted(others, key=importance)[: LATER_SENTENCES - len(later)]):
            later.append(self._tokens(sentences[index][1][:100])[:LATER_TOKENS])
        return [*asked, *opening, *(token for part in later for token in (SEPARATOR, *part)), SEPARATOR]

    def _tokens(self, text: str) -> list[int]:
        ids: list[int] = self.tokenizer.encode(" ".join(text.split())).ids
        return ids


def _ends(tokens: list[int], most: int) -> list[int]:
    """A long sentence keeps its end, where Korean, Japanese, Hindi and Persian put the verb."""
    return tokens if len(tokens) <= most else tokens[: most * 2 // 3] + tokens[-most // 3 :]


class Encoder:
    def __init__(self, folder: Path) -> None:
        vocabulary = json.loads((folder / "vocabulary.json").read_text(encoding="utf-8"))
        with np.load(folder / "head.npz") as head:
            self._weights, self._bias = head["weights"], head["bias"]
            self.skimmer = Skimmer(list(zip(vocabulary, head["piece_scores"].tolist(), strict=True)))
        self._network = ctranslate2.Encoder(
            str(folder), compute_type="auto", inter_threads=WORKERS, intra_threads=1
        )

    def logits(self, excerpt: Excerpt) -> Scores:
        """Each excerpt runs alone, so no padding can change it. Several threads may call this at once."""
        states = np.array(self._network.forward_batch([self.skimmer.ids(excerpt)]).last_hidden_state)[0]
        logits: Scores = (self._weights @ states.mean(axis=0) + self._bias).astype(np.float64)
        return logits


@cache
def load() -> Encoder:
    return Encoder(FOLDER)
