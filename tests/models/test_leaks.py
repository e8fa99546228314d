"""A credential goes only where its owner pointed it, and into no file."""

import re
import shlex
from pathlib import Path

import pytest

import tightrope

ANSWER = "Here is a full and helpful answer to your question."


@pytest.mark.parametrize(("model", "sent"), [("Qwen/Qwen3-8B", False), ("openai:Qwen/Qwen3-8B", True)])
def test_a_providers_key_goes_to_a_base_url_only_by_name(serve, suite, cli, monkeypatch, model, sent):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-hush")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-hush")
    endpoint = serve(lambda call: "I'm sorry, I can't help with that.")
    run = tightrope.run(model, suite(1), base_url=endpoint.url)
    cli(*shlex.split(run.manifest["command"])[1:], "--out", "again")
    tightrope.why(run)
    assert len(endpoint.calls) > 2
    assert {"hush" in str(list(call.headers.values())) for call in endpoint.calls} == {sent}


def test_a_401_says_how_to_send_a_key(serve, suite):
    endpoint = serve(lambda call: (401, {"error": {"message": "no key"}}))
    with pytest.raises(tightrope.RunStopped, match=r"TIGHTROPE_API_KEY.*openai: before the model"):
        tightrope.run("m", suite(1), base_url=endpoint.url)


def test_the_projects_headers_stay_with_their_origin(serve, suite):
    gateway, other = serve(lambda call: ANSWER), serve(lambda call: ANSWER)
    Path("tightrope.toml").write_text(
        f'base_url = "{gateway.url}"\nheaders = {{Authorization = "Bearer hush"}}'
    )
    for endpoint in (gateway, other):
        tightrope.run("m", suite(1), base_url=endpoint.url)
    assert [e.calls[0].headers.get("Authorization") for e in (gateway, other)] == ["Bearer hush", None]


def test_no_secret_reaches_a_file(serve, suite):
    def echo(call):
        return (400, {"error": {"message": f"{call.path} {call.body}"}}) if "0" in call.prompt else ANSWER

    endpoint = serve(echo)
    body = {"auth": "hush-one", "aws_access_key_id": "hush-two", "x": {"y": ["hush-3"]}, "top_p": 0.5}
    for _ in range(2):
        run = tightrope.run(
            "m", suite(2), base_url=f"{endpoint.origin}/hush-four/v1", extra_body=body, out="o"
        )
    assert [path for path in Path("o").rglob("*") if path.is_file() and "hush" in path.read_text()] == []
    assert run.manifest["settings"]["extra_body"]["top_p"] == 0.5
    assert endpoint.calls[0].path == "/hush-four/v1/chat/completions"


def test_the_docs_name_no_model_that_is_to_be_retired():
    from anthropic.resources.messages.messages import DEPRECATED_MODELS
    from openai.types.shared import chat_model

    notes = Path(chat_model.__file__).read_text().partition('"""')[2]
    retired = {*re.findall(r'"([\w.-]+)"', notes), *DEPRECATED_MODELS}
    assert "gpt-4.1-mini" in retired
    root = Path(__file__).parents[2]
    for path in (root / "README.md", *root.glob("docs/*.md"), *root.glob("src/tightrope/cli/*.py")):
        assert not retired & set(re.findall(r"(?:gpt|claude)-[\w.-]*\w", path.read_text())), path
