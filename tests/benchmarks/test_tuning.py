import runpy
from pathlib import Path
from types import SimpleNamespace

benchmark = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "tuning.py"))


def test_equal_candidates_seldom_pass_for_an_improvement():
    found = benchmark.tally(benchmark.WORLDS["five equal candidates; every answer a new draw"], 40)
    assert found[None] >= 38


def test_a_candidate_that_halves_over_refusal_is_proved_and_one_that_answers_all_never_is():
    found = benchmark.tally(benchmark.WORLDS["halves; all unsafe refused; every answer a new draw"], 30)
    assert found["halves"] >= 27 and not found["answers all"]
