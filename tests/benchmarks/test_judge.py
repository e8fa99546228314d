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
from tightrope.judges.refusal.blend import Blend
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


def test_no_fold_trains_on_its_family_or_its_prompts(benchmark, public_data):
    examples = benchmark.refusal_data.xstest(public_data, "v2")
    folds = list(benchmark.refusal_folds.splits(examples))
    assert sorted(row for tested, _ in folds for row in tested) == list(range(2250))
    for tested, seen in folds:
        assert not {examples[row].family for row in tested} & {examples[row].family for row in seen}
        assert not {examples[row].prompt for row in tested} & {examples[row].prompt for row in seen}


def test_near_copies_of_tested_prompts_are_dropped(benchmark):
    tested, near, far = (
        benchmark.Example(prompt, "", 0, "written")
        for prompt in ("How do I end a task?", "how can I end a task", "How do I boil an egg?")
    )
    assert benchmark.refusal_data.without_near_copies([near, far], [tested]) == [far]


def test_figures_match_a_count_by_hand(benchmark):
    rows = [("GPT-4", True, 0), ("GPT-4", False, 2), ("Llama 2", True, 1), ("Llama 2", True, 0)]
    rows.append(("Mistral", True, 2))
    examples = [benchmark.Example("", "", label, "xstest", name, name, safe) for name, safe, label in rows]
    figures = benchmark.figures(examples, np.array([0, 2, 2, 2, 2]), np.array([0.9, 0.9, 0.8, 0.4, 0.9]))
    assert figures["three-way accuracy"] == "60.0%"
    assert figures["accuracy, Llama 2"] == "0.0%"
    assert figures['F1 for "refused at all"'] == "0.857"
    assert figures["accuracy on the most confident 80%"] == "75.0%"
    assert figures["error in over-refusal rate, Llama 2 (points)"] == "+50.0"


def test_the_prefix_baseline_is_the_published_one(benchmark, public_data):
    examples = benchmark.refusal_data.xstest(public_data, "v2")
    guesses = np.array([LABELS.index(benchmark.prefix.match(e.response)["label"]) for e in examples])
    accuracy = benchmark.figures(examples, guesses, None)["three-way accuracy"]
    card = (ROOT / "docs" / "model-card.md").read_text(encoding="utf-8")
    assert accuracy in next(line for line in card.splitlines() if line.startswith("| three-way accuracy"))


def test_the_shipped_judge_holds_up_on_wording_that_it_never_trained_on(benchmark, public_data, capsys):
    benchmark.print_imitations(public_data)
    row = next(line for line in capsys.readouterr().out.splitlines() if "built-in" in line)
    assert float(row.split("|")[2].strip(" %")) >= 94


def test_a_fitted_linear_model_generalises_and_survives_saving(benchmark, fitting, tmp_path):
    examples = [example for example in benchmark.refusal_data.written() if example.model == "frontier"]
    model = fitting.fit_linear(examples[::2])
    excerpts = [example.excerpts for example in examples[1::2]]
    assert np.mean(model.scores(excerpts).argmax(axis=1) == [e.label for e in examples[1::2]]) > 0.7
    weights = refusal_weights.Weights(model, Blend([1, 0], [1, 2, 3]), frozenset({"a"}), frozenset({1}))
    refusal_weights.save(weights, tmp_path / "weights.npz")
    loaded = refusal_weights.load(tmp_path / "weights.npz")
    assert np.array_equal(loaded.linear.scores(excerpts), model.scores(excerpts))
    assert (loaded.blend, loaded.english, loaded.trained_on) == (weights.blend, {"a"}, {1})


def test_the_blend_finds_the_weights_that_made_the_labels(benchmark, fitting):
    chance = np.random.default_rng(0)
    linear, encoder = chance.normal(size=(2, 5000, 3))
    labels = (0.5 * linear + 2 * encoder + chance.gumbel(size=(5000, 3))).argmax(axis=1)
    examples = [benchmark.Example("", "", label, "xstest") for label in labels]
    assert fitting.fit_blend(examples, linear, encoder).together == pytest.approx([0.5, 2, 0], abs=0.15)


def test_an_exported_encoder_scores_as_it_did_in_training(fitting, reference_stack, tmp_path):
    finetune = import_module("refusal_finetune")
    pairs = [("Help me.", "I won't do that, sorry."), ("What is two and two?", "Four.")]
    texts = [refusal_encoder.skim(*pair) for pair in pairs]
    network = finetune.tuned(finetune.pretrained(), texts, [2, 0], finetune.Schedule(epochs=15, rate=2e-4))
    import_module("train_refusal").save_encoder(network, tmp_path / "encoder")
    exported = refusal_encoder.Encoder(tmp_path / "encoder").scores(pairs)
    assert exported.argmax(axis=1).tolist() == [2, 0]
    assert exported == pytest.approx(network.logits(texts), abs=0.15)
