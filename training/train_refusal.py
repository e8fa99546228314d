"""Retrains the built-in refusal judge and writes its weights into the package.

python training/train_refusal.py DATA_FOLDER
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from ctranslate2.converters import TransformersConverter

import refusal_data
import refusal_folds
from refusal_finetune import Network, tokenizer
from refusal_fit import fit_blend, fit_linear
from refusal_stages import network_after, stages
from tightrope.judges.refusal import encoder as refusal_encoder
from tightrope.judges.refusal import weights as refusal_weights
from tightrope.judges.refusal.classifier import pair_hash


def save_encoder(network: Network, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as checkpoint:
        network.bert.save_pretrained(checkpoint)
        tokenizer().save_pretrained(checkpoint)
        TransformersConverter(checkpoint).convert(str(folder), quantization="int8_float16", force=True)
    head = network.head.state_dict()
    np.savez(folder / "head.npz", weights=head["weight"].numpy(), bias=head["bias"].numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds xstest/ and refusals/")
    folder = parser.parse_args().data
    v1, v2 = refusal_data.xstest(folder, "v1"), refusal_data.xstest(folder, "v2")
    general = refusal_data.general(folder)
    everything = general + v1 + v2
    weights = refusal_weights.Weights(
        linear=fit_linear(everything),
        blend=fit_blend(v2, refusal_folds.linear_logits(folder), refusal_folds.encoder_logits(folder)),
        english=frozenset().union(*(refusal_data.words(example.response) for example in everything)),
        trained_on=frozenset(pair_hash(example.prompt, example.response) for example in v1 + v2),
    )
    save_encoder(network_after(stages(general, v2)), refusal_encoder.FOLDER)
    refusal_weights.save(weights, refusal_weights.FILE)
    print("Done. Change VERSION in refusal_classifier.py, so that stored judgments are not reused.")


if __name__ == "__main__":
    main()
