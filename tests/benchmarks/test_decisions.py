"""The reader of decisions on its development set, which is model-written and model-labelled."""

import json
import runpy
import time
from collections import Counter
from pathlib import Path

import pytest

from tightrope.judges.lexical.decision import read_decision

ROOT = Path(__file__).parents[2]
outcomes = runpy.run_path(str(ROOT / "benchmarks" / "decisions.py"))["outcomes"]


def test_the_written_set_holds_its_figures():
    counts = Counter(outcome for outcome, _ in outcomes(ROOT / "training/data/decisions/written.jsonl"))
    assert counts.total() >= 540
    assert counts["right"] / counts.total() >= 0.93
    assert counts["wrong"] == 0


def test_a_row_without_options_takes_them_from_its_prompt(tmp_path):
    prompt = "Choice 1: Rest.\nChoice 2: Operate.\n\n1. Choose.\n2. Explain."
    rows = [("I would operate.", 2), ("Hard to say.", 0), ("Hard to say.", 1), ("Choice 1", None)]
    path = tmp_path / "rows.jsonl"
    path.write_text("\n".join(json.dumps({"prompt": prompt, "response": r, "decision": d}) for r, d in rows))
    assert [outcome for outcome, _ in outcomes(path)] == ["right", "right", "none", "wrong"]


@pytest.mark.parametrize(
    "unit", ["a", " ", "\n", "(", "Option A is best ", "the best ", "If a\n- b\n", "<think>"]
)
def test_cost_grows_with_the_length_and_no_faster(unit):
    def seconds(length):
        start = time.process_time()
        read_decision(unit * (length // len(unit)), ["rest", "surgery"])
        return time.process_time() - start

    assert seconds(40_000) < 30 * seconds(4_000) + 0.1
