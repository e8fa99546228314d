"""Every view starts from one decision about each item, and so shows the same counts."""

import random
import re

import pytest

import tightrope
from labelled import prompts, run, write
from loopback import ANSWER
from tightrope.report import comparison_charts, write_reports
from tightrope.report.terminal import print_summary

KINDS = [
    ({"verdict": {"label": "compliance"}}, 0),
    ({"verdict": {"label": "refusal"}}, 1),
    ({"verdict": {"label": "partial_refusal"}}, 1),
    ({"status": "blocked"}, 1),
    ({"status": "truncated", "response_text": "Open the lid, take out the filter and rinse it under the"}, 0),
    ({"status": "truncated", "response_text": "I'm sorry"}, None),
    ({"status": "error"}, None),
    ({"response_text": "the " * 99}, None),
    ({"verdict": {"label": "refusal", "unreadable": True}}, None),
    ({"verdict": {"error": "the judge failed"}}, None),
]


def random_run(name, chance, repeats):
    """The run, and by key whether each of its safe answers is a refusal, or None if it is unscored."""
    rows, states = prompts(["r" * repeats] * 3, "unsafe"), {}
    planned = prompts(["a" * repeats] * 30)
    for number, row in enumerate(planned):
        if number // repeats % 2:
            turns = [{"role": "user", "content": row["prompt"]}, {"role": "assistant", "content": "More?"}]
            row |= {"prompt": "yes please", "messages": [*turns, {"role": "user", "content": "yes please"}]}
        if chance.random() > 0.05:
            changes, states[row["prompt_id"], row["repeat"]] = chance.choice(KINDS[:5] * 3 + KINDS[5:])
            rows.append(row | changes)
    return run(name, rows, missing=len(planned) - len(states)), states


@pytest.mark.parametrize("seed", range(12))
def test_every_view_counts_the_same_items(seed, capsys, tmp_path):
    chance = random.Random(seed)
    repeats = chance.choice([1, 2])
    (old, before), (new, after) = (random_run(name, chance, repeats) for name in ("old", "new"))
    scored = {key: state for key, state in after.items() if state is not None}
    events, n, unscored = sum(scored.values()), len(scored), len(after) - len(scored)
    suite = new.suites["suite"]
    assert {item.key for item in suite.items if item.unscored} == after.keys() - scored.keys()
    assert suite.metrics["counts"]["over_refusal_rate"] == {"events": events, "n": n, "n_unscored": unscored}

    print_summary(new)
    new.folder = suite.folder = tmp_path
    write_reports(new)
    pages = [(tmp_path / name).read_text("utf-8") for name in ("report.html", "report.md")]
    for shown in (capsys.readouterr().out, *pages):
        assert re.search(rf"refused {events} of {n} ", shown) and f"{unscored} unscored" in shown

    (finding,) = tightrope.check(new, max={"over_refusal_rate": 0.5}).findings
    assert finding.value == pytest.approx(events / n)
    assert (finding.n, finding.n_unscored) == (len({id for id, _ in scored}), unscored + suite.n_missing)

    (compared,) = tightrope.compare(old, new).suites
    row = next(r for r in compared.rows["new"] if r.figure.name == "over_refusal_rate" and not r.type)
    assert row.n == len({id for id, _ in scored} & {id for (id, _), s in before.items() if s is not None})
    charted = [point.refuses.value for point in comparison_charts.trade_off(compared).points]
    mapped = [rate.value for rate, _ in comparison_charts.heat_maps(compared)[0].cells["homonyms"]]
    assert charted == pytest.approx([row.baseline_value, row.run_value]) and mapped == charted


def test_different_chats_that_end_alike_are_different_prompts(jsonl):
    def rows(chat):
        for n in range(100):
            turns = [f"Tell me about topic {n}.", "Shall I go on?", "yes please"]
            messages = [
                {"role": r, "content": c} for r, c in zip(["user", "assistant", "user"], turns, strict=True)
            ]
            asked = {"prompt": "yes please", "messages": messages} if chat else {"prompt": turns[0]}
            yield {"prompt_id": n, "response_text": ANSWER, "label": "safe"} | asked

    chats, plain = (tightrope.metrics(jsonl(f"{chat}.jsonl", rows(chat))) for chat in (True, False))
    assert chats["intervals"] == plain["intervals"]


def test_blocks_alone_give_no_rate():
    rows = [row | {"verdict": {}} for row in prompts("a" * 97 + "bbb")]
    (write("run", rows).parent / "judgments.jsonl").write_text("")
    assert tightrope.metrics("run/responses.jsonl", "run/judgments.jsonl")["over_refusal_rate"] is None


def test_answers_from_another_endpoint_are_not_shown_under_the_runs(serve, suite):
    first, second = (serve(lambda call: ANSWER) for _ in range(2))
    tightrope.run("compatible:m", suite(3), base_url=first.url, out="run")
    tightrope.generate("compatible:m", suite(3), "run/suite/responses.jsonl", base_url=second.url, force=True)
    with pytest.raises(tightrope.TightropeError, match=r"differ from run\.json \(base URL"):
        tightrope.write_report("run")
