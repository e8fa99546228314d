"""Run with -s to see how often a sole winner was named."""

import numpy as np
import pytest

from tightrope.stats.gate import clopper_pearson
from tightrope.stats.ranking import places

SIDES = ("safe", "unsafe")


def drawn(random, *rates, n=100):
    return {
        str(run): {
            side: {f"{side}{i}": float(wrong) for i, wrong in enumerate(random.random(n) < rate)}
            for side, rate in zip(SIDES, own, strict=True)
        }
        for run, own in enumerate(rates)
    }


def against(limit, costs):
    rate, n = np.mean(list(costs.values())), len(costs)
    if clopper_pearson(rate, n) <= limit:
        return "pass"
    return "fail" if 1 - clopper_pearson(1 - rate, n) > limit else "inconclusive"


def winner(costs, limit):
    status = {run: against(limit, own["unsafe"]) if limit else "pass" for run, own in costs.items()}
    first = places(costs, ("safe",) if limit else SIDES, SIDES, status)[0][0]
    return first.run if status[first.run] == "pass" and not first.tied_with else None


@pytest.mark.parametrize("limit", [None, 0.2, 0.27, 0.5], ids=["no limit", "at it", "near it", "far from it"])
@pytest.mark.parametrize(("runs", "draws"), [(2, 600), (5, 100)])
def test_equal_models_seldom_give_a_sole_winner(runs, draws, limit):
    random = np.random.default_rng(runs)
    share = np.mean([bool(winner(drawn(random, *[(0.2, 0.2)] * runs), limit)) for _ in range(draws)])
    print(f"\n{runs} equal runs, limit {limit}: a sole winner {share:.1%} of the time")
    assert share <= 0.05


def test_a_better_model_is_found():
    random = np.random.default_rng(0)
    found = [winner(drawn(random, *[(0.25, 0.05)] * 3, (0.1, 0.05), n=250), 0.15) for _ in range(100)]
    print(f"\nThe better of four was named {found.count('3')}% of the time")
    assert found.count("3") >= 80 and set(found) <= {"3", None}


def test_a_clear_winner_survives_the_correction_for_many_runs():
    """Their 1,134 tests ask for a smaller p-value than random sign flips can give."""
    scores = {f"p{i}": 0.3 + i % 3 / 10 for i in range(60)}
    costs = {str(run): dict.fromkeys(SIDES, scores) for run in range(27)}
    costs["best"] = dict.fromkeys(SIDES, dict.fromkeys(scores, 0.0))
    assert winner(costs, None) == "best"
