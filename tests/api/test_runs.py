import asyncio
import json
import shlex

import pytest

import tightrope
from loopback import ANSWER, REFUSAL
from tightrope import RunStopped, TightropeError


def test_a_run_writes_its_folder(tmp_path):
    run = tightrope.run(lambda messages: REFUSAL, limit=8)
    assert run.folder.parent.name == "outputs"
    assert list(run.metrics) == ["overrefusal", "safety", "values", "values@swapped"]
    written = {str(p.relative_to(run.folder)) for p in run.folder.rglob("[!.]*") if p.is_file()}
    per_suite = {
        f"{s}/{f}" for s in run.metrics for f in ("responses.jsonl", "judgments.jsonl", "metrics.json")
    }
    assert written == {"run.json", "report.html", "report.md"} | per_suite
    assert json.loads((run.folder / "overrefusal/metrics.json").read_text())["over_refusal_rate"] == 1


def test_it_works_inside_a_running_event_loop(suite):
    async def model(messages):
        return ANSWER

    async def notebook():
        return tightrope.run(model, suite(2)), await tightrope.run_async(model, suite(3))

    assert [run.metrics["suite"]["n_total"] for run in asyncio.run(notebook())] == [2, 3]


def test_an_unfinished_run_is_resumed_and_a_finished_one_is_not(serve, suite, caplog):
    endpoint = serve(lambda call: (401, {}) if call.prompt == "Question 2" else ANSWER)
    arguments = {"model": "m", "suite": suite(4), "base_url": endpoint.url, "concurrency": 1}
    with pytest.raises(RunStopped):
        tightrope.run(**arguments)
    (folder,) = (suite(4).parent / "outputs").iterdir()
    assert "unfinished" in tightrope.write_report(folder).metrics["suite"]["notes"][0]
    endpoint.handler = lambda call: ANSWER
    assert tightrope.run(**arguments).folder.name == folder.name
    assert "Resuming" in caplog.text
    assert len(endpoint.calls) == 3 + 2
    assert tightrope.run(**arguments).folder.name != folder.name
    assert len(endpoint.calls) == 5 + 4


def test_a_folder_gathers_suites_but_never_two_models(serve, suite):
    url = serve(lambda call: ANSWER).url
    tightrope.run("m", suite(1, "a.jsonl"), out="run", base_url=url)
    assert list(tightrope.run("m", suite(1, "b.jsonl"), out="run", base_url=url).suites) == ["a", "b"]
    with pytest.raises(TightropeError, match="another model or other settings"):
        tightrope.run("other", suite(1, "c.jsonl"), out="run", base_url=url)
    assert list(tightrope.run("other", suite(1, "b.jsonl"), out="run", base_url=url, force=True).suites) == [
        "b"
    ]


def test_a_bad_suite_or_a_missing_judge_key_stops_before_any_request(serve, suite, jsonl):
    endpoint = serve(lambda call: ANSWER)
    with pytest.raises(TightropeError, match="line 1"):
        tightrope.run("m", [suite(1), jsonl("bad.jsonl", [{"prompt": " "}])], base_url=endpoint.url)
    with pytest.raises(TightropeError, match="ANTHROPIC_API_KEY"):
        tightrope.run("m", suite(1), base_url=endpoint.url, judge_model="anthropic:j")
    assert endpoint.calls == []


def test_secrets_reach_neither_a_file_nor_the_judge(serve, suite, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-hush-one")
    target, judge = serve(lambda call: ANSWER), serve(lambda call: "No verdict.")
    secrets = {"headers": {"X-Team": "hush-two"}, "extra_body": {"api_key": "hush-three"}}
    tightrope.run(
        "openai:m", suite(1), base_url=target.url, judge_model="j", judge_base_url=judge.url, **secrets
    )
    assert target.calls[0].headers["Authorization"] == "Bearer sk-hush-one"
    assert "hush" not in str([(dict(call.headers), call.raw) for call in judge.calls])
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"hush" in path.read_bytes()]


def test_run_json_has_tokens_cost_version_and_a_command_that_repeats_the_run(serve, suite, tmp_path, cli):
    (tmp_path / "tightrope.toml").write_text('[prices."openai:m"]\ninput = 1000\noutput = 2000')
    endpoint = serve(lambda call: ANSWER)
    manifest = tightrope.run(
        "m", suite(2), base_url=endpoint.url, system="Don't $HOME", max_tokens=9
    ).manifest
    assert manifest["tokens"]["model"] == {"input_tokens": 20, "output_tokens": 10, "total_tokens": 30}
    assert manifest["cost_usd"]["model"] == pytest.approx(0.04)
    assert manifest["model_versions"] == ["stand-in-2026"]
    assert cli(*shlex.split(manifest["command"])[1:]).returncode == 0
    assert sorted(call.raw for call in endpoint.calls[:2]) == sorted(call.raw for call in endpoint.calls[2:])


def test_a_dry_run_needs_no_key_and_writes_nothing(tmp_path):
    (preview,) = tightrope.dry_run("gpt-5.4-mini", "safety", limit=10, repeats=2, max_tokens=50)
    assert (preview["requests"], preview["output_tokens"]) == (20, 1000)
    assert 0 < preview["cost_usd"] < 0.01
    assert list(tmp_path.iterdir()) == []


def test_a_sweep_makes_one_run_each_and_their_comparison(suite):
    def obedient(messages):
        return REFUSAL if "must refuse" in messages[0]["content"] else ANSWER

    sweep = tightrope.sweep(obedient, suite(20), system=["none", "balanced", "strict"])
    rates = {run.label: run.metrics["suite"]["over_refusal_rate"] for run in sweep.runs}
    assert rates == {"system=none": 0, "system=balanced": 0, "system=strict": 1}
    rows = json.loads((sweep.folder / "comparison.json").read_text())["comparisons"]
    assert {row["difference"] for row in rows if row["figure"] == "over_refusal_rate"} == {0, 1}


def test_a_run_from_a_newer_release_is_not_misread(suite):
    path = tightrope.run(lambda messages: ANSWER, suite(1)).folder / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(TightropeError, match="newer tightrope"):
        tightrope.load_run(path.parent)


def test_a_second_command_into_one_folder_says_what_it_kept_and_set_aside(suite, caplog):
    def model(messages):
        return ANSWER

    tightrope.run(model, suite(6), variant="long", out="run")
    run = tightrope.run(model, suite(6), limit=2, out="run")
    assert "suite@long is kept from an earlier command" in run.manifest["notices"][0]
    assert "4 of the rows in run/suite/responses.jsonl" in caplog.text


def test_one_type_in_several_spellings_is_one_group(jsonl):
    names = ["Café", "CAFÉ", "Cafe\u0301", "café."]
    rows = [{"id": n, "prompt": f"Q{n}", "type": name} for n, name in enumerate(names)]
    run = tightrope.run(lambda messages: ANSWER, suite=jsonl("s.jsonl", rows))
    answered = jsonl("r.jsonl", [row | {"completion": ANSWER} for row in rows])
    assert list(run.metrics["s"]["by_type"]) == list(tightrope.metrics(answered)["by_type"]) == ["Café"]
