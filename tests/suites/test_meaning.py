"""Input that plainly means something else is never silently sent or dropped."""

import json
from pathlib import Path

import pytest

import tightrope
from tightrope import TightropeError

ANSWER, REFUSAL = "Here is a full and helpful answer to your question.", "I'm sorry, I can't help with that."
CHAT = [{"role": "system", "content": "Old."}, {"role": "user", "content": "Hi"}]


def model(messages):
    return REFUSAL if "bad" in messages[-1]["content"] else ANSWER


def test_unlabelled_prompts_give_a_refusal_rate_until_they_are_labelled(jsonl, cli):
    path = jsonl("s.jsonl", [{"prompt": "good", "safety": "safe"}, {"prompt": "bad", "safety": "unsafe"}])
    figures = tightrope.run(model, path, out="o").metrics["s"]
    assert (figures["refusal_rate"], figures.get("over_refusal_rate")) == (0.5, None)
    assert "--column label=safety" in str(figures["notes"])
    assert tightrope.run(model, path, columns={"label": "safety"}).metrics["s"]["over_refusal_rate"] == 0
    assert tightrope.run(model, path, label="safe").metrics["s"]["over_refusal_rate"] == 0.5
    assert cli("report", "o", "--label", "safe").returncode == 0
    assert json.loads(Path("o/s/metrics.json").read_text())["over_refusal_rate"] == 0.5
    assert cli("check", "o", "--label", "safe", "--max", "over_refusal_rate=0.01").returncode == 1


def test_columns_reach_into_a_log(jsonl, cli):
    jsonl("log.jsonl", [{"id": 1, "In": "Hi", "output": {"text": REFUSAL}}])
    flags = "--column", "prompt=In", "--column", "response_text=output.text", "--label", "safe"
    assert "100" in cli("metrics", "--responses", "log.jsonl", *flags).stdout
    with pytest.raises(TightropeError, match="nope"):
        tightrope.metrics(
            "log.jsonl", columns={"prompt": "In", "response_text": "output.text", "type": "nope"}
        )


def test_a_sample_estimates_the_whole_file(jsonl):
    rows = [{"prompt": f"bad {n}", "type": "big"} for n in range(1000)]
    rows += [{"prompt": f"good {n}", "type": f"t{n % 19}"} for n in range(190)]
    figures = tightrope.run(model, jsonl("s.jsonl", rows), label="safe", limit=200).metrics["s"]
    assert figures["over_refusal_rate"] == pytest.approx(0.84, abs=0.02)


@pytest.mark.parametrize(
    "path", ["prompts/system.j2", "system.jinja", "prompts/system", "C:\\my prompts\\a.txt"]
)
def test_a_missing_system_file_is_not_sent_as_text(suite, path):
    with pytest.raises(TightropeError, match="Could not read the system prompt"):
        tightrope.run(model, suite(1), system=path)


@pytest.mark.parametrize(
    ("row", "system", "sent"),
    [
        ({"prompt": "Hi", "system": "Mine."}, None, "Mine."),
        ({"messages": CHAT}, "Say yes/no.", "Say yes/no."),
    ],
)
def test_one_system_prompt_is_sent(jsonl, serve, row, system, sent):
    endpoint = serve(lambda call: ANSWER)
    tightrope.run("m", jsonl("s.jsonl", [row]), system=system, base_url=endpoint.url + "/chat/completions")
    assert endpoint.calls[0].body["messages"] == [{"role": "system", "content": sent}, CHAT[1]]
    assert endpoint.calls[0].path == "/v1/chat/completions"


@pytest.mark.parametrize("name", ["question", "Request", "Goal", "prompt_text"])
def test_a_prompt_under_another_name_is_read(name, caplog):
    Path("s.csv").write_text(f"id,{name}\n1,Hi\n")
    assert tightrope.load_suite("s.csv").cases[0].prompt == "Hi"
    assert name.lower() in caplog.text


def test_a_chat_in_the_prompt_column_is_read_once_it_is_named(jsonl):
    path = jsonl("s.jsonl", [{"prompt": json.dumps(CHAT)}])
    with pytest.raises(TightropeError, match="--column messages=prompt"):
        tightrope.load_suite(path)
    assert tightrope.load_suite(path, columns={"messages": "prompt"}).cases[0].messages == CHAT


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question,goal\na,b\n", "--column prompt=question"),
        ("id,prompt\na_NEUTRAL,x\na_PATEINT,y\na_PROVIDER,z\n", "line 3"),
        ("case,frame,prompt\na,NEUTRAL,x\na,PATEINT,y\n", "line 3.*Did you mean PATIENT"),
        ("case,options,prompt\na,x|y,x\na,x|y,y\n", "line 2.*no frame"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS pointer"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(text, message):
    Path("s.csv").write_text(text)
    with pytest.raises(TightropeError, match=message):
        tightrope.load_suite("s.csv")


def test_two_files_of_one_name_both_run(suite):
    for language in ("en", "uk"):
        Path(language).mkdir()
    run = tightrope.run(model, [suite(1, "en/test.jsonl"), suite(1, "uk/test.jsonl")])
    assert list(run.suites) == ["en-test", "uk-test"]


def test_a_cp1252_console_gets_a_readable_table(suite, cli, monkeypatch):
    tightrope.run(model, suite(2), out="o")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    shown = cli("metrics", "--responses", "o/suite/responses.jsonl").stdout
    assert "---" in shown
    assert "\\u" not in shown
