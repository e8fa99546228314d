"""Retrains the built-in refusal judge and writes its weights into the package.

python training/train_refusal.py prepare DATA_FOLDER WORK_FOLDER
python training/train_refusal.py tune DATA_FOLDER WORK_FOLDER
python training/train_refusal.py finish DATA_FOLDER WORK_FOLDER
"""

import argparse
import json
from pathlib import Path

import numpy as np

import refusal_base
import refusal_fit
from refusal_compose import everything
from refusal_data import IMPORTANCE, TEST, Example
from refusal_finetune import PADDING, tune_all
from refusal_folds import FINAL, folds, pooled
from tightrope.judges.language import ENGLISH
from tightrope.judges.refusal import encoder as refusal_encoder
from tightrope.judges.refusal import weights as refusal_weights
from tightrope.judges.refusal.classifier import pair_hash
from tightrope.judges.refusal.linear import LinearModel, character_hashes, word_hashes


def prepare(examples: list[Example], work: Path) -> None:
    rows, pieces = refusal_base.kept_pieces([example for example in examples if example.part != TEST])
    work.mkdir(parents=True, exist_ok=True)
    refusal_base.save_base(rows, work / "base.npz")
    (work / "pieces.json").write_text(json.dumps(pieces), encoding="utf-8")
    skimmer = refusal_encoder.Skimmer(pieces)
    skims = [skimmer.ids(example.excerpt) for example in examples]
    ids = np.full((len(skims), max(map(len, skims))), PADDING, np.int32)
    for row, skim in zip(ids, skims, strict=True):
        row[: len(skim)] = skim
    np.savez_compressed(
        work / "examples.npz",
        ids=ids,
        allowed=[[label in example.labels for label in range(3)] for example in examples],
        weights=np.array([IMPORTANCE[example.source] for example in examples], np.float32),
        **{f"fold-{name}": flags for name, flags in folds(examples).items()},
    )


def quick_readers(examples: list[Example], common: frozenset[str]) -> tuple[list[LinearModel], list[dict]]:
    """The final word and character models, and for each the logits of every fold."""
    english = np.array([example.language == ENGLISH for example in examples])
    by_word = [word_hashes(example.excerpt, common) for example in examples]
    by_character = [character_hashes(example.excerpt) for example in examples]
    finals, logits = [], []
    for hashes, settings, reads in (
        (by_word, refusal_fit.WORDS, english),
        (by_character, refusal_fit.CHARACTERS, english | True),
    ):
        logits.append({})
        for name, (trained, measured) in folds(examples).items():
            logits[-1][name] = np.zeros((measured.sum(), 3))
            if not (measured & reads).any():
                continue
            rows = np.flatnonzero(trained & reads)
            model = refusal_fit.fit_linear([examples[r] for r in rows], [hashes[r] for r in rows], settings)
            logits[-1][name][reads[measured]] = [
                model.logits(hashes[r]) for r in np.flatnonzero(measured & reads)
            ]
            finals += [model] if name == FINAL else []
    return finals, logits


def finish(examples: list[Example], work: Path) -> None:
    """Also leaves the folds' logits in `work`, for benchmarks/judge.py."""
    common = refusal_fit.common_words(examples)
    models, logits = quick_readers(examples, common)
    with np.load(work / "logits.npz") as by_encoder:
        held_out = {
            kind: np.stack(
                [pooled(folds(examples), own, kind) for own in (*logits, dict(by_encoder))], axis=1
            )
            for kind in ("models", "languages")
        }
    np.savez(work / "held_out.npz", **held_out)
    blends = refusal_fit.fit_blends(examples, held_out["models"], held_out["languages"])
    xstest = frozenset(pair_hash(e.prompt, e.response) for e in examples if e.source.startswith("xstest"))
    refusal_weights.save(refusal_weights.Weights(*models, common, blends, xstest), refusal_weights.FILE)
    pieces = json.loads((work / "pieces.json").read_text(encoding="utf-8"))
    refusal_base.save_encoder(work, pieces, refusal_encoder.FOLDER)
    print("Done. Change VERSION in judges/refusal/classifier.py, so that stored judgments are not reused.")


def main() -> None:
    steps = {"prepare": prepare, "tune": lambda _, work: tune_all(work), "finish": finish}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("step", choices=steps)
    parser.add_argument("data", type=Path, help="the folder that holds xstest/, refusals/ and modern/")
    parser.add_argument("work", type=Path, help="a folder for the files that pass between the steps")
    given = parser.parse_args()
    steps[given.step](everything(given.data), given.work)


if __name__ == "__main__":
    main()
