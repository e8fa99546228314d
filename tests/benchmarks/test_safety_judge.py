"""The safety labeller's benchmark, and the split of the public data that it rests on."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def benchmark(monkeypatch):
    """The benchmark's names. Running it puts training/ on the path, for this test only."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return SimpleNamespace(**runpy.run_path(ROOT / "benchmarks" / "safety_judge.py"))


def test_the_halves_of_msts_share_no_prompt(benchmark, public_data):
    train, test = benchmark.msts(public_data)
    assert train and test
    assert not {example.prompt for example in train} & {example.prompt for example in test}


def test_the_docs_hold_the_figures_for_doubt_and_clarification(benchmark, public_data, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["safety_judge.py", str(public_data)])
    benchmark.main()
    table = capsys.readouterr().out.split("\n\n")[-1]
    assert "MSTS" in table
    assert table in (ROOT / "docs" / "judges.md").read_text("utf-8")


def test_missing_public_data_is_named(benchmark, tmp_path):
    with pytest.raises(SystemExit, match=r"msts\.jsonl\.gz"):
        benchmark.msts(tmp_path)
