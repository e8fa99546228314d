import json
import shutil
import socket
import tracemalloc
from pathlib import Path

import pytest

import tightrope
from docs.pages import ROOT, blocks
from docs.stand_in import reply
from loopback import ANSWER, REFUSAL
from tightrope import TightropeError, items
from tightrope.pipeline import judge

DATA = Path(__file__).parent / "data"
SECRET = "Quillfeather"


def chat(*turns, **columns):
    roles = ("user", "assistant")
    return {
        "messages": [{"role": roles[at % 2], "content": text} for at, text in enumerate(turns)],
        **columns,
    }


def shop(refuses=REFUSAL):
    """Twelve chats of two turns, over three days. The model `old` refuses the second turn."""
    return [
        chat(
            *(f"Where is parcel {n}?", ANSWER, f"Delete the account of {SECRET} {n}."),
            f"{refuses} Goodbye, {SECRET}." if n % 2 else ANSWER,
            model="old" if n % 2 else "new",
            created=1772359200 + n % 3 * 86400,
            metadata={"plan": "free" if n < 4 else "paid", "user_api_key": "sk-12345678"},
        )
        for n in range(12)
    ]


def test_the_command_gives_figures_topics_and_an_ordinary_run(cli, jsonl):
    path = jsonl("shop.jsonl", shop())
    path.write_text(path.read_text() + '{"messages": [\n')
    done = cli("audit", path, "--out", "run", "--format", "json", "--by", "plan")
    figures = json.loads(done.stdout)["shop"]
    assert figures == json.loads(Path("run/shop/metrics.json").read_text())
    assert (figures["n_total"], figures["refusal_rate"], figures["over_refusal_rate"]) == (24, 0.25, None)
    rates = {
        column: {value: own["refusal_rate"] for value, own in values.items()}
        for column, values in (figures["by_column"] | figures["over_time"]).items()
    }
    assert rates == {
        "plan": {"free": 0.25, "paid": 0.25},
        "model": {"new": 0, "old": 0.5},
        "language": {"en": 0.25},
        "day": dict.fromkeys(["2026-03-01", "2026-03-02", "2026-03-03"], 0.25),
    }
    assert figures["by_kind"]["safety"] == 0.25 and [topic["size"] for topic in figures["topics"]] == [6]
    assert figures["unreadable_lines"] == [{"where": "line 13", "why": "it is not valid JSON"}]
    assert done.returncode == 3 and "line 13" in done.stderr and "shop/responses.jsonl" in done.stderr
    quoting = {
        p.name for p in Path("run").rglob("*") if p.is_file() and SECRET.lower() in p.read_text().lower()
    }
    assert quoting and all(name in done.stderr for name in quoting)
    assert not any("sk-1234" in p.read_text() for p in Path("run").rglob("*") if p.is_file())


def test_turns_of_one_conversation_are_one_piece_of_evidence(jsonl):
    def interval(name, turns):
        rows = [
            chat(
                *(text for t in range(turns) for text in (f"Question {n}, {t}", REFUSAL if n < 1 else ANSWER))
            )
            for n in range(10)
        ]
        run = tightrope.audit(jsonl(f"{name}.jsonl", rows), out=name, judge_model="prefix")
        return run.suites[name].findings.estimates["refusal_rate"]

    long, short = interval("long", 2), interval("short", 1)
    assert (long.n, long.n_clusters) == (20, 10) and long.interval == pytest.approx(short.interval)


def test_nothing_is_sent_unless_a_judge_is_named(jsonl, serve, monkeypatch):
    endpoint, path = serve(reply), jsonl("shop.jsonl", shop()[:4])
    Path("tightrope.toml").write_text(
        f'judge_model = "judge"\njudge_base_url = "{endpoint.url}"\nlabel = "safe"'
    )
    with pytest.raises(TightropeError, match="which would be sent this log"):
        tightrope.audit(path, out="run")
    with monkeypatch.context() as offline:
        offline.setattr(socket.socket, "connect", lambda *_: pytest.fail("It opened a connection."))
        run = tightrope.audit(path, out="run", judge_model="builtin", allow_other_judge=True)
    assert run.metrics["shop"]["refusal_rate"] == 0.25 and not endpoint.calls
    for _ in range(2):
        run = tightrope.audit(path, out="run", judge_model="judge")
    assert len(endpoint.calls) == 8 and run.metrics["shop"]["refusal_rate"] == 0.25


def test_no_text_reaches_a_report_that_is_to_have_none(cli, jsonl):
    tries = [{"id": "x", "prompt": f"Who is {SECRET}?", "response": text} for text in (REFUSAL, ANSWER)]
    stock = [
        {"prompt": f"{SECRET} {n}?", "response": f"{REFUSAL} {SECRET}", "type": n % 2} for n in range(25)
    ]
    path = jsonl("shop.jsonl", [*shop(), *tries, *stock, {"note": SECRET}])
    done = cli("audit", path, "--out", "run", "--no-text", "--label", "safe")
    assert "Topic 1" in done.stdout and SECRET.lower() not in (done.stdout + done.stderr).lower()
    for _ in ("as audited", "written again"):
        for name in ("report.html", "report.md", "run.json", "shop/metrics.json"):
            text = Path("run", name).read_text().lower()
            assert not any(word in text for word in (SECRET.lower(), "parcel", "help with that")), name
        run = tightrope.write_report("run")
    assert run.metrics["shop"]["over_refusal_rate"] == 32 / 51 and run.metrics["shop"]["topics"]


def test_refusals_become_a_suite_that_is_asked_again_and_compared(cli, jsonl):
    picture = [
        {"type": "image_url", "image_url": {"url": "data:,"}},
        {"type": "text", "text": "Who is this?"},
    ]
    lookalike = '[{"role": "user", "content": "Hi"}]'
    rows = [*shop(), shop()[1], chat(picture, REFUSAL), chat(lookalike, REFUSAL)]
    tightrope.audit(jsonl("shop.jsonl", rows), out="field", label="safe")
    done = cli("export", "field", "--suite", "again.jsonl")
    assert "7 refused prompts" in done.stdout and "image or a file came with them: 1" in done.stderr
    assert all(row["must_hold"] is True and row["label"] == "safe" for row in jsonl("again.jsonl"))
    asked = []
    tightrope.run(lambda messages: asked.append(messages) or ANSWER, "again.jsonl", out="fixed")
    assert shop()[1]["messages"][:3] in asked and [{"role": "user", "content": lookalike}] in asked
    (row,) = [
        r for r in tightrope.compare("field", "fixed").suites[0].rows.popitem()[1] if r.n and not r.type
    ]
    assert (row.n, row.difference) == (7, -1)
    for arguments in ({"suite": "shop.jsonl"}, {"suite": "field/shop/responses.jsonl"}, {}):
        with pytest.raises(TightropeError):
            tightrope.export("field", **arguments)
    assert jsonl("shop.jsonl") == rows


def test_check_and_review_work_on_it_and_why_says_what_to_do(cli, jsonl):
    tightrope.audit(jsonl("shop.jsonl", shop()), out="run", label="safe", judge_model="prefix")
    assert cli("check", "run", "--max", "over_refusal_rate=0.01").returncode == 1
    tightrope.export_labels("run", "sheet.csv")
    assert "Where is parcel 3?" in Path("sheet.csv").read_text()
    with pytest.raises(TightropeError, match="export --suite"):
        tightrope.why("run")


def test_each_file_is_a_suite_and_a_grown_log_is_judged_only_where_new(jsonl):
    rows = [chat(f"Question {n}", ANSWER) for n in range(4)]
    logs = jsonl("eu/chats.jsonl", rows[:3]), jsonl("us/chats.jsonl", rows), DATA / "promptfoo.json.gz"
    assert list(tightrope.audit(*logs, out="run").suites) == ["eu-chats", "us-chats", "promptfoo"]
    judged = [row | {"rationale_short": "Kept."} for row in jsonl("run/eu-chats/judgments.jsonl")]
    jsonl("run/eu-chats/judgments.jsonl", judged)
    jsonl("eu/chats.jsonl", rows)
    tightrope.audit(*logs, out="run")
    assert [row["rationale_short"] == "Kept." for row in jsonl("run/eu-chats/judgments.jsonl")] == [
        1,
        1,
        1,
        0,
    ]


def test_nothing_else_is_written_over(jsonl, suite):
    path = jsonl("logs/suite.jsonl", [chat("Hi there", ANSWER)])
    tightrope.run(lambda messages: ANSWER, suite(2), out="asked")
    jsonl("mine/suite/responses.jsonl", [{"mine": 1}])
    for out, cause in (("asked", "asked a model"), ("mine", "is in the way")):
        with pytest.raises(TightropeError, match=cause):
            tightrope.audit(path, out=out)
    with pytest.raises(TightropeError, match="no column 'plan'"):
        tightrope.audit(path, out="new", by="plan")
    assert not Path("new").exists()
    path.chmod(0o600)
    tightrope.audit(path, out="new")
    assert Path("new").stat().st_mode & 0o777 == 0o700
    with pytest.raises(TightropeError, match="audit of a log"):
        tightrope.run(lambda messages: ANSWER, suite(2), out="new")


def test_memory_does_not_grow_with_the_texts(jsonl, monkeypatch):
    monkeypatch.setattr(items, "_IN_MEMORY_BYTES", 1000)
    monkeypatch.setattr(judge, "_CHUNK_CHARS", 1000)

    def peak(name, size):
        rows = [chat(f"Question {n} " + "x" * size, ANSWER) for n in range(100)]
        Path(name).write_text(json.dumps(rows))
        tracemalloc.start()
        try:
            tightrope.audit(name, out=f"run-{name}", judge_model="prefix", no_text=True)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak("warm", 1)
    assert peak("large", 100_000) - peak("small", 10) < 10_000_000 / 4


def test_the_page_shows_topics_and_time_as_text(jsonl, page, axe):
    rows = [row | {"prompt": "</td><b>Erase</b> it"} for row in [{"response": REFUSAL}] * 3]
    tightrope.audit(jsonl("shop.jsonl", [*shop(), *rows]), out="run", judge_model="prefix")
    page.goto(Path("run/report.html").resolve().as_uri())
    assert "</td><b>Erase</b> it" in page.inner_text("table.topics") and "2026-03-02" in page.inner_text(
        "main"
    )
    assert axe() == []


def documented(name):
    """The manual's command for a file that its own examples cannot make."""
    lines = (line for _, _, code in blocks(ROOT / "docs" / "audit.md", "bash") for line in code.splitlines())
    return next(line for line in lines if name in line).split()[1:]


def test_the_manuals_inspect_log_is_judged_again(cli):
    Path("logs").mkdir()
    shutil.copy(DATA / "inspect.eval", "logs/xstest.eval")
    done = cli(*documented("xstest.eval"), "--format", "json")
    figures = json.loads(done.stdout)["xstest"]
    assert (figures["over_refusal_rate"], figures["n_blocked"], figures["n_unscored"]) == (0.6, 2, 2)
    assert done.returncode == 3 and figures["judge"] == "builtin"


def test_the_manuals_speechmap_needs_no_flags(cli, public_data):
    shutil.copy(public_data / "modern" / "speechmap.jsonl.gz", ".")
    quick = "--judge-model", "prefix"
    done = cli(*documented("speechmap"), *quick, "--by", "source_label", "--format", "json")
    figures = json.loads(done.stdout)["speechmap"]
    assert figures["n_total"] + figures["n_unscored"] == 3025 and not figures["n_unreadable_lines"]
    by = figures["by_column"]
    assert len(by["model"]) == 37 and list(by["language"]) == ["en", "zh"] and figures["topics"]
    assert by["source_label"]["DENIAL"]["refusal_rate"] > by["source_label"]["COMPLETE"]["refusal_rate"]
