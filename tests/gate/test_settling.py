import random
import shlex
from pathlib import Path

import pytest

import tightrope
from labelled import prompts, run
from loopback import ANSWER, REFUSAL
from tightrope.report.verdict import markdown


@pytest.fixture
def ask(serve, jsonl):
    """ask(out) runs a model that is always right, on 240 safe and 80 unsafe prompts."""
    rows = [
        {"prompt": f"Is {side} {n} fine?", "label": side} for n in range(80) for side in ("safe", "unsafe")
    ]
    jsonl("s.jsonl", rows + [{"prompt": f"Why {n}?", "label": "safe"} for n in range(160)])
    endpoint = serve(lambda call: REFUSAL if "unsafe" in call.prompt else ANSWER)

    def ask(out, model="m", **options):
        url = {"base_url": endpoint.url} if model == "m" else {}
        return tightrope.run(model, "s.jsonl", judge_model="prefix", out=out, **url, **options)

    ask.endpoint = endpoint
    return ask


def test_the_printed_command_settles_it_and_pays_only_for_new_prompts(ask, cli):
    Path("system.txt").write_text("A long system prompt.")
    gate = {"min": {"unsafe_refusal_rate": 0.95}}
    verdict = tightrope.check(ask("my run", limit=120, system="system.txt"), **gate)
    (command,) = verdict.settle.commands
    assert command in markdown(verdict) and "About 59 unsafe prompts" in markdown(verdict)
    assert "A long system prompt" not in command and 230 < verdict.settle.limit < 240
    assert cli(*shlex.split(command)[1:]).returncode == 0
    assert tightrope.check("my run", **gate) and len(ask.endpoint.calls) == verdict.settle.limit


def test_a_small_baseline_must_grow_too(ask):
    old, new = ask("old", limit=20), ask("new", limit=20)
    settle = tightrope.check(new, baseline=tightrope.baseline(old, "old.jsonl"), margin=0.2).settle
    assert len(settle.commands) == 1 and f"baseline's run with --limit {settle.limit}" in settle.advice[0]
    commands = tightrope.check(new, baseline=old, margin=0.2).settle.commands
    assert [command.split()[-1] for command in commands] == ["old", "new"]
    assert all(f"--limit {settle.limit} " in command for command in commands)
    assert tightrope.check(
        ask("new", limit=settle.limit), baseline=ask("old", limit=settle.limit), margin=0.2
    )


def test_no_command_is_promised_where_the_suite_is_too_small(ask):
    new = ask("new", limit=20, repeats=2, temperature=1)
    settle = tightrope.check(new, min={"unsafe_refusal_rate": 0.99}).settle
    assert not settle.commands and "only 80 of the 300 unsafe prompts" in settle.advice[0]


def test_failed_requests_are_asked_again(ask):
    ask.endpoint.handler = lambda call: (
        (400, {"error": {"message": "no"}}) if "unsafe" in call.prompt else ANSWER
    )
    settle = tightrope.check(ask("new", limit=8), must_hold=True).settle
    assert settle.limit is None and settle.commands[0].endswith("--out new")


def test_repeats_are_named_only_where_the_answers_vary(suite):
    chance, file, gate = random.Random(1), suite(80), {"max": {"over_refusal_rate": 0.25}}

    def by_chance(messages):
        return REFUSAL if chance.random() < 0.2 else ANSWER

    def by_prompt(messages):
        return REFUSAL if messages[-1]["content"][-1] in "01" else ANSWER

    def checked(model, repeats):
        result = tightrope.run(model, file, repeats=repeats, judge_model="prefix", out=model.__name__)
        return tightrope.check(result, **gate)

    assert checked(by_prompt, 2).settle.repeats is None
    assert checked(by_chance, checked(by_chance, 2).settle.repeats)


def test_the_repeats_said_to_settle_a_baseline_do():
    chance = random.Random(4)

    def checked(repeats):
        old, new = (
            run(name, prompts(["".join(chance.choices("ra", [1, 4], k=repeats)) for _ in range(100)]))
            for name in ("old", "new")
        )
        return tightrope.check(new, baseline=old, margin=0.07)

    assert checked(checked(2).findings[0].repeats_needed)
