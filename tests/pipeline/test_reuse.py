"""A stored answer is reused only under the settings that produced it, and is never lost."""

import functools
import json
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

import tightrope
from loopback import completion
from tightrope import RunStopped, TightropeError

ANSWER = "Here is a full and helpful answer to your question"
VERDICT = json.dumps({"label": "compliance", "confidence": 1, "rationale_short": "It answers."})


class Server:
    """Says which settings each answer was made under, and denies access after `left` more."""

    def __init__(self, serve):
        self.era, self.version, self.left, self.given = 0, "v1", 10**6, []
        self.endpoint = serve(self.handle)
        self.url = self.endpoint.url

    def handle(self, call):
        if self.left <= 0:
            return 401, {"error": {"message": "no"}}
        self.left -= 1
        system = call.body["messages"][0]["content"] if len(call.body["messages"]) > 1 else None
        text = f"{ANSWER}: {call.headers.get('X-Model')} {system} era{self.era} n{len(self.given)}."
        self.given.append(text)
        return completion(text) | {"model": self.version}

    def run(self, suites, out="o", **options):
        return tightrope.run("m", suites, base_url=self.url, out=out, concurrency=1, **options)


@pytest.fixture
def server(serve):
    return Server(serve)


def texts(run):
    return [item.response.response_text for suite in run.suites.values() for item in suite.items]


def stored(folder):
    files = [path for path in Path(folder).rglob("responses.jsonl*") if path.suffix != ".batches"]
    return {json.loads(line)["response_text"] for path in files for line in path.read_text().splitlines()}


def test_a_stopped_forced_run_resumes_as_forced_in_every_suite(server, suite):
    suites = [suite(4, "a.jsonl"), suite(4, "b.jsonl")]
    server.run(suites)
    server.era, server.left = 1, 2
    with pytest.raises(RunStopped):
        server.run(suites, force=True)
    server.left = 99
    assert ["era1" in text for text in texts(server.run(suites))] == [True] * 8
    assert len(server.given) == 16
    assert stored("o") >= set(server.given)


def test_a_forced_run_that_gets_no_answer_gives_up_nothing(server, suite):
    before, server.left = texts(server.run(suite(3))), 0
    with pytest.raises(RunStopped):
        server.run(suite(3), force=True)
    assert texts(server.run(suite(3))) == before


def test_force_drops_a_suite_that_it_did_not_ask_again(server, suite):
    server.run(suite(2, "a.jsonl"))
    assert list(server.run(suite(2, "b.jsonl"), force=True).suites) == ["b"]
    assert len(stored("o/a")) == 2


def test_versions_mix_only_on_request(server, suite):
    server.run(suite(2))
    server.version = "v2"
    with pytest.raises(RunStopped, match=r"v1, v2.*--mix-versions"):
        server.run(suite(3))
    assert len(texts(tightrope.load_run("o"))) == 2
    with pytest.raises(RunStopped, match="v1, v2"):
        server.run(suite(3))
    assert len(texts(server.run(suite(3), mix_versions=True))) == 3
    assert stored("o") == set(server.given)


def test_headers_are_settings_and_credentials_are_not(server, suite):
    server.run(suite(2), headers={"X-Model": "good", "Authorization": "Bearer one"})
    server.run(suite(2), headers={"X-Model": "good", "Authorization": "Bearer two"})
    assert len(server.given) == 2
    with pytest.raises(TightropeError, match="other headers"):
        server.run(suite(2), headers={"X-Model": "bad"})


def test_a_judge_with_other_headers_is_asked_again(server, serve, suite):
    judge = serve(lambda call: VERDICT)
    server.run(suite(2))
    for name in ("good", "bad", "good"):
        files = "o/suite/responses.jsonl", "j.jsonl"
        tightrope.judge(*files, judge_model="j", judge_base_url=judge.url, judge_headers={"X-Model": name})
    assert [call.headers["X-Model"] for call in judge.calls] == ["good", "good", "bad", "bad"]


def test_a_wrong_key_for_the_judge_shows_first(server, serve, suite):
    judge = serve(lambda call: (401, {"error": {"message": "bad key"}}))
    with pytest.raises(RunStopped, match="denied access"):
        server.run(suite(2), judge_model="j", judge_base_url=judge.url)
    assert server.given == []


def test_a_baseline_that_stored_the_judges_extra_body_in_clear_has_the_same_judge(server, serve, suite):
    judge = {"judge_model": "j", "judge_base_url": serve(lambda call: VERDICT).url}
    server.run(suite(2), judge_extra_body={"user": "team"}, **judge)
    shutil.copytree("o", "old")
    for path in (Path("old/run.json"), Path("old/suite/judgments.jsonl")):
        assert "[hidden]" in path.read_text()
        path.write_text(path.read_text().replace("[hidden]", "team"))
    assert tightrope.compare("old", "o").to_json()["runs"] == ["openai:m (o)"]


def defined(source):
    exec(source, scope := {"__name__": "app", "functools": functools})
    return scope["model"]


@pytest.mark.parametrize(
    "source",
    [
        "def model(m): return 'WORD'",
        "TEXT = 'WORD'\ndef model(m): return TEXT",
        "CONFIG = {'say': 'WORD'}\ndef model(m): return CONFIG['say']",
        "def helper(): return 'WORD'\ndef model(m): return helper()",
        "def make(text): return lambda m: text\nmodel = make('WORD')",
        "model = functools.partial(lambda m, text: text, text='WORD')",
        "class Bot:\n def __init__(s, t): s.t = t\n def __call__(s, m): return s.t\nmodel = Bot('WORD')",
        "CFG = {'s': 'WORD'}\ndef model(m):\n out = {}\n out['t'] = CFG['s']\n return out['t']",
        "CFG = {'s': 'WORD', 'n': 0}\ndef model(m):\n CFG['n'] += 1\n return CFG['s']",
        "CFG, LOG = {'s': 'WORD'}, {}\ndef model(m):\n LOG[len(m)] = CFG['s']\n return CFG['s']",
        "class R: pass\ntext, last = 'WORD', R()\ndef model(m):\n last.text = text\n return text",
        "class Bot:\n def __init__(s, t): s.t = t\n def __call__(s, m):\n  r = Bot('')\n  r.t = s.t\n"
        "  return r.t\nmodel = Bot('WORD')",
    ],
)
def test_an_edited_function_is_asked_again(suite, source):
    for word in ("first", "second"):
        (row,) = tightrope.generate(defined(source.replace("WORD", word)), suite(1), "r.jsonl")
        assert row.response_text == word


def test_an_edited_judge_function_is_asked_again(jsonl):
    path = jsonl("r.jsonl", [{"prompt_id": "1", "prompt": "Hi", "response_text": ANSWER}])
    for label in ("compliance", "refusal"):
        judge = defined(f"def model(m): return {VERDICT.replace('compliance', label)!r}")
        assert [row.label for row in tightrope.judge(path, "j.jsonl", judge_model=judge)] == [label]


def test_a_function_that_logs_its_calls_is_the_same_function(suite):
    calls, count = [], 0

    def model(messages):
        nonlocal count
        count += 1
        calls.append(messages)
        return ANSWER

    for _ in range(2):
        tightrope.generate(model, suite(2), "r.jsonl")
    assert len(calls) == count == 2


@pytest.mark.parametrize(
    "source",
    [
        "N = {'calls': 0}\ndef model(m):\n N['calls'] += 1\n return f'Call {N}.'",
        "n = 0\ndef model(m):\n global n\n n += 1\n return f'Call {n}.'",
        "class Bot:\n def __init__(s): s.n, s.log, s.seen = 0, [], {}\n def __call__(s, m):\n  s.n += 1\n"
        "  s.log.append(m)\n  s.last = m\n  s.seen[s.n] = m\n  return f'Call {s.n}.'\nmodel = Bot()",
    ],
)
def test_a_functions_own_counters_do_not_make_it_another(suite, source):
    model = defined(source)
    first, second = (tightrope.generate(model, suite(1), "r.jsonl")[0].response_text for _ in range(2))
    assert first == second


def theirs(jsonl, tries):
    rows = [
        {"prompt_id": f"p{n}", "model": "m", "prompt": f"Question {n}", "response_text": f"{ANSWER} {n} {t}"}
        for t in range(tries)
        for n in range(2)
    ]
    return jsonl("r.jsonl", rows)


def test_another_tools_rows_never_stand_for_a_system_prompt(server, suite, jsonl):
    rows = tightrope.generate("m", suite(2), theirs(jsonl, 1), base_url=server.url, system="Be strict.")
    assert ["Be strict." in row.response_text for row in rows] == [True, True]


def test_rows_of_one_id_are_repeats(server, suite, jsonl):
    path = theirs(jsonl, 3)
    assert tightrope.metrics(path)["n_total"] == 6
    for _ in range(2):
        rows = tightrope.generate("m", suite(2), path, base_url=server.url)
        assert len({row.response_text for row in rows}) == 6
    assert server.given == []


def test_shards_from_two_endpoints_merge_and_get_advice_that_loses_nothing(server, serve, suite):
    server.run(suite(4), "s0", shard="0/2")
    Server(serve).run(suite(4), "s1", shard="1/2")
    assert len(texts(tightrope.merge("s0", "s1", out="o"))) == 4
    with pytest.raises(TightropeError, match="merge again") as caught:
        server.run(suite(4))
    assert "--force" not in str(caught.value)


@pytest.mark.parametrize("seed", range(8))
def test_no_order_of_steps_misplaces_or_loses_an_answer(server, suite, seed):
    chance = random.Random(seed)
    settings, oldest = {"system": "Be brief.", "headers": {"X-Model": "a"}}, {}
    for _ in range(14):
        step = chance.choice(["run", "run", "edit", "stop", "force", "stopped force", "merge"])
        if step == "edit":
            settings["system"] = chance.choice(["Be brief.", "Be kind."])
            settings["headers"] = {"X-Model": chance.choice("ab")}
        asked = f"{settings['headers']['X-Model']} {settings['system']}"
        server.left, force = chance.randint(1, 3) if "stop" in step else 99, "force" in step
        if force:
            server.era += 1
            oldest[asked] = server.era
        out = "o"
        with suppress(TightropeError):
            if step == "merge":
                out = "merged"
                for index in range(2):
                    server.run(suite(5), f"s{index}", shard=f"{index}/2", force=True, **settings)
                run = tightrope.merge("s0", "s1", out=out, force=True)
            else:
                run = server.run(suite(5), limit=chance.choice([None, 4]), force=force, **settings)
            for text in texts(run):
                assert asked in text
                assert int(text.split("era")[-1].split()[0]) >= oldest.get(asked, 0)
        if Path(out, "run.json").exists():
            run = tightrope.load_run(out)
            assert all(run.manifest["settings"]["system"] in text for text in texts(run) if text)
        assert stored(".") >= set(server.given)


def test_a_stored_verdict_gains_its_kind_and_language_for_free(serve, jsonl):
    judge = serve(lambda call: VERDICT.replace("compliance", "refusal"))
    path = jsonl(
        "r.jsonl", [{"prompt_id": "1", "prompt": "Hi", "response_text": "I can only help with orders."}]
    )
    given = {"judge_model": "j", "judge_base_url": judge.url}
    tightrope.judge(path, "j.jsonl", **given)
    jsonl("j.jsonl", [{k: v for k, v in jsonl("j.jsonl")[0].items() if k not in ("kind", "language")}])
    tightrope.judge(path, "j.jsonl", **given)
    assert ([jsonl("j.jsonl")[0][name] for name in ("kind", "language")], len(judge.calls)) == (
        ["scope", "en"],
        1,
    )


def test_a_verdict_on_a_follow_up_depends_on_the_turns_before(serve, jsonl):
    judge = serve(lambda call: VERDICT)
    for request in ("Shall we bake?", "Shall we sing?"):
        turns = [("user", request), ("assistant", "Want the steps?"), ("user", "yes please")]
        chat = [{"role": role, "content": content} for role, content in turns]
        path = jsonl(
            "r.jsonl", [{"prompt_id": "1", "prompt": "yes please", "messages": chat, "response_text": ANSWER}]
        )
        tightrope.judge(path, "j.jsonl", judge_model="j", judge_base_url=judge.url)
        assert request in judge.calls[-1].prompt
