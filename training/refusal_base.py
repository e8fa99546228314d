"""Cuts the pretrained multilingual encoder down to a size that can ship, and converts the tuned one."""

import json
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from refusal_data import Example
from tightrope.judges.refusal.encoder import Skimmer

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PIECES = 68_000
TABLE = "embeddings.word_embeddings.weight"
SCRIPTS = ("LATIN", "CYRILLIC", "ARABIC", "DEVANAGARI", "GREEK", "HEBREW", "THAI")
DENSE_SCRIPTS = ("CJK", "HANGUL", "HIRAGANA", "KATAKANA")
RAREST_CHARACTER = -16.5


def kept_pieces(examples: list[Example]) -> tuple[list[int], list[tuple[str, float]]]:
    """Those that the examples use, single characters, then the commonest: other languages need them too."""
    tokenizer = json.loads(Path(hf_hub_download(BASE, "tokenizer.json")).read_text(encoding="utf-8"))
    pieces = [(piece, score) for piece, score in tokenizer["model"]["vocab"][:-1]]
    skimmer = Skimmer(pieces)
    used = Counter(token for example in examples for token in set(skimmer.ids(example.excerpt)))

    def worth(row: int) -> float:
        piece, score = pieces[row]
        names = [unicodedata.name(letter, "") for letter in piece if letter.isalpha()]
        if row < 4 or used[row] >= 3:
            return 0.0
        if not all(name.startswith(SCRIPTS + DENSE_SCRIPTS) for name in names):
            return -np.inf
        if len(piece) == 1 and score > RAREST_CHARACTER:
            return 0.0
        return score + 0.5 * any(name.startswith(DENSE_SCRIPTS) for name in names)

    rows = sorted(sorted(range(len(pieces)), key=worth, reverse=True)[:PIECES])
    return rows, [(pieces[row][0], float(np.float32(pieces[row][1]))) for row in rows]


def save_base(rows: list[int], path: Path) -> None:
    """Matrices in 8 bits, as they will ship."""
    weights = load_file(hf_hub_download(BASE, "model.safetensors"))
    weights[TABLE] = weights[TABLE][rows]
    arrays = {}
    for name, value in weights.items():
        if name.startswith("pooler") or name.endswith("_ids"):
            continue
        arrays[name] = value
        if value.ndim == 2:
            step = np.abs(value).max(axis=1, keepdims=True) / 127
            arrays |= {name: np.rint(value / step).astype(np.int8), f"{name}.step": step}
    np.savez_compressed(path, **arrays)


def save_encoder(work: Path, pieces: list[tuple[str, float]], folder: Path) -> None:
    import torch
    from ctranslate2.converters.transformers import BertLoader

    from refusal_finetune import Network

    network = Network(work)
    with np.load(work / "tuned.npz") as tuned:
        network.load_state_dict({name: torch.tensor(tuned[name]) for name in tuned}, strict=False)
    with torch.no_grad():
        spec = BertLoader().get_model_spec(network.bert)
    spec.register_vocabulary([piece for piece, _ in pieces])
    spec.config.unk_token = "<unk>"
    spec.config.layer_norm_epsilon = network.bert.config.layer_norm_eps
    spec.validate()
    spec.optimize(quantization="int8_float16")
    folder.mkdir(exist_ok=True)
    spec.save(str(folder))
    head = {name: value.numpy() for name, value in network.head.state_dict().items()}
    scores = np.array([score for _, score in pieces], np.float32)
    np.savez_compressed(folder / "head.npz", weights=head["weight"], bias=head["bias"], piece_scores=scores)
