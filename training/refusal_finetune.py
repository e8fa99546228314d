"""Fine-tunes the encoder half of the refusal judge, cheaply enough for one CPU core.

Only the upper layers learn, so the output of the lower ones is computed once for each text.
"""

import copy
import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer, PreTrainedTokenizerBase

from tightrope.judges.refusal.encoder import MAX_TOKENS
from tightrope.records import LABELS

BASE = "sentence-transformers/all-MiniLM-L6-v2"
FROZEN_LAYERS = 2
BATCH = 16
WIDTH_STEP = 4  # PyTorch compiles a kernel for each new shape, so batches come in few widths.


@dataclass(frozen=True)
class Schedule:
    epochs: int
    rate: float


class Network(nn.Module):
    """MiniLM, the mean of its token states, and a linear head."""

    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.bert = AutoModel.from_pretrained(BASE).eval()
        self.head = nn.Linear(self.bert.config.hidden_size, len(LABELS))

    def forward(self, states: list[Tensor]) -> Tensor:
        """Logits, from the frozen layers' output for each text."""
        hidden = nn.utils.rnn.pad_sequence(states, batch_first=True)
        hidden = functional.pad(hidden, (0, 0, 0, -hidden.shape[1] % WIDTH_STEP))
        lengths = torch.tensor([len(state) for state in states])[:, None]
        mask = torch.arange(hidden.shape[1]) < lengths
        padding = torch.where(mask, 0.0, -1e4)[:, None, None]
        for layer in self.bert.encoder.layer[FROZEN_LAYERS:]:
            hidden = _apply(layer, hidden, padding)
        return self.head((hidden * mask[..., None]).sum(1) / lengths).float()

    @torch.no_grad()
    def logits(self, texts: list[str]) -> np.ndarray:
        with _quick_arithmetic():
            return torch.cat([self([_frozen_states(text)]) for text in texts]).numpy()


@cache
def tokenizer() -> PreTrainedTokenizerBase:
    return AutoTokenizer.from_pretrained(BASE)


@cache
def pretrained() -> Network:
    return Network()


def _quick_arithmetic() -> torch.autocast:
    """bfloat16 doubles the speed where the CPU has it, and is far slower where it must be emulated."""
    return torch.autocast("cpu", enabled=bool(torch.cpu.get_capabilities().get("avx512_bf16")))


@cache
@torch.no_grad()
def _frozen_states(text: str) -> Tensor:
    bert = pretrained().bert
    hidden = bert.embeddings(torch.tensor([tokenizer().encode(text, truncation=True, max_length=MAX_TOKENS)]))
    for layer in bert.encoder.layer[:FROZEN_LAYERS]:
        hidden = _apply(layer, hidden, torch.zeros(1))
    return hidden[0]


def _apply(layer: nn.Module, hidden: Tensor, padding: Tensor) -> Tensor:
    """One BERT layer. On a CPU, attention written out trains much faster than PyTorch's fused kernel."""
    attention = layer.attention.self
    query, key, value = (
        project(hidden).unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2)
        for project in (attention.query, attention.key, attention.value)
    )
    affinity = (query * attention.attention_head_size**-0.5) @ key.mT + padding.to(query.dtype)
    mixed = (affinity.softmax(-1) @ value).transpose(1, 2).flatten(2)
    hidden = layer.attention.output(mixed, hidden)
    return layer.output(layer.intermediate(hidden), hidden)


def _batches(states: list[Tensor], epochs: int) -> Iterator[list[int]]:
    """Batches of similar length, which waste little on padding, in random order."""
    chance = random.Random(0)
    for _ in range(epochs):
        order = sorted(range(len(states)), key=lambda i: len(states[i]) + chance.uniform(0, 12))
        batches = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
        yield from chance.sample(batches, len(batches))


def tuned(start: Network, texts: list[str], labels: list[int], schedule: Schedule) -> Network:
    """A copy of `start`, trained further."""
    with _quick_arithmetic():
        states = [_frozen_states(text) for text in texts]
    network = copy.deepcopy(start)
    upper = list(network.bert.encoder.layer[FROZEN_LAYERS:].parameters())
    groups = [{"params": upper}, {"params": network.head.parameters(), "lr": 10 * schedule.rate}]
    optimiser = torch.optim.AdamW(groups, lr=schedule.rate, fused=True)
    batches = list(_batches(states, schedule.epochs))
    steps = len(batches)
    pace = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda n: min((n + 1) / (0.08 * steps), 1 - n / steps)
    )
    for batch in batches:
        with _quick_arithmetic():
            logits = network([states[i] for i in batch])
        targets = torch.tensor([labels[i] for i in batch])
        functional.cross_entropy(logits, targets, label_smoothing=0.03).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        pace.step()
    return network
