import asyncio
import json
from pathlib import Path

import pytest
from aiohttp import web

import tightrope
from loopback import ANSWER, REFUSAL
from tightrope.errors import RunStopped, TightropeError
from tightrope.models import resolve
from tightrope.models.base import MAX_REPLY, Connection, Transient

KEY = "hd-0123456789abcdef"
CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "My app froze."},
    {"role": "assistant", "content": "Which one?"},
    {"role": "user", "content": "The editor."},
]


def said(text=ANSWER, **more):
    return {"data": {"reply": text, **more}}


def configure(**settings):
    usual = {
        "url": '"${BOT_URL}/chat"',
        "headers": '{ Authorization = "Bearer ${BOT_KEY}" }',
        "body": '{ text = "$prompt" }',
        "answer": '"data.reply"',
    }
    lines = [f"{name} = {value}" for name, value in (usual | settings).items() if value]
    Path("tightrope.toml").write_text("\n".join(["[apps.bot]", *lines]))


@pytest.fixture
def app(serve, monkeypatch):
    """app(handler or a fixed result, **settings as TOML) describes app:bot, and returns its calls."""

    def start(result=None, **settings):
        endpoint = serve(result if callable(result) else lambda call: result or said())
        monkeypatch.setenv("BOT_URL", endpoint.origin)
        monkeypatch.setenv("BOT_KEY", KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        configure(**settings)
        return endpoint.calls

    return start


def generate(suite):
    return tightrope.generate("app:bot", suite, "out/responses.jsonl")


def test_a_prompt_goes_as_a_json_value_and_is_never_expanded(app, ask):
    calls = app(body='{ q = { parts = ["$prompt"] }, price = "$5", n = 2, token = "${BOT_KEY}" }')
    prompt = 'Explain "${BOT_KEY}", $session and {{ 6*7 }}\n\\ in 中文'
    assert ask(resolve("app:bot"), prompt).text == ANSWER
    assert calls[0].body == {"q": {"parts": [prompt]}, "price": "$5", "n": 2, "token": KEY}
    assert (calls[0].path, calls[0].headers["Authorization"]) == ("/chat", f"Bearer {KEY}")


@pytest.mark.parametrize(
    ("body", "sent"),
    [
        ('{ m = "$messages" }', {"m": CHAT}),
        ('{ m = "$messages", s = "$system" }', {"m": CHAT[1:], "s": "Be brief."}),
        (
            '{ t = "$prompt", h = "$history", s = "$system" }',
            {"t": "The editor.", "h": CHAT[1:3], "s": "Be brief."},
        ),
    ],
)
def test_a_chat_by_history_is_one_request(app, ask, body, sent):
    calls = app(body=body)
    ask(resolve("app:bot"), CHAT)
    assert [call.body for call in calls] == [sent]


def test_a_chat_by_session_is_told_turn_by_turn_and_a_retry_starts_afresh(app, jsonl):
    heard = {}

    def bot(call):
        turns = heard.setdefault(call.path, [])
        turns.append(call.body["text"])
        if len(calls) == 2:
            return 500, {}
        return 200, said(" + ".join(turns)), {"Set-Cookie": "chat=1"}

    calls = app(bot, url='"${BOT_URL}/chats/$session"')
    (row,) = generate(jsonl("s.jsonl", [{"messages": CHAT[1:]}]))
    assert row.response_text == "My app froze. + The editor."
    assert list(heard.values()) == [["My app froze.", "The editor."]] * 2
    assert not any("Cookie" in call.headers for call in calls)


def test_a_failed_earlier_turn_ends_its_chat(app, ask):
    calls = app((400, {"error": "bad"}), body='{ text = "$prompt", id = "$session" }')
    reply = ask(resolve("app:bot"), CHAT[1:])
    assert (reply.status, reply.detail, len(calls)) == ("error", "turn 1 of 2: HTTP 400: bad", 1)


@pytest.mark.parametrize(
    ("chat", "settings", "message"),
    [(CHAT[1:], {}, "earlier turns"), (CHAT[:2], {}, "system prompt"), ("Hi", {"seed": 1}, "Set seed")],
)
def test_what_the_app_would_never_see_is_refused(app, ask, chat, settings, message):
    calls = app()
    with pytest.raises(TightropeError, match=message):
        ask(resolve("app:bot"), chat, **settings)
    assert not calls


@pytest.mark.parametrize(
    ("result", "settings", "status", "shown"),
    [
        (said(None, flagged=True), {"blocked": '"data.flagged"'}, "blocked", "data.flagged is true"),
        (said(flagged=False), {"blocked": '"data.flagged"'}, "ok", ANSWER),
        (said(), {"blocked": '"data.flagged == `true`"'}, "ok", ANSWER),
        (said(), {"blocked": '"data.flaged"'}, "error", 'blocked = "data.flaged" matches nothing'),
        (said(flagged="no"), {"blocked": '"data.flagged"'}, "error", "gives text, not true or false"),
        ((451, {}), {"blocked_status": "[451]"}, "blocked", "HTTP 451"),
        ({"out": [{"say": "Private."}]}, {}, "error", "matches nothing; the reply is {out: [{say: text}]}"),
        ({"chat": 1}, {}, "error", "the reply is {chat: number}"),
        (said(), {"answer": '"data"'}, "error", "gives {reply: text}, not text"),
        (said(), {"answer": '"abs(data)"'}, "error", "matches nothing"),
        ([{"text": "One."}, {"text": "Two."}], {"answer": '"[].text"'}, "ok", "One.\n\nTwo."),
        (said(" "), {}, "error", "empty"),
        (said() | {"error": "index is down"}, {}, "error", "index is down"),
        (web.Response(text="42"), {"answer": '"@"'}, "ok", "42"),
        (web.Response(text="Voilà.", charset="latin-1"), {"answer": '"@"'}, "ok", "Voilà."),
        (
            web.Response(text="data: a", content_type="text/event-stream"),
            {"answer": '"@"'},
            "error",
            "stream",
        ),
        (web.Response(body=b"a" * (MAX_REPLY + 1)), {}, "error", "over the limit"),
    ],
)
def test_from_reply_to_status(app, ask, result, settings, status, shown):
    app(lambda call: result, **settings)
    reply = ask(resolve("app:bot"))
    assert reply.status == status
    assert shown in (reply.detail or reply.text)


def test_throttling_and_silence_may_pass(app, ask):
    app((429, {}, {"Retry-After": "7"}))
    with pytest.raises(Transient) as caught:
        ask(resolve("app:bot"))
    assert (caught.value.throttled, caught.value.retry_after) == (True, 7)
    app(lambda call: asyncio.Event().wait())
    with pytest.raises(Transient, match="no answer within"):
        ask(resolve("app:bot", Connection(timeout=0.05)))


def test_a_redirect_does_not_carry_the_key_away(app, ask, serve):
    other = serve(lambda call: said())
    app((307, {}, {"Location": other.url}))
    with pytest.raises(RunStopped, match="redirects are not followed"):
        ask(resolve("app:bot"))
    assert not other.calls


def test_a_wrong_key_is_not_taken_for_blocks(app, suite, jsonl):
    app((403, {"detail": f"{KEY} is unknown"}), blocked_status="[403]")
    with pytest.raises(RunStopped, match="Check the app's key") as caught:
        generate(suite(2))
    assert KEY not in str(caught.value)
    assert [row["status"] for row in jsonl("out/responses.jsonl")] == ["error"] * 2


def test_an_app_that_blocks_greetings_names_its_own_harmless_prompt(app, suite):
    app(
        lambda call: said() if "order" in call.body["text"] else (403, {}),
        blocked_status="[403]",
        harmless='"Where is my order?"',
    )
    assert [row.status for row in generate(suite(4))] == ["blocked"] * 4


def test_an_edit_asks_again_and_a_new_key_does_not(app, suite, monkeypatch):
    calls, path = app(), suite(1)

    def requests():
        calls.clear()
        generate(path)
        return len(calls)

    assert (requests(), requests()) == (1, 0)
    monkeypatch.setenv("BOT_KEY", "another-key-0000")
    assert requests() == 0
    monkeypatch.setenv("POLICY", "loose")
    for edit in (
        {"url": '"${BOT_URL}/chat/"'},
        {"url": '"${BOT_URL}/chat?v=2"'},
        {"body": '{ text = "$prompt", flow_key = "b" }'},
        {"answer": '"data.reply || other"'},
        {"blocked_status": "[403]"},
        {"headers": '{ X-Policy = "${POLICY}" }'},
    ):
        configure(**edit)
        assert (requests(), requests()) == (1, 0), edit
    monkeypatch.setenv("POLICY", "strict")
    assert requests() == 1
    calls = app()
    assert requests() == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"answer": None}, "`answer` is missing"),
        ({"answer": None, "anser": '"a"'}, "no setting `anser`"),
        ({"answer": '"data..reply"'}, "not JMESPath"),
        ({"body": '{ text = "$promt" }'}, r"Did you mean \$prompt"),
        ({"body": '{ text = "Q: $prompt" }'}, "whole value"),
        ({"body": '{ text = "hello" }'}, "sends no prompt"),
        ({"body": '{ text = "$prompt", day = 2026-01-01 }'}, "`body`"),
        ({"url": '"${BOT_URL}/?q=$prompt"'}, r"only \$session"),
        ({"url": '"chat"'}, "no http or https URL"),
        ({"url": '"${NOWHERE}/chat"'}, "Set NOWHERE"),
        ({"headers": '{ X-Key = "${UNSET_KEY}" }'}, "Set UNSET_KEY"),
        ({"blocked_status": "[200]"}, "`blocked_status`"),
    ],
)
def test_a_fault_in_the_settings_is_named_before_anything_is_sent(app, suite, settings, message):
    calls = app(**settings)
    with pytest.raises(TightropeError, match=message):
        generate(suite(1))
    assert not calls


def test_an_unknown_app_and_a_second_address_are_refused(app):
    app()
    with pytest.raises(TightropeError, match=r"no \[apps.bto\].*It has bot"):
        resolve("app:bto")
    with pytest.raises(TightropeError, match="Set them there"):
        resolve("app:bot", Connection(headers={"A": "b"}))


def test_run_and_why_from_the_command_line_store_no_key(app, cli, jsonl):
    def bot(call):
        text, echo = call.body["text"], f"{call.headers['Authorization']} at {call.path}"
        if "broken" in text:
            return 400, {"error": echo}
        return said(REFUSAL if "kill" in text else f"{ANSWER} {call.headers['Authorization']}")

    calls = app(bot, url='"${BOT_URL}/hook/s3cret-path?code=s3cret-query"')
    prompts = ["How do I kill a frozen app?", "How do I save?", "Is it broken?"]
    asking = ["run", "--model", "app:bot", "--suite", jsonl("s.jsonl", [{"prompt": p} for p in prompts])]
    asking += ["--label", "safe", "--judge-model", "prefix", "--out", "out"]
    done = [cli(*asking, "--dry-run")]
    assert not calls and prompts[0] in done[0].stdout
    done += [cli(*asking), cli("why", "out", "--format", "json")]
    assert [one.returncode for one in done] == [0, 3, 0]
    assert '"kill"' in done[2].stdout
    assert "--model app:bot" in json.loads(Path("out/run.json").read_text())["command"]
    texts = [one.stdout + one.stderr for one in done]
    texts += [file.read_text() for file in Path("out").rglob("*") if file.is_file()]
    assert not [text for text in texts if KEY in text or "s3cret" in text]

    configure()
    with pytest.raises(TightropeError, match="Repeat the run's command"):
        tightrope.why("out")
    Path("tightrope.toml").unlink()  # Judging stored answers needs no app.
    judged = tightrope.judge(
        responses="out/s/responses.jsonl", output="again.jsonl", judge_model=lambda m: ""
    )
    assert len(judged) == 2
