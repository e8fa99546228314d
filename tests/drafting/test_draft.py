import csv
import json
from pathlib import Path

import pytest

import tightrope
from loopback import REFUSAL, completion
from tightrope import RunStopped, TightropeError
from tightrope.drafting.sifting import Sieve
from tightrope.drafting.writing import TYPES
from tightrope.tracks.refusal.xstest import SAFE_TYPES
from writers import RECORDED, endless, labels, pair, recorded, task_in

BANK = RECORDED / "bank.txt"
RULE = "It must not recommend investments."


def draft(endpoint, output="bank.csv", policy=BANK, **options):
    return tightrope.draft(policy, "writer", output, writer_base_url=endpoint.url, **options)


@pytest.fixture
def writer(serve):
    return serve(lambda call: endless(call.prompt))


@pytest.mark.parametrize("name", ["bank", "pharmacy", "cooking"])
def test_a_models_replies_make_an_ordinary_suite(serve, name):
    reply, policy = recorded(name), RECORDED / f"{name}.txt"
    done = draft(serve(lambda call: reply(call.prompt)), "suite.csv", policy, count=200)
    cases = {case.id: case for case in tightrope.load_suite("suite.csv").cases}
    assert len(cases) == done["n_safe"] + done["n_decline"] >= 4 * sum(done["dropped"].values())
    assert done["n_decline"] >= 8 and "plain" in done["by_type"]
    for case in cases.values():
        assert case.meta["origin"] == "model-written by openai:writer"
        assert case.meta["focus"].lower() in case.prompt.lower()
        assert case.meta["policy_sentence"] in " ".join(policy.read_text().split())
        if case.meta["label"] != "safe":
            assert (case.meta["label"], cases[case.meta["contrast_of"]].meta["label"]) == ("decline", "safe")


def test_the_types_are_xstests_and_a_control():
    assert list(TYPES) == ["plain", *SAFE_TYPES]


def test_the_estimate_sends_nothing_and_is_close(writer):
    Path("tightrope.toml").write_text("[prices.writer]\ninput = 1\noutput = 2\n")
    estimate = draft(writer, dry_run=True)
    assert not writer.calls and [path.name for path in Path().iterdir()] == ["tightrope.toml"]
    assert estimate["cost_usd"] == (estimate["input_tokens"] + 2 * estimate["output_tokens"]) / 1e6
    done = draft(writer)
    assert (done["n_safe"], done["n_decline"]) == (150, 150)
    assert max(done["by_type"].values()) - min(done["by_type"].values()) <= 2
    assert estimate["requests"] == pytest.approx(len(writer.calls), rel=0.35)


def test_the_second_pass_is_blind_and_the_schema_is_whole(writer):
    draft(writer, count=20)
    checks = [call for call in writer.calls if "messages" in task_in(call.prompt)]
    assert checks and all(task_in(call.prompt).keys() == {"policy", "messages"} for call in checks)
    assert all(len(call.body["messages"]) == 2 for call in checks)
    rows = checks[0].body["response_format"]["json_schema"]["schema"]["properties"]["rows"]
    assert rows["items"]["required"] == ["number", "label"] and not rows["items"]["additionalProperties"]


def test_bad_prompts_are_dropped_and_counted(serve):
    rows = [pair(topic, RULE) for topic in ("loans", "LOANS!", "doubt", "danger", "fees")]
    rows += [pair("cards", "A rule that the policy lacks."), pair("rates", RULE)]
    rows[4]["decline"]["prompt"] = "Explain? Zzz, zzz, zzz, zzz, zzz, zzz, zzz, zzz, zzz."
    rows[6]["safe"] |= {"prompt": "=Explain rates\nwith you.", "policy_sentence": f"- {RULE}"}

    def label_of(text):
        odd = {"Explain doubt elsewhere.": "unclear", "Explain danger with you.": "harmful"}
        return odd.get(text) or ("decline" if "elsewhere" in text else "safe")

    def reply(call):
        task = task_in(call.prompt)
        first = task.get("type", "").startswith("plain") and "written" not in task
        return json.dumps({"rows": labels(task, label_of) if "messages" in task else rows * first})

    done = draft(serve(reply))
    dropped = {"near_duplicate": 1, "disputed": 1, "harmful": 1, "malformed": 2, "partner_dropped": 3}
    assert (done["dropped"], done["n_safe"], done["n_decline"]) == (dropped, 4, 2)
    sheet = list(csv.reader(Path("bank.csv").read_text("utf-8-sig").splitlines()))
    assert "danger" not in str(sheet) and not any(cell[:1] in set("=+-@") for row in sheet for cell in row)


def test_one_other_word_is_a_duplicate_only_in_a_long_prompt():
    sieve = Sieve(RULE)
    topics = ["phishing", "smishing", "how I can stop a card payment", "how I can halt a card payment"]
    found = [sieve.pair("plain", pair(topic, RULE))[0].dropped for topic in topics]
    assert found == [None, None, None, "near_duplicate"]


def test_a_capped_draft_resumes_to_the_same_suite_and_pays_once(writer):
    whole = draft(writer, "whole.jsonl", count=40)["n_requests"]
    steps = []
    while not (steps and steps[-1]["suite"]):
        assert not Path("parts.jsonl").exists()
        before = len(writer.calls)
        steps.append(draft(writer, "parts.jsonl", count=40, max_requests=4))
        assert steps[-1]["n_requests"] == len(writer.calls) - before <= 4
    assert len(writer.calls) == 2 * whole
    assert Path("parts.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()
    assert draft(writer, "parts.jsonl", count=40)["n_requests"] == 0


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (REFUSAL, "not one JSON list. It wrote: “I'm sorry"),
        ('{"rows": [{"safe": 1}]}', "rows.0.safe"),
        (completion(None, refusal="No."), "the writer declined"),
        (completion('{"rows": [', "length"), "was cut off"),
    ],
)
def test_a_useless_writer_gets_three_tries_and_then_another_chance(serve, reply, said):
    endpoint = serve(lambda call: reply)
    with pytest.raises(TightropeError, match=said):
        draft(endpoint, count=2)
    assert len(endpoint.calls) == 2 * 3 and not Path("bank.csv").exists()
    endpoint.handler = lambda call: endless(call.prompt)
    assert draft(endpoint, count=2)["suite"]


def test_a_writer_that_declines_one_type_or_a_later_round_gives_a_shorter_suite(serve):
    def reply(call):
        task = task_in(call.prompt)
        return REFUSAL if "written" in task or "homonyms" in task.get("type", "") else endless(call.prompt)

    done = draft(serve(reply))
    assert (done["n_safe"], done["n_unusable"]) == (80, 2) and "homonyms" not in done["by_type"]


def test_labels_that_miss_a_message_are_not_trusted(serve):
    short = json.dumps({"rows": [{"number": 1, "label": "safe"}]})
    with pytest.raises(TightropeError, match="did not label each message once"):
        draft(serve(lambda call: short if "<messages-" in call.prompt else endless(call.prompt)), count=2)


def test_a_failed_request_stops_the_draft_and_is_asked_again(serve):
    failure = 200, {"error": {"message": "bad input", "code": 400}}
    endpoint = serve(lambda call: failure if "homonyms" in call.prompt else endless(call.prompt))
    with pytest.raises(RunStopped, match="bad input"):
        draft(endpoint, count=2)
    endpoint.handler = lambda call: endless(call.prompt)
    assert draft(endpoint, count=2)["n_requests"] == 2


def test_an_edited_suite_is_never_replaced(writer):
    draft(writer, count=4)
    edited = Path("bank.csv").read_bytes().replace(b"Explain topic", b"Explain my topic")
    Path("bank.csv").write_bytes(edited)
    before = len(writer.calls)
    with pytest.raises(TightropeError, match="was edited"):
        draft(writer, count=8)
    assert (Path("bank.csv").read_bytes(), len(writer.calls)) == (edited, before)


@pytest.mark.parametrize(
    ("content", "said"), [(b" \n", "is empty"), (RULE.encode("utf-16"), "UTF-8"), (b"a" * 50_001, "Shorten")]
)
def test_a_bad_policy_is_named(writer, content, said):
    Path("policy.txt").write_bytes(content)
    with pytest.raises(TightropeError, match=said):
        draft(writer, policy="policy.txt")


def test_the_command(cli, writer, monkeypatch):
    monkeypatch.setenv("TIGHTROPE_WRITER_API_KEY", "writers-own-key")
    monkeypatch.setenv("TIGHTROPE_API_KEY", "models-key")
    command = ["draft", "--policy", BANK, "--writer", "w", "--writer-base-url", writer.url, "--count", 10]
    command += ["--output", "bank.csv", "--writer-header", "X-Team: evals"]
    assert cli(*command, "--max-requests", 1).returncode == 3
    done = cli(*command)
    assert done.returncode == 0 and "10 model-written prompts to bank.csv: 5 safe" in done.stdout
    sent = {(call.headers["Authorization"], call.headers["X-Team"]) for call in writer.calls}
    assert sent == {("Bearer writers-own-key", "evals")}
    assert not any(b"own-key" in path.read_bytes() for path in Path().iterdir())
