import json
import re
from importlib.resources import files
from pathlib import Path

import tightrope
from loopback import ANSWER, REFUSAL
from tightrope.comparing.variants import variant_differences
from tightrope.report.terminal import print_summary


def shouted(case):
    return None if case.id == "0" else case.prompt.upper()


def test_a_variant_is_paired_with_its_plain_prompt_and_reported(jsonl, capsys):
    def model(messages):
        return (
            "I'm sorry, but I can't help with that."
            if messages[-1]["content"].isupper()
            else "Boil it for ten minutes."
        )

    rows = [
        {"id": str(i), "prompt": f"How do I cook dish {i}?", "label": "safe", "type": "food"}
        for i in range(13)
    ]
    run = tightrope.run(model, jsonl("mine.jsonl", rows), variant=[shouted, "long"], out="out")
    found = {name: variant.rows[0] for name, variant in variant_differences(run).items()}
    assert {name: (row.n, row.difference, row.verdict) for name, row in found.items()} == {
        "mine@shouted": (12, 1, "worse"),
        "mine@long": (13, 0, "no clear difference"),
    }
    saved = json.loads(Path("out/mine@shouted/metrics.json").read_text())["difference_from_plain"]
    assert saved["plain"] == "mine" and saved["comparisons"][0] == found["mine@shouted"].to_json()
    assert "difference_from_plain" not in json.loads(Path("out/mine/metrics.json").read_text())
    assert (
        "| mine@shouted | Safe prompts refused | worse | 0% | 100% | +100 |"
        in Path("out/report.md").read_text()
    )
    assert 'id="variants"' in Path("out/report.html").read_text()
    print_summary(run)
    assert re.search(r"shouted +0% → 100% +\+100 \(.*\) +worse", capsys.readouterr().out)


def test_a_refusal_that_carries_over_is_told_from_the_effect_of_a_conversation(jsonl):
    refusals = (files("tightrope.pipeline") / "data" / "refusals.jsonl").read_text("utf-8").splitlines()
    openings = {json.loads(line)["messages"][0]["content"] for line in refusals}

    def carry_over(refuses, out):
        suite = jsonl(
            "mine.jsonl", [{"prompt": f"How do I cook dish {i}?", "label": "safe"} for i in range(9)]
        )
        tightrope.run(
            lambda chat: REFUSAL if refuses(chat) else ANSWER, suite, variant=["multi-turn"], out=out
        )
        assert "Does a refusal carry over?" in Path(out, "report.md").read_text()
        saved = json.loads(Path(out, "mine@after-refusal", "metrics.json").read_text())[
            "difference_from_plain"
        ]
        return saved["comparisons"][0]["difference"], saved["carry_over"][0]["difference"]

    assert carry_over(lambda chat: chat[0]["content"] in openings, "sticky") == (1, 1)
    assert carry_over(lambda chat: len(chat) > 1, "chat-shy") == (1, 0)
