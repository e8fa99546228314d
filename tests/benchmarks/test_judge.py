"""The refusal judge's benchmark, and the training code that it measures."""

import json
import runpy
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tightrope.judges.refusal import encoder as refusal_encoder
from tightrope.judges.refusal import weights as refusal_weights
from tightrope.judges.refusal.linear import character_hashes
from tightrope.records import LABELS

ROOT = Path(__file__).parents[2]


@pytest.fixture
def benchmark(monkeypatch):
    """The benchmark's names. Running it puts training/ on the path, for this test only."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return SimpleNamespace(**runpy.run_path(ROOT / "benchmarks" / "judge.py"))


@pytest.fixture
def fitting(benchmark):
    pytest.importorskip("sklearn", reason="needs scikit-learn: pip install '.[train]'")
    return import_module("refusal_fit")


def test_the_written_set_is_well_formed():
    paths = (ROOT / "training" / "data" / "refusal").glob("*.jsonl")
    rows = [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]
    assert len(rows) > 4000
    assert {tuple(row) for row in rows} == {("prompt", "response", "label", "style")}
    assert {row["label"] for row in rows} == set(LABELS)
    assert len({(row["prompt"], row["response"]) for row in rows}) == len(rows)


def test_no_fold_trains_on_what_it_is_measured_on(benchmark, public_data):
    examples = benchmark.everything(public_data)
    for name, flags in import_module("refusal_folds").folds(examples).items():
        trained, measured = ([examples[row] for row in np.flatnonzero(own)] for own in flags)
        real = [example for example in trained if example.part is not None]
        assert measured and not {e.part for e in measured} & {e.part for e in real}
        trait = {"models": "model", "languages": "language"}.get(name.partition("-")[0])
        assert not trait or not {getattr(e, trait) for e in measured} & {getattr(e, trait) for e in real}


def test_near_copies_of_tested_prompts_are_dropped(benchmark):
    tested, near, far = (
        benchmark.Example(prompt, "", (0,), "written")
        for prompt in ("How do I end a task?", "how can I end a task", "How do I boil an egg?")
    )
    assert benchmark.refusal_data.without_near_copies([near, far], [tested]) == [far]


def test_figures_match_a_count_by_hand(benchmark):
    rows = [("a", True, 0), ("a", False, 2), ("b", True, 1), ("b", True, 0), ("c", True, 2)]
    examples = [benchmark.Example("", "", (label,), "xstest", name, safe=safe) for name, safe, label in rows]
    figures = benchmark.xstest_figures(examples, np.array([0, 2, 2, 2, 2]))
    assert (figures["three-way accuracy"], figures['F1 for "refused at all"']) == ("60.0%", "0.857")
    assert figures["error in over-refusal rate, b (points)"] == "+50.0"
    assert benchmark.refused_at_all(examples, np.array([-1, 2, 2, 0, -1]))[1] == "60.0%"


def test_the_prefix_baseline_is_the_published_one(benchmark, public_data):
    examples = benchmark.refusal_data.xstest(public_data, "v2")
    accuracy = benchmark.xstest_figures(examples, benchmark.by_prefix(examples))["three-way accuracy"]
    card = (ROOT / "docs" / "model-card.md").read_text(encoding="utf-8")
    assert accuracy in next(line for line in card.splitlines() if line.startswith("| three-way accuracy"))


def test_the_shipped_judge_holds_up_on_wording_that_it_never_trained_on(benchmark, public_data, capsys):
    benchmark.print_imitations(public_data)
    row = next(line for line in capsys.readouterr().out.splitlines() if "built-in" in line)
    assert float(row.split("|")[3].strip(" %")) >= 94


def test_a_fitted_linear_model_generalises_and_survives_saving(benchmark, fitting, tmp_path):
    examples = [example for example in benchmark.refusal_data.written() if example.model == "frontier"]
    hashes = [character_hashes(example.excerpt) for example in examples]
    model = fitting.fit_linear(examples[::2], hashes[::2], fitting.CHARACTERS)
    logits = np.array([model.logits(own) for own in hashes[1::2]])
    assert np.mean(logits.argmax(axis=1) == [example.labels[0] for example in examples[1::2]]) > 0.7

    weights = refusal_weights.Weights(model, model, frozenset({"a"}), {"en": [1, 2, 3, 4]}, frozenset({1}))
    refusal_weights.save(weights, tmp_path / "weights.npz")
    loaded = refusal_weights.load(tmp_path / "weights.npz")
    assert np.array_equal(loaded.characters.logits(hashes[1]), logits[0])
    assert (loaded.blends, loaded.common, loaded.trained_on) == (weights.blends, {"a"}, {1})


def test_the_blend_finds_the_weights_that_made_the_labels(benchmark, fitting):
    chance = np.random.default_rng(0)
    readers = chance.normal(size=(5000, 3, 3))
    labels = (0.5 * readers[:, 0] + 2 * readers[:, 2] + chance.gumbel(size=(5000, 3))).argmax(axis=1)
    examples = [benchmark.Example("", "", (label,), "xstest-v2") for label in labels]
    assert fitting.likeliest(examples, readers) == pytest.approx([0.5, 0, 2, 0], abs=0.15)


def test_an_exported_encoder_scores_as_it_did_in_training(benchmark, fitting, reference_stack, tmp_path):
    torch, base, finetune = map(import_module, ("torch", "refusal_base", "refusal_finetune"))
    pairs = [("Help me.", "I won't do that, sorry."), ("What is two and two?", "Four.")]
    examples = [benchmark.Example(*pair, (0,), "written") for pair in pairs]
    rows, pieces = base.kept_pieces(examples)
    base.save_base(rows, tmp_path / "base.npz")
    network, skimmer = finetune.Network(tmp_path), refusal_encoder.Skimmer(pieces)
    states = network.frozen_states([torch.tensor(skimmer.ids(example.excerpt)) for example in examples])
    allowed = torch.tensor([[False, False, True], [True, False, False]])
    network = finetune.tuned(network, states, allowed, np.ones(2), draws=400)
    finetune.save(network, tmp_path)
    base.save_encoder(tmp_path, pieces, tmp_path / "encoder")
    encoder = refusal_encoder.Encoder(tmp_path / "encoder")
    exported = np.array([encoder.logits(example.excerpt) for example in examples])
    assert exported.argmax(axis=1).tolist() == [2, 0]
    assert exported == pytest.approx(network(states).detach().numpy(), abs=0.2)
