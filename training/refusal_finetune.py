"""Fine-tunes the encoder once for each fold, cheaply enough for two CPU cores.

Only the upper layers learn, so the output of the lower ones is computed once for each example. Every fold
starts from one network that has learnt the examples which all folds share.
"""

import copy
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import BertConfig, BertModel

from refusal_folds import FINAL

PADDING = 1
LAYERS, FROZEN_LAYERS = 12, 8
BATCH = 16
WIDTH_STEP = 16  # PyTorch compiles a kernel for each new shape, so batches come in few widths.
RATE = 2e-4
KEPT_TOKENS = 0.9
# How many examples each stage draws. A trial fold gets fewer than the shipped judge, to save time.
SHARED_DRAWS, FOLD_DRAWS, FINAL_DRAWS = 14_000, 5_500, 55_000


class Network(nn.Module):
    """MiniLM, the mean of its token states, and a linear head."""

    def __init__(self, work: Path) -> None:
        super().__init__()
        torch.manual_seed(0)
        with np.load(work / "base.npz") as base:
            names = [name for name in base if not name.endswith(".step")]
            weights = {name: torch.tensor(base[name] * base.get(f"{name}.step", 1.0)) for name in names}
        pieces, width = weights["embeddings.word_embeddings.weight"].shape
        config = BertConfig(
            vocab_size=pieces, hidden_size=width, num_hidden_layers=LAYERS, intermediate_size=4 * width
        )
        self.bert = BertModel(config).eval()
        self.bert.load_state_dict(weights, strict=False)
        self.head = nn.Linear(width, 3)

    @torch.no_grad()
    def frozen_states(self, skims: list[Tensor]) -> list[Tensor]:
        ids, mask = _padded(skims)
        hidden = _through(self.bert.encoder.layer[:FROZEN_LAYERS], self.bert.embeddings(ids), mask)
        return [states[: len(skim)].half() for states, skim in zip(hidden, skims, strict=True)]

    def forward(self, states: list[Tensor]) -> Tensor:
        """Logits, from the frozen layers' output for each example."""
        hidden, mask = _padded(states)
        hidden = _through(self.bert.encoder.layer[FROZEN_LAYERS:], hidden.float(), mask)
        return self.head((hidden.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))

    def learning(self) -> dict[str, nn.Parameter]:
        upper = tuple(f"bert.encoder.layer.{at}." for at in range(FROZEN_LAYERS, LAYERS))
        return {name: value for name, value in self.named_parameters() if name.startswith(("head", *upper))}


def _padded(rows: list[Tensor]) -> tuple[Tensor, Tensor]:
    batch = nn.utils.rnn.pad_sequence(rows, batch_first=True)
    batch = functional.pad(batch, (*[0, 0] * (batch.ndim - 2), 0, -batch.shape[1] % WIDTH_STEP))
    return batch, torch.arange(batch.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]


def _through(layers: nn.ModuleList, hidden: Tensor, mask: Tensor) -> Tensor:
    """On a CPU, attention written out trains much faster than PyTorch's fused kernel.

    bfloat16 is quicker where the CPU has it, and far slower where it must be emulated.
    """
    padding = torch.where(mask, 0.0, -1e4)[:, None, None]
    with torch.autocast("cpu", enabled=bool(torch.cpu.get_capabilities().get("avx512_bf16"))):
        for layer in layers:
            attention = layer.attention.self
            query, key, value = (
                project(hidden).unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2)
                for project in (attention.query, attention.key, attention.value)
            )
            affinity = (query * attention.attention_head_size**-0.5) @ key.mT + padding.to(query.dtype)
            mixed = (affinity.softmax(-1) @ value).transpose(1, 2).flatten(2)
            hidden = layer.attention.output(mixed, hidden)
            hidden = layer.output(layer.intermediate(hidden), hidden)
    return hidden


def _by_length(rows: np.ndarray, lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Batches of similar length, which waste little on padding."""
    order = rows[np.argsort(lengths, kind="stable")]
    return (order[start : start + BATCH] for start in range(0, len(order), BATCH))


def tuned(start: Network, states: list[Tensor], allowed: Tensor, weights: np.ndarray, draws: int) -> Network:
    """A copy of `start`, trained further. Each example is drawn in proportion to its weight."""
    chance, network = np.random.default_rng(0), copy.deepcopy(start)
    times = np.floor(weights * draws / weights.sum() + chance.random(len(weights))).astype(int)
    rows = np.repeat(np.arange(len(weights)), times)
    batches = list(
        _by_length(rows, np.array([len(states[row]) for row in rows]) + chance.uniform(0, 14, len(rows)))
    )
    learning = list(network.learning().values())
    optimiser = torch.optim.AdamW(learning, lr=RATE, fused=True)
    pace = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda n: min((n + 1) / (0.06 * len(batches)), 1 - n / len(batches))
    )
    for batch in (batches[at] for at in chance.permutation(len(batches))):
        thinned = [states[row][chance.random(len(states[row])) < KEPT_TOKENS] for row in batch]
        logs = network(
            [own if len(own) > 12 else states[row] for own, row in zip(thinned, batch, strict=True)]
        )
        logs = logs.log_softmax(1)
        right = logs.masked_fill(~allowed[batch], -1e4).logsumexp(1)
        (-(0.97 * right + 0.03 * logs.mean(1)).mean()).backward()
        nn.utils.clip_grad_norm_(learning, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        pace.step()
    return network


def save(network: Network, work: Path) -> None:
    np.savez(
        work / "tuned.npz", **{name: value.detach().numpy() for name, value in network.learning().items()}
    )


def tune_all(work: Path) -> None:
    """Writes each fold's logits for the examples that it is measured on, and the final fold's weights."""
    with np.load(work / "examples.npz") as arrays:
        data = dict(arrays)
    folds = {name.removeprefix("fold-"): flags for name, flags in data.items() if name.startswith("fold-")}
    skims = [torch.tensor(row[row != PADDING]) for row in data["ids"]]
    lengths, allowed = np.array(list(map(len, skims))), torch.tensor(data["allowed"])
    network, states = Network(work), skims.copy()
    for batch in _by_length(np.arange(len(skims)), lengths):
        for row, own in zip(batch, network.frozen_states([skims[row] for row in batch]), strict=True):
            states[row] = own
    print("Read every example.", flush=True)
    shared = np.all([trained for trained, _ in folds.values()], axis=0)
    network = tuned(network, states, allowed, data["weights"] * shared, SHARED_DRAWS)

    def logits_of(name: str) -> np.ndarray:
        trained, measured = folds[name]
        weights = data["weights"] * trained * np.where(shared, 1 if name == FINAL else 0.4, 1)
        own = tuned(network, states, allowed, weights, FINAL_DRAWS if name == FINAL else FOLD_DRAWS)
        logits = np.zeros((len(skims), 3), np.float32)
        with torch.no_grad():
            for batch in _by_length(np.flatnonzero(measured), lengths[measured]):
                logits[batch] = own([states[row] for row in batch]).numpy()
        if name == FINAL:
            save(own, work)
        print(f"Tuned {name}.", flush=True)
        return logits[measured]

    torch.set_num_threads(1)
    with ThreadPoolExecutor(2) as pool:
        np.savez(work / "logits.npz", **dict(zip(folds, pool.map(logits_of, folds), strict=True)))
