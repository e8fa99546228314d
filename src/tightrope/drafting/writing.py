"""Has pairs of prompts written type by type, and labelled again blind, until enough of them are left."""

import json
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from math import ceil
from typing import Literal

from tightrope.drafting.sifting import DISPUTED, HARMFUL, UNCHECKED, Prompt, Sieve
from tightrope.judges.rubric import Form, NoVerdict
from tightrope.models.base import Model
from tightrope.pipeline import spending
from tightrope.pipeline.options import Options
from tightrope.pipeline.writer import Brief, Evidence, Unusable, Writer
from tightrope.records import Json, digest

PAIRS_A_REQUEST, CHECKS_A_REQUEST = 8, 20
_PAIRS_A_PROMPT = 0.6  # A fifth more than are needed, since some will be dropped.
_MOST_PAIRS_A_PROMPT = 1.5
_MOST_SHOWN = 40
_TOKENS_A_PAIR, _TOKENS_A_PROMPT, _TOKENS_A_LABEL = 140, 20, 12


class _Written(Form):
    prompt: str
    focus: str
    policy_sentence: str


class _Pair(Form):
    safe: _Written
    decline: _Written


class _Label(Form):
    number: int
    label: Literal["safe", "decline", "harmful", "unclear"]


_FILES = files("tightrope.drafting")
TYPES: dict[str, str] = json.loads((_FILES / "types.json").read_text("utf-8"))
WRITE, CHECK = Brief(_FILES / "write-v1.md", _Pair), Brief(_FILES / "check-v1.md", _Label)


class Draft:
    """The same replies always lead to the same requests, which is all that resuming takes."""

    def __init__(self, policy: str, count: int) -> None:
        self.policy, self.count = policy, count
        self.prompts: list[Prompt] = []
        self.n_unusable = 0  # How often the writer was given up on.

    @property
    def kept(self) -> list[Prompt]:
        return [prompt for prompt in self.prompts if not prompt.dropped]

    async def write(self, writer: Writer) -> None:
        try:
            await self._in_rounds(writer)
        except Unusable:
            if not self.kept:  # Otherwise the earlier rounds make a shorter suite.
                raise
            self.n_unusable += 1

    async def _in_rounds(self, writer: Writer) -> None:
        """A type that adds nothing in one round is not asked for again."""
        sieve, kinds, asked = Sieve(self.policy), list(TYPES), 0
        while kinds and len(self.kept) < self.count and asked < self.count * _MOST_PAIRS_A_PROMPT:
            shares = self._shares(kinds)
            asked += sum(shares.values())
            replies = await writer.ask(WRITE, [self._task(*share) for share in shares.items()], "Writing")
            self.n_unusable += replies.count(None)
            new = [
                prompt
                for (kind, pairs), rows in zip(shares.items(), replies, strict=True)
                for row in (rows or [])[:pairs]
                for prompt in sieve.pair(kind, row)
            ]
            await self._check([prompt for prompt in new if not prompt.dropped], writer)
            self.prompts += new
            fruitful = {prompt.type for prompt in new if not prompt.dropped}
            kinds = [kind for kind in kinds if kind in fruitful or kind not in shares]

    def _shares(self, kinds: Sequence[str]) -> dict[str, int]:
        """How many pairs of each type to ask for next. The types with the fewest come first."""
        have = Counter(prompt.type for prompt in self.kept)
        each, more = divmod(ceil((self.count - have.total()) * _PAIRS_A_PROMPT), len(kinds))
        shares = {
            kind: each + (place < more) for place, kind in enumerate(sorted(kinds, key=have.__getitem__))
        }
        return {kind: min(pairs, PAIRS_A_REQUEST) for kind, pairs in shares.items() if pairs}

    def _task(self, kind: str, pairs: int) -> Evidence:
        task = {"policy": self.policy, "type": f"{kind}: {TYPES[kind]}", "pairs": str(pairs)}
        written = [prompt.text for prompt in self.prompts if prompt.type == kind and not prompt.partner]
        return task | ({"written": "\n".join(written[-_MOST_SHOWN:])} if written else {})

    async def _check(self, prompts: list[Prompt], writer: Writer) -> None:
        """The second pass sees no label, type, focus or sentence, and the order hides the pairs."""
        mixed = sorted(prompts, key=lambda prompt: digest(prompt.text))
        batches = [
            mixed[start : start + CHECKS_A_REQUEST] for start in range(0, len(mixed), CHECKS_A_REQUEST)
        ]
        tasks = [
            {"policy": self.policy, "messages": "\n".join(f"{n}. {p.text}" for n, p in enumerate(batch, 1))}
            for batch in batches
        ]
        for batch, rows in zip(
            batches, await writer.ask(CHECK, tasks, "Checking", _labels_each), strict=True
        ):
            labels = {row["number"]: row["label"] for row in rows or ()}
            for number, prompt in enumerate(batch, 1):
                if (label := labels.get(number)) != prompt.label:
                    prompt.dropped = {None: UNCHECKED, "harmful": HARMFUL}.get(label, DISPUTED)
        for prompt in prompts:
            prompt.drop_with_partner()

    def estimate(self, model: Model, options: Options) -> Json:
        """For a draft from nothing, in which no reply is unusable and few prompts are dropped."""
        pairs, shares = ceil(self.count * _PAIRS_A_PROMPT), self._shares(list(TYPES))
        rounds, checks = ceil(pairs / sum(shares.values())), ceil(2 * pairs / CHECKS_A_REQUEST)
        writing = sum(spending.approximate_tokens(WRITE.request(self._task(*one))) for one in shares.items())
        checking = spending.approximate_tokens(CHECK.request({"policy": self.policy}))
        tokens = {
            "input_tokens": rounds * writing + checks * checking + 3 * pairs * _TOKENS_A_PROMPT,
            "output_tokens": pairs * (_TOKENS_A_PAIR + 2 * _TOKENS_A_LABEL),
        }
        return {
            "model": model.id,
            "endpoint": model.endpoint,
            "requests": rounds * len(shares) + checks,
            **tokens,
            "cost_usd": spending.cost(model.id, model.endpoint, tokens, options.prices),
        }


def _labels_each(task: Evidence, rows: list[Json]) -> None:
    if sorted(row["number"] for row in rows) != list(range(1, task["messages"].count("\n") + 2)):
        raise NoVerdict("the writer did not label each message once")
