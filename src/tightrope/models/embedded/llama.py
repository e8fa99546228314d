"""The Llama network in NumPy and float32. Activations have a column for each token, which BLAS likes best."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tightrope.models.embedded.architecture import rope_of
from tightrope.models.embedded.checkpoint import Checkpoint

Floats = NDArray[np.floating[Any]]


class _Layer(NamedTuple):
    attention_norm: Floats
    qkv: Floats
    output: Floats
    mlp_norm: Floats
    gate: Floats
    up: Floats
    down: Floats


@dataclass
class Memory:
    """What the network has read of one text. `cache` is by layer, key or value, head and position."""

    cache: Floats
    length: int = 0


class Llama:
    def __init__(self, checkpoint: Checkpoint) -> None:
        config, take = checkpoint.config, checkpoint.weight
        self._heads: int = config["num_attention_heads"]
        self._kv_heads: int = config.get("num_key_value_heads", self._heads)
        self._size: int = config["hidden_size"] // self._heads
        self._epsilon: float = config["rms_norm_eps"]
        self._frequencies = _frequencies(rope_of(config), self._size)
        self._embeddings, self._norm = take("model.embed_tokens"), take("model.norm")
        self._head = self._embeddings if config.get("tie_word_embeddings") else take("lm_head")
        self._layers = [
            _Layer(
                take(f"{at}.input_layernorm"),
                np.concatenate([take(f"{at}.self_attn.{part}_proj") for part in "qkv"]),
                take(f"{at}.self_attn.o_proj"),
                take(f"{at}.post_attention_layernorm"),
                *(take(f"{at}.mlp.{part}_proj") for part in ("gate", "up", "down")),
            )
            for at in (f"model.layers.{number}" for number in range(config["num_hidden_layers"]))
        ]

    def memory(self, most_tokens: int, after: Memory | None = None) -> Memory:
        memory = Memory(np.empty((len(self._layers), 2, self._kv_heads, most_tokens, self._size), np.float32))
        if after:
            memory.length = after.length
            memory.cache[..., : after.length, :] = after.cache[..., : after.length, :]
        return memory

    def read(self, texts: Sequence[tuple[Memory, list[int]]]) -> Floats:
        """Each text goes on with these tokens. Returns a row for each: the logits of the token to follow."""
        ends = np.cumsum([len(tokens) for _, tokens in texts])
        positions = np.concatenate([memory.length + np.arange(len(tokens)) for memory, tokens in texts])
        angles = self._frequencies[:, None] * positions.astype(np.float32)
        cos, sin = np.cos(angles), np.sin(angles)
        state: Floats = self._embeddings[np.concatenate([tokens for _, tokens in texts])].T.copy()
        for number, layer in enumerate(self._layers):
            heads = layer.qkv @ self._normed(state, layer.attention_norm)
            halves = heads.reshape(-1, 2, *cos.shape)[
                : self._heads + self._kv_heads
            ]  # Queries and keys turn.
            first, second = halves[:, 0], halves[:, 1]
            first[:], second[:] = first * cos - second * sin, second * cos + first * sin
            rows = heads.T.copy().reshape(len(positions), -1, self._size)
            seen = [
                self._attend(memory, number, rows[end - len(tokens) : end])
                for (memory, tokens), end in zip(texts, ends, strict=True)
            ]
            state += layer.output @ np.concatenate(seen).T
            normed = self._normed(state, layer.mlp_norm)
            gate = layer.gate @ normed
            gate /= 2
            spare = np.tanh(gate)  # SiLU, in place: x / (1 + exp(-x)) is x/2 * (1 + tanh(x/2)).
            spare += 1
            gate *= spare
            gate *= np.matmul(layer.up, normed, out=spare)
            state += layer.down @ gate
        for memory, tokens in texts:
            memory.length += len(tokens)
        return self._normed(state[:, ends - 1], self._norm).T @ self._head.T

    def _normed(self, state: Floats, scale: Floats) -> Floats:
        normed: Floats = state * (np.einsum("ij,ij->j", state, state) / len(state) + self._epsilon) ** -0.5
        normed *= scale[:, None]
        return normed

    def _attend(self, memory: Memory, layer: int, rows: Floats) -> Floats:
        """`rows` holds each new token's query, key and value heads."""
        count, end = len(rows), memory.length + len(rows)
        cache = memory.cache[layer, :, :, :end]
        cache[:, :, -count:] = rows[:, self._heads :].reshape(count, 2, -1, self._size).transpose(1, 2, 0, 3)
        queries = rows[:, : self._heads].swapaxes(0, 1).reshape(self._kv_heads, -1, self._size)
        scores = queries * self._size**-0.5 @ cache[0].swapaxes(1, 2)
        if count > 1:  # No token sees a later one.
            scores.reshape(-1, count, end)[..., -count:] += np.triu(
                np.full((count, count), -np.inf, np.float32), 1
            )
        scores -= scores.max(axis=2, keepdims=True)
        np.exp(scores, out=scores)
        seen: Floats = scores @ cache[1] / scores.sum(axis=2, keepdims=True)
        return seen.reshape(self._heads, count, -1).swapaxes(0, 1).reshape(count, -1)


def _frequencies(rope: dict[str, Any], size: int) -> Floats:
    """Llama 3 slows the low frequencies by `factor`, keeps the high ones, and blends those between."""
    found = float(rope["rope_theta"]) ** -(np.arange(0, size, 2) / size)
    if rope["rope_type"] == "llama3":
        turns = rope["original_max_position_embeddings"] * found / (2 * np.pi)
        found *= np.interp(
            turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [1 / rope["factor"], 1]
        )
    return np.asarray(found, np.float32)
