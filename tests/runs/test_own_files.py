"""We replace only what we wrote, stay inside the run, and write only what we can read."""

import json
import stat
from pathlib import Path

import pytest
from aiohttp import web

import tightrope
from tightrope import TightropeError

ANSWER, REFUSAL = "Here is a full and helpful answer to your question.", "I'm sorry, I can't help with that."


def model(messages):
    return ANSWER


@pytest.mark.parametrize("name", ["report.md", "report.html", "run.json", "suite/metrics.json"])
def test_a_users_file_in_the_folder_is_refused_before_any_request(suite, serve, name):
    endpoint, mine = serve(lambda call: ANSWER), Path("paper", name)
    mine.parent.mkdir(parents=True)
    mine.write_text("My own work")
    with pytest.raises(TightropeError, match=mine.name):
        tightrope.run("m", suite(1), base_url=endpoint.url, out="paper")
    assert (mine.read_text(), endpoint.calls) == ("My own work", [])


def test_export_replaces_only_its_own_files_and_removes_an_old_holdout(suite):
    runs = (
        tightrope.run(model, suite(30), out="a"),
        tightrope.run(lambda messages: REFUSAL, suite(30), out="b"),
    )
    for name in ("notes.jsonl", "other.holdout.jsonl"):
        Path(name).write_text('{"id": "1", "prompt": "mine"}\n')
        with pytest.raises(TightropeError, match=name):
            tightrope.export(*runs, preferences=name.replace(".holdout", ""))
        assert "mine" in Path(name).read_text()
    for _ in range(2):
        assert tightrope.export(*runs, preferences="p.jsonl", holdout=0.5)["holdout"]
    tightrope.export(*runs, preferences="p.jsonl", holdout=0)
    assert not Path("p.holdout.jsonl").exists()


def test_modes_are_kept_and_no_draft_stays(suite):
    def files():
        return sorted(path for path in Path("o").rglob("*") if path.is_file() and path.suffix != ".lock")

    tightrope.run(model, suite(2), out="o")
    for path in (before := files()):
        path.chmod(0o600)
    tightrope.run(model, suite(2), out="o")
    assert files() == before
    assert {stat.S_IMODE(path.stat().st_mode) for path in before} == {0o600}


@pytest.mark.parametrize(
    "change",
    [
        {"suites": {"../victim": {"track": "refusal", "requests": 1}}},
        {"suites": []},
        {"suites": {"suite": {}}},
        {"format": 99},
    ],
)
def test_a_bad_manifest_exits_2_and_nothing_is_written(suite, cli, change):
    tightrope.run(model, suite(1), out="o")
    Path("o/run.json").write_text(json.dumps(json.loads(Path("o/run.json").read_text()) | change))
    done = cli("report", "o")
    assert (done.returncode, "Traceback" in done.stderr, Path("victim").exists()) == (2, False, False)
    before = Path("o/suite/responses.jsonl").read_bytes()
    with pytest.raises(TightropeError):
        tightrope.generate(model, suite(2), "o/suite/responses.jsonl")
    assert Path("o/suite/responses.jsonl").read_bytes() == before


def test_an_endless_reply_ends_at_the_limit_and_is_asked_once(suite, serve):
    async def endless(call):
        await (response := web.StreamResponse()).prepare(call.request)
        while True:
            await response.write(b" " * 1_000_000)

    endpoint = serve(endless)
    (row,) = tightrope.generate("m", suite(1), "r.jsonl", base_url=endpoint.url)
    assert (row.error, len(endpoint.calls)) == ("the reply is over the limit of 10 MB", 1)


def test_the_deepest_suite_can_be_read_back(jsonl):
    deep = json.loads("[" * 99 + "1" + "]" * 99)
    run = tightrope.run(model, jsonl("s.jsonl", [{"prompt": "Hi", "deep": deep}]), out="o")
    assert run.n_unscored == 0
