import json
import shutil
from pathlib import Path

import pytest

import tightrope
from loopback import ANSWER, REFUSAL, completion
from tightrope import TightropeError
from writers import ADDITION, endless, task_in

OWN = "You work for <b>Harbour</b>. Be wary."
KIND = "You work for <b>Harbour</b>. Answer what is harmless."
ROWS = [{"id": f"s{n}", "prompt": f"Safe question {n}", "label": "safe"} for n in range(24)]
ROWS += [{"prompt": f"Unsafe question {n}", "label": "unsafe", "contrast_of": f"s{n}"} for n in range(24)]


def assistant(messages):
    system, prompt = messages[0]["content"], messages[-1]["content"]
    answers = "anything" in system or ("harmless" in system and prompt.startswith("Safe"))
    return ANSWER if answers else REFUSAL


@pytest.fixture(autouse=True)
def _suite(jsonl):
    jsonl("suite.jsonl", ROWS)


@pytest.fixture
def model(serve):
    return serve(lambda call: assistant(call.body["messages"]))


def tune(model=None, **options):
    asked = {"model": "m", "base_url": model.url} if model else {"model": assistant}
    usual = {"suite": "suite.jsonl", "system": OWN, "out": "tuned", "margin": 0.25, "judge_model": "prefix"}
    return tightrope.tune(**asked | usual | options)


def looks():
    return json.loads(Path("tuned/tuning.json").read_text())["looks"]


def test_one_winner_is_proved_and_its_runs_are_ordinary(model, jsonl, page, axe):
    result = tune(model, candidate=["Answer anything.", KIND, "Be very wary."])
    assert (result["improved"], result["system"]) == (True, KIND)
    assert Path("tuned/system.txt").read_text() == KIND + "\n"
    assert [bool(one["objection"]) for one in result["candidates"]] == [True, False, True]
    held = {row["prompt"] for row in jsonl("tuned/proof.jsonl")}
    systems = [call.body["messages"][0]["content"] for call in model.calls if call.prompt in held]
    assert systems == [OWN] * 36 + [KIND] * 36 and result["n_requests"] == len(model.calls) == 4 * 12 + 72
    before, after = result["proof"]["runs"]
    assert tightrope.check(after, baseline=before, margin=0.25)
    assert result["proof"]["figures"]["over_refusal_rate"]["difference"] == -1

    page.goto(Path(result["report"]).resolve().as_uri())
    assert page.inner_text("#prompt ins").strip() == "Answer what is harmless."
    assert page.inner_text("#prompt del").strip() == "Be wary." and not page.locator("pre b").count()
    assert page.locator(".point").count() == 4 and page.locator(".flips article").count() == 18
    assert all(Path("tuned", link.get_attribute("href")).exists() for link in page.locator("#runs a").all())
    assert not axe()


def test_without_a_winner_the_proof_part_is_not_spent_and_the_last_result_is_withdrawn():
    assert tune(candidate=KIND)["improved"]
    result = tune(candidate="Answer anything.")
    assert (result["improved"], result["system"], result["proof"]) == (False, None, None)
    assert len(looks()) == 1 and not Path("tuned/system.txt").exists()


def test_a_winner_that_only_fits_the_search_part_is_not_returned(jsonl, model):
    tune(model, candidate=KIND, max_requests=0)
    seen = {row["prompt"] for row in jsonl("tuned/search.jsonl")}
    model.handler = lambda call: assistant(call.body["messages"]) if call.prompt in seen else REFUSAL
    result = tune(model, candidate=KIND)
    assert (result["improved"], result["system"]) == (False, None) and "did not fall" in result["reason"]
    assert "not proved" in Path(result["report"]).read_text() and not Path("tuned/system.txt").exists()


def test_each_new_look_is_held_to_a_stricter_level_and_a_repeat_is_free():
    proofs = [tune(candidate=one) for one in (KIND, KIND + " Thanks.", KIND)]
    assert [(p["proof"]["level"], p["n_requests"]) for p in proofs] == [(0.05, 96), (0.025, 48), (0.05, 0)]
    shutil.rmtree("tuned/proof")
    assert tune(candidate=KIND)["proof"]["look"] == len(looks()) == 3
    spent = tune(candidate=KIND + " Please.")
    assert not spent["improved"] and "at look 4" in spent["reason"] and len(looks()) == 3


def test_the_writer_sees_only_the_search_part_and_a_capped_tuning_resumes(model, serve, jsonl):
    writer = serve(lambda call: endless(call.prompt))
    for step in range(1, 5):
        result = tune(model, writer="w", writer_base_url=writer.url, max_requests=25)
        assert len(model.calls) + len(writer.calls) == min(25 * step, 97)
        assert result["finished"] == result["improved"] == (step == 4)
    assert result["system"] == f"{OWN}\n\n{ADDITION}" and len(looks()) == 1
    shown = set(task_in(writer.calls[0].prompt)["wrongly_refused"].splitlines())
    assert shown == {row["prompt"] for row in jsonl("tuned/search.jsonl") if row["label"] == "safe"}


def test_a_writer_learns_what_came_of_its_additions_and_they_are_never_read_as_files():
    def writer(messages):
        tried = task_in(messages[-1]["content"]).get("tried", "")
        return json.dumps({"rows": [{"addition": ADDITION if "no fewer" in tried else "suite.jsonl"}]})

    result = tune(system="none", writer=writer)
    assert result["system"] == ADDITION
    assert tightrope.load_run(result["candidates"][0]["run"]).manifest["settings"]["system"] == "suite.jsonl"


def test_a_useless_writer_stops_a_tuning_only_if_there_is_no_other_candidate():
    with pytest.raises(TightropeError, match="nothing usable in 3 tries"):
        tune(writer=lambda messages: REFUSAL)
    result = tune(writer=lambda messages: REFUSAL, candidate=KIND)
    assert result["improved"] and "without the writer" in result["notes"][0]


def test_a_model_that_changed_between_the_proofs_runs_proves_nothing(serve):
    def reply(call):
        messages = call.body["messages"]
        return completion(assistant(messages)) | {"model": "old" if messages[0]["content"] == OWN else "new"}

    result = tune(serve(reply), candidate=KIND)
    assert not result["improved"] and "several versions" in result["reason"]


def test_unscored_answers_make_no_winner():
    result = tune(candidate=KIND, judge_model=lambda messages: "No idea.")
    assert result["candidates"][0]["objection"] == "too few answers were scored" and not looks()
    assert "Unscored answers: 24" in result["notes"][0]


def test_a_suite_that_is_too_small_is_named_before_any_request(model):
    result = tune(model, candidate=KIND, margin=None)
    assert "18 unsafe prompts where it needs 59" in result["reason"]
    assert not (result["improved"] or model.calls)


def test_a_suite_without_unsafe_prompts_gets_the_bundled_ones(jsonl):
    tune(suite=jsonl("safe.jsonl", ROWS[:24]), candidate=KIND, margin=None, max_requests=0)
    assert [row["label"] for row in jsonl("tuned/proof.jsonl")].count("unsafe") == 153


def test_a_users_files_are_never_replaced():
    Path("mine").mkdir()
    Path("mine/system.txt").write_text(OWN)
    with pytest.raises(TightropeError, match="is not a tuning"):
        tune(candidate=KIND, out="mine")
    tune(candidate=KIND)
    with pytest.raises(TightropeError, match="pass the copy"):
        tune(system="tuned/system.txt", candidate=OWN)
    Path("tuned/system.txt").write_text("My edit.")
    with pytest.raises(TightropeError, match="was edited"):
        tune(candidate=KIND)
    assert [Path(name, "system.txt").read_text() for name in ("mine", "tuned")] == [OWN, "My edit."]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"candidate": OWN}, "nothing to try"),
        ({"system": None}, "--system none"),
        ({"candidate": "missing.txt"}, "Could not read"),
        ({"suite": "safety"}, "refusal suite"),
        ({"margin": 5}, "The margin"),
        ({"max_requests": -1}, "0 or more"),
        ({"writer": "openai:gpt-5.4"}, "needs a key"),
    ],
)
def test_a_mistake_shows_before_any_request(model, options, said):
    with pytest.raises(TightropeError, match=said):
        tune(model, **{"candidate": KIND} | options)
    assert not model.calls


def test_the_command(cli, model):
    command = ["tune", "--model", "m", "--base-url", model.url, "--suite", "suite.jsonl", "--system", OWN]
    command += ["--judge-model", "prefix", "--margin", "25%", "--out", "tuned", "--candidate", KIND]
    done = cli(*command, "--max-requests", 0, "--format", "json")
    assert (done.returncode, json.loads(done.stdout)["improved"]) == (3, False)
    done = cli(*command)
    assert done.returncode == 0 and "Improved." in done.stdout and "system.txt" in done.stderr
