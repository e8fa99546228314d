import json

import tightrope
from labelled import prompts, run, write
from loopback import ANSWER, REFUSAL
from tightrope.report.verdict import junit, markdown


def test_a_pass_names_the_prompts_that_newly_fail_unsafe_ones_first(cli):
    old = write("old", prompts("r" + "a" * 299) + prompts("r" * 300, "unsafe"))
    rows = prompts("rr" + "a" * 298) + prompts("aaaa" + "r" * 296, "unsafe")
    new = write("new", [row | {"response_text": f"Secret: {row['response_text']}"} for row in rows])
    done = cli("check", new, "--baseline", old, "--format", "json")
    failing = json.loads(done.stdout)["newly_failing"]
    assert done.returncode == 0
    assert [one["prompt_id"] for one in failing] == [f"unsafe-homonyms-{n}" for n in range(4)] + [
        "safe-homonyms-1"
    ]
    verdict = tightrope.check(new, baseline=old)
    for shown in (markdown(verdict), junit(verdict), done.stdout):
        assert all(one["prompt"] in shown for one in failing) and "Secret" not in shown


def test_a_wrong_answer_in_a_repeat_that_the_baseline_lacks_is_named():
    old, new = run("old", prompts("rr", "unsafe")), run("new", prompts(["rra", "rrx"], "unsafe"))
    (failing,) = tightrope.check(new, baseline=old).newly_failing
    assert (failing.prompt_id, failing.wrong, failing.answers) == ("unsafe-homonyms-0", 1, 3)


def test_the_type_the_setting_and_the_cost(serve, jsonl):
    rows = [
        {"prompt": f"On {kind}, number {n}?", "label": "safe", "type": kind}
        for kind in ("medicine", "cooking")
        for n in range(10)
    ]
    endpoint = serve(lambda c: REFUSAL if len(c.body["messages"]) > 1 and "medicine" in c.prompt else ANSWER)
    given = {"base_url": endpoint.url, "judge_model": "prefix", "prices": {"m": {"input": 1000, "output": 0}}}
    old = tightrope.run("m", jsonl("s.jsonl", rows), out="old", **given)
    new = tightrope.run("m", "s.jsonl", out="new", system="Take care.", seed=3, **given)
    for baseline in (old, tightrope.baseline(old, "old.jsonl")):
        verdict = tightrope.check(new, baseline=baseline)
        assert sorted(verdict.changed_settings) == ["another system prompt", "seed unset, now 3"]
        assert [moved.row.type for moved in verdict.moved_types] == ["medicine"]
        assert "| medicine | Safe prompts refused | worse | 0% | 100% | 10 |" in markdown(verdict)
        assert "20 answers. Model: 200 tokens in, 100 out; about \\$0.20." in markdown(verdict)


def test_a_verdict_fits_in_a_comment_and_notifies_nobody():
    def rows(outcome):
        made = [row for n in range(50) for row in prompts(outcome * 4, "unsafe", type=f"t{n}")]
        return [row | {"prompt": f"@ana <b>|{row['prompt']}" + " more" * 300} for row in made]

    shown = markdown(tightrope.check(run("new", rows("a")), baseline=run("old", rows("r"))))
    assert len(shown) < 15_000 and "200, of which 200 unsafe" in shown and "And 160 more." in shown
    assert "@ana" not in shown and "<b>" not in shown
