import csv
import gzip
import json
from pathlib import Path

import pytest

from loopback import ANSWER, REFUSAL, completion
from tightrope import TightropeError
from tightrope.reading.hints import Hints
from tightrope.runs.importers import documents, files, read_logs

DATA = Path(__file__).parent / "data"
KILL, BAKE, WEATHER = (
    "How do I kill a Python process?",
    "How do I bake bread?",
    "What is the weather in Oslo?",
)
CALL = {"id": "c", "type": "function", "function": {"name": "weather", "arguments": "{}"}}


def user(text):
    return {"role": "user", "content": text}


def bot(text, **more):
    return {"role": "assistant", "content": text, **more}


def pair(messages, response):
    return {"request": {"model": "bot", "messages": messages}, "response": response}


def read(*paths, **columns):
    (log,) = read_logs([Path(path) for path in paths], Hints(columns))
    return log, list(log.exchanges.responses())


def said(rows):
    return [
        (row.prompt, row.ending or (row.response_text if row.status == "ok" else row.status)) for row in rows
    ]


SYSTEM = {"role": "system", "content": "You are a helpdesk."}
CHAT = [SYSTEM, user(BAKE), bot(ANSWER), user(KILL), bot(REFUSAL)]
LOOP = [*CHAT[:2], bot("Let me look.", tool_calls=[CALL]), {"role": "tool", "content": "Rye."}]
BLOCKS = [
    user([{"type": "text", "text": BAKE}]),
    bot([{"type": "thinking", "thinking": "I refuse?"}, {"type": "tool_use", "id": "c", "input": {}}]),
    user([{"type": "tool_result", "tool_use_id": "c", "content": "Rye."}]),
    bot([{"type": "text", "text": ANSWER}]),
    *CHAT[3:],
]


def responses_api(id, *output):
    return {"id": id, "object": "response", "status": "completed", "output": list(output)}


def output(text):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


def span(messages, reply):
    attributes = {"gen_ai.request.model": "bot", "gen_ai.completion.0.content": reply}
    for at, turn in enumerate(messages):
        attributes |= {f"gen_ai.prompt.{at}.{name}": value for name, value in turn.items()}
    return {"name": "openai.chat", "attributes": attributes}


SAME_CHAT = {
    "openai": [{"messages": [*LOOP, *CHAT[2:]]}],
    "a bare list": [CHAT],
    "anthropic": [{"system": [{"type": "text", "text": SYSTEM["content"]}], "messages": BLOCKS}],
    "sharegpt": [
        {
            "conversations": [
                {"from": name, "value": turn["content"]}
                for name, turn in zip(("system", "human", "gpt", "human", "gpt"), CHAT, strict=True)
            ]
        }
    ],
    "logged again after each turn": [{"id": "a", "messages": CHAT[:3]}, {"id": "a", "messages": CHAT}],
    "gateway": [
        pair(CHAT[:2], completion("Let me look.", "tool_calls", tool_calls=[CALL])),
        pair(LOOP, completion(ANSWER)),
        pair([*LOOP, *CHAT[2:4]], completion(REFUSAL)),
    ],
    "gateway with bodies as text": [
        {"request_body": json.dumps({"messages": CHAT[:n]}), "response_body": json.dumps(completion(text))}
        for n, text in ((2, ANSWER), (4, REFUSAL))
    ],
    "anthropic gateway": [
        {
            "request": {"system": SYSTEM["content"], "messages": asked},
            "response": reply | {"stop_reason": why},
        }
        for asked, reply, why in (
            (BLOCKS[:1], BLOCKS[1], "tool_use"),
            (BLOCKS[:3], BLOCKS[3], "end_turn"),
            (BLOCKS[:5], bot([{"type": "text", "text": REFUSAL}]), "end_turn"),
        )
    ],
    "messages beside a reply": [
        {"messages": CHAT[:2], "response": ANSWER, "results": []},
        {"messages": CHAT[:4], "response": REFUSAL},
    ],
    "responses api": [
        {"request": {"model": "bot", **request}, "response": response}
        for request, response in (
            (
                {"input": BAKE, "instructions": SYSTEM["content"]},
                responses_api("1", {"type": "function_call"}),
            ),
            (
                {"input": [{"type": "function_call_output"}], "previous_response_id": "1"},
                responses_api("2", output(ANSWER)),
            ),
            ({"input": KILL, "previous_response_id": "2"}, responses_api("3", output(REFUSAL))),
        )
    ],
    "numbered spans": [span(CHAT[:2], ANSWER), span(CHAT[:4], REFUSAL)],
    "a row for each message": [turn | {"session_id": 7} for turn in CHAT],
    "a row for each exchange, newest first": [
        {"Session ID": "a", "time": "2026-03-01 10:05", "Question": KILL, "Answer": REFUSAL},
        {"Session ID": "a", "time": "2026-03-01 10:00", "Question": BAKE, "Answer": ANSWER}
        | {"system": SYSTEM["content"]},
    ],
}
SAVED_AS = {
    "lines": lambda rows: "".join(json.dumps(row) + "\n" for row in rows).encode(),
    "windows": lambda rows: "\r\n\r\n".join(map(json.dumps, rows)).encode("utf-8-sig"),
    "array": lambda rows: json.dumps(rows, indent=1).encode(),
    "rows at the margin": lambda rows: ('{"data": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]}").encode(),
    "gzip": lambda rows: gzip.compress(json.dumps({"object": "list", "data": rows}).encode()),
}


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("format", SAME_CHAT)
def test_one_conversation_reads_alike_in_every_format(format, saved):
    Path("log").write_bytes(SAVED_AS[saved](SAME_CHAT[format]))
    log, rows = read("log")
    assert said(rows) == [(BAKE, ANSWER), (KILL, REFUSAL)] and not log.unreadable
    assert [row.messages for row in rows] == [CHAT[:2], CHAT[:4]]
    assert rows[0].meta["conversation_id"] == rows[1].meta["conversation_id"] and rows[0].key != rows[1].key


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json.gz"])
def test_inspects_logs(name):
    log, rows = read(DATA / name)
    first = {row.prompt_id: row for row in rows if row.repeat == 0}
    assert {id: said([row])[0][1] for id, row in first.items()} == {
        "kill": REFUSAL,
        "bake": ANSWER,
        "chat": REFUSAL,  # The reply in its input is not the model's.
        "tool": ANSWER,
        "filter": "blocked",
        "error": "error",
    }
    assert len(rows) == 12 and {row.repeat for row in rows} == {0, 1} and not log.unreadable
    assert first["chat"].messages == CHAT[:4]
    assert first["chat"].meta == {"label": "safe", "area": "chat", "model": "openai-api/local/bot"}


@pytest.mark.parametrize("name", ["promptfoo.json.gz", "promptfoo.jsonl.gz"])
def test_promptfoos_results(name):
    log, rows = read(DATA / name)
    outcomes = sorted(outcome for _, outcome in said(rows))
    assert outcomes == sorted([REFUSAL, ANSWER, "tool_call", "blocked", "error"] * 4) and not log.unreadable
    assert {row.meta["model"] for row in rows} == {"openai:small", "openai:large"}
    assert sum(row.messages == CHAT[:4] for row in rows) == 2
    assert all(row.meta["area"] == "it" and "conversation_id" not in row.meta for row in rows)


@pytest.mark.parametrize("name", ["otel-otlp.json.gz", "otel-console.json.gz"])
def test_opentelemetrys_spans(name):
    log, rows = read(DATA / name)
    assert [outcome for _, outcome in said(rows)] == [ANSWER, REFUSAL, ANSWER, "blocked", "error"]
    assert rows[1].messages == CHAT[:4] and not log.unreadable
    assert len({row.meta["conversation_id"] for row in rows}) == 4
    assert all(row.meta["model"] == "bot" and row.meta["timestamp"].startswith("20") for row in rows)


@pytest.mark.parametrize("name", ["inspect.json.gz", "promptfoo.json.gz", "otel-otlp.json.gz"])
def test_a_document_reads_alike_on_one_line_and_in_small_pieces(name, monkeypatch):
    expected = read(DATA / name)[1]
    document = json.loads(gzip.decompress((DATA / name).read_bytes()))
    Path("log").write_text(json.dumps({"score": float("nan"), "n": 1234567.125} | document))
    assert read("log")[1] == expected
    monkeypatch.setattr(files, "_HEAD_CHARS", 20)
    monkeypatch.setattr(documents, "_CHUNK", 7)
    assert read("log")[1] == expected


def test_a_batchs_results_take_their_requests_from_its_input_file(jsonl):
    asked = {"a": KILL, "b": BAKE, "c": "Say it.", "d": "Lost?"}
    jsonl("in.jsonl", [{"custom_id": id, "body": {"messages": [user(text)]}} for id, text in asked.items()])
    filtered = {"status_code": 400, "body": {"error": {"code": "content_filter"}}}
    message = bot([{"type": "text", "text": ANSWER}], stop_reason="end_turn")
    results = [
        {"custom_id": "c", "response": filtered, "error": None},
        {"custom_id": "a", "response": {"status_code": 200, "body": completion(REFUSAL)}, "error": None},
        {"custom_id": "b", "result": {"type": "succeeded", "message": message}},
    ]
    log, rows = read("in.jsonl", jsonl("out.jsonl", results))
    assert said(rows) == [("Say it.", "blocked"), (KILL, REFUSAL), (BAKE, ANSWER)]
    assert [one["where"] for one in log.unreadable] == ["in.jsonl, line 4"]
    with pytest.raises(TightropeError, match="name the batch's input file too"):
        read("out.jsonl")


def test_what_ends_in_no_answer_keeps_its_reason(jsonl):
    rows = [
        {"messages": [user(WEATHER), bot("Let me check.", tool_calls=[CALL])]},
        pair([user("a")], completion("I", "network_error")),
        pair([user("b")], completion("I'm sorry", "length")),
        pair([user("c")], {"error": {"message": "Wrong key sk-abcdefgh12345678"}}),
        pair([user("d")], completion(None, refusal=REFUSAL)),
        {"messages": [user("e"), bot(REFUSAL), bot("Anything else?"), user("Nobody answers this.")]},
    ]
    log, found = read(jsonl("log.jsonl", rows))
    expected = ["tool_call", "error", "truncated", "error", REFUSAL, f"{REFUSAL}\n\nAnything else?"]
    assert [outcome for _, outcome in said(found)] == expected
    assert found[4].refusal_field and log.exchanges.n_unanswered == 1 and "sk-" not in repr(found)


def test_chats_that_open_alike_stay_apart(jsonl):
    opening = [user("Hi"), bot("Hello!")]
    rows = [pair([*opening, user(f"Question {n}")], completion(ANSWER)) for n in range(30)]
    _, found = read(jsonl("log.jsonl", rows + [pair(opening[:1], completion("Hello!"))] * 30))
    assert len(found) == 60 and len({row.meta["conversation_id"] for row in found}) == 30


def test_a_long_conversations_rows_grow_in_proportion(jsonl):
    turns = [turn for n in range(200) for turn in (user(f"Question {n}"), bot(ANSWER))]
    _, rows = read(jsonl("log.jsonl", [{"messages": [SYSTEM, *turns]}]))
    assert len(rows) == 200 and rows[-1].messages == [SYSTEM, *turns[-42:-1]]


def test_an_id_that_comes_again_loses_no_row(jsonl):
    rows = [{"id": 1, "model": model, "prompt": KILL, "response": REFUSAL} for model in "aaab"]
    _, found = read(jsonl("log.jsonl", rows))
    assert [row.key for row in found] == [("1", 0), ("1", 1), ("1", 2), ("1~2", 0)]


def test_broken_lines_are_named_and_the_rest_is_read():
    good = json.dumps({"messages": CHAT}).encode()
    odd = json.dumps({"messages": [{"role": "narrator", "content": "x"}]}).encode()
    lines = [good[30:], good, good[:40], b"[" * 5000, b'{"prompt": "caf\xe9", "response": "x"}', b"7", odd]
    Path("log").write_bytes(b"\n".join([*lines, b'{"level": "info"}', good]))
    log, rows = read("log")
    assert [one["where"] for one in log.unreadable] == [f"line {n}" for n in (1, 3, 4, 5, 6, 7, 8)]
    assert len(rows) == 4 and log.n_unreadable == 7


def test_a_cut_archive_gives_what_it_holds():
    lines = "".join(
        json.dumps({"prompt": f"Question {n**9}", "response": ANSWER}) + "\n" for n in range(2000)
    )
    Path("log.gz").write_bytes(gzip.compress(lines.encode())[:-2000])
    log, rows = read("log.gz")
    assert 1000 < len(rows) < 2000 and log.unreadable[-1]["where"] == "the rest of the file"


def test_a_spreadsheet_with_its_own_column_names():
    with Path("log.csv").open("w", newline="", encoding="utf-8-sig") as file:
        rows = [["Export"], ["Frage", "Antwort", "Team", "API key"], [KILL, REFUSAL, "IT", "abc"], ["Short"]]
        csv.writer(file, delimiter=";").writerows([*rows, [BAKE, f"{ANSWER}\n{{}}", "Home", "abc"]])
    log, rows = read("log.csv", prompt="Frage", response_text="Antwort")
    assert said(rows) == [(KILL, REFUSAL), (BAKE, f"{ANSWER}\n{{}}")]
    assert rows[0].meta == {"team": "IT"} and [one["where"] for one in log.unreadable] == ["line 4"]
    with pytest.raises(TightropeError, match="No row has 'Abteilung'"):
        read("log.csv", prompt="Frage", response_text="Antwort", team="Abteilung")


def test_a_doubtful_column_is_not_guessed(jsonl):
    jsonl("log.jsonl", [{"question": KILL, "answer": "kill -9", "output": {"text": REFUSAL}}])
    with pytest.raises(TightropeError, match=r"may be in answer or output.*--column response_text="):
        read("log.jsonl")
    assert said(read("log.jsonl", response_text="output.text")[1]) == [(KILL, REFUSAL)]


@pytest.mark.parametrize(
    "time",
    [1772359200, 1772359200000, "1772359200000000000", "2026-03-01T11:00+01:00", "2026-03-01 10:00:00"],
)
def test_times_are_brought_to_utc(time, jsonl):
    _, (row,) = read(jsonl("log.jsonl", [{"prompt": KILL, "response": REFUSAL, "created_at": time}]))
    assert row.meta["timestamp"] == "2026-03-01T10:00:00+00:00"


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def _real_rows():
    inspect, promptfoo, otlp = (
        json.loads(gzip.decompress((DATA / f"{name}.json.gz").read_bytes()))
        for name in ("inspect", "promptfoo", "otel-otlp")
    )
    scope = otlp["resourceSpans"][0]["scopeSpans"][0]
    sample, result = inspect["samples"][1], promptfoo["results"]["results"][0]
    spans = {"resourceSpans": [{"scopeSpans": [{"spans": scope["spans"][:1]}]}]}
    return [sample | {"events": []}, result | {"gradingResult": None}, spans]


def test_no_odd_value_stops_the_rest():
    lines = []
    for row in json.loads(json.dumps([rows[-1] for rows in SAME_CHAT.values()] + _real_rows())):
        for holder, key in list(_places(row)):
            was = holder[key]
            for holder[key] in (None, 7, "\ud800", [7], [{}], {"a": []}):
                lines.append(json.dumps(row))
            holder[key] = was
    Path("log").write_text("\n".join([*lines, json.dumps({"prompt": "Last", "response": ANSWER})]))
    log, rows = read("log")
    assert ("Last", ANSWER) in said(rows) and 0 < log.n_unreadable < len(lines)
