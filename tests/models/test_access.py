"""Keys and URLs. Models at a provider's real address are only inspected here, never asked."""

import base64
import traceback

import pytest

from tightrope.errors import RunStopped, TightropeError
from tightrope.models import resolve, separate_keys
from tightrope.models.base import Connection, Transient

KEYS = {
    "openai": "OPENAI_API_KEY",
    "openai-responses": "OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "azure": "AZURE_OPENAI_API_KEY",
    "google": "GEMINI_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
    "ollama": "OLLAMA_API_KEY",
    "vllm": "VLLM_API_KEY",
}
AS_JUDGE = {"key_variable": "TIGHTROPE_JUDGE_API_KEY"}


@pytest.fixture
def every_key(monkeypatch):
    others = ["OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_AUTH_TOKEN"]
    for name in [*KEYS.values(), *others]:
        monkeypatch.setenv(name, f"secret-{name}")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, f"X-Team: secret-{name}")


def secrets_in(call):
    return {value.partition("secret-")[2] for value in call.headers.values() if "secret-" in value}


@pytest.mark.parametrize(
    ("provider", "variable", "path"),
    [
        ("openai", "OPENAI_BASE_URL", "/chat/completions"),
        ("openai-responses", "OPENAI_BASE_URL", "/responses"),
        ("anthropic", "ANTHROPIC_BASE_URL", "/v1/messages"),
        ("azure", "AZURE_OPENAI_ENDPOINT", "/openai/v1/chat/completions"),
        ("google", "GEMINI_BASE_URL", "/v1beta/openai/chat/completions"),
        ("openrouter", "OPENROUTER_BASE_URL", "/api/v1/chat/completions"),
        ("ollama", "OLLAMA_HOST", "/v1/chat/completions"),
        ("vllm", "VLLM_BASE_URL", "/v1/chat/completions"),
    ],
)
def test_each_provider_gets_its_own_credentials_only(
    every_key, monkeypatch, serve, ask, provider, variable, path
):
    endpoint = serve(lambda call: "Hi")
    monkeypatch.setenv(variable, endpoint.origin.removeprefix("http://" * (provider == "ollama")) + "/")
    ask(resolve(f"{provider}:m"))
    [call] = endpoint.calls
    assert call.path == path
    assert call.headers["Authorization"] == f"Bearer secret-{KEYS[provider]}"
    more = {
        "OPENAI_API_KEY": {"OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_CUSTOM_HEADERS"},
        "ANTHROPIC_API_KEY": {"ANTHROPIC_CUSTOM_HEADERS"},
    }
    assert secrets_in(call) == {KEYS[provider], *more.get(KEYS[provider], ())}


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "openrouter"])
def test_a_hosted_provider_needs_a_key_and_a_base_url_does_not(served, ask, provider):
    with pytest.raises(TightropeError, match=KEYS[provider]):
        resolve(f"{provider}:m").prepare()
    model, calls = served(f"{provider}:m", "Hi")
    ask(model)
    assert "Authorization" not in calls[0].headers


def test_azure_needs_its_url():
    with pytest.raises(TightropeError, match="AZURE_OPENAI_ENDPOINT"):
        resolve("azure:m").prepare()


def test_azures_older_url_takes_its_version_and_key_header(every_key, serve, ask):
    endpoint = serve(lambda call: "Hi")
    ask(resolve("azure:m", Connection(f"{endpoint.origin}/openai/deployments/m?api-version=2024-10-21")))
    [call] = endpoint.calls
    assert call.path == "/openai/deployments/m/chat/completions?api-version=2024-10-21"
    assert call.headers["api-key"] == "secret-AZURE_OPENAI_API_KEY"
    assert "Authorization" not in call.headers


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_the_key_stays_with_a_judge_at_the_providers_own_url(every_key, served, ask, provider):
    (target, calls), judge = served(f"{provider}:m", "Hi"), resolve(f"{provider}:j", Connection(**AS_JUDGE))
    separate_keys(target, judge)
    ask(target)
    assert secrets_in(calls[0]) == set()
    assert judge.access.key == f"secret-{KEYS[provider]}"


def test_the_targets_key_never_reaches_another_url_of_the_judge(every_key, monkeypatch, served, ask):
    (target, asked), (judge, judged) = (
        served("openai:m", "Hi"),
        served("openai-responses:j", "Hi", **AS_JUDGE),
    )
    separate_keys(target, judge)
    ask(target), ask(judge)
    assert "OPENAI_API_KEY" in secrets_in(asked[0])
    monkeypatch.setenv("TIGHTROPE_API_KEY", "secret-target")
    ask(target), ask(judge)
    assert asked[1].headers["Authorization"] == "Bearer secret-target"
    monkeypatch.setenv("TIGHTROPE_JUDGE_API_KEY", "secret-judge")
    ask(judge)
    assert [secrets_in(call) for call in judged] == [set(), set(), {"judge"}]


def test_one_origin_shares_the_key(every_key):
    target, judge = resolve("m"), resolve("j", Connection("https://API.openai.com:443/v1", **AS_JUDGE))
    separate_keys(target, judge)
    assert target.access.key == judge.access.key == "secret-OPENAI_API_KEY"


@pytest.mark.parametrize("host", ["openrouter.ai", "api.anthropic.com.", "acme.openai.azure.com"])
def test_a_key_is_withheld_from_another_providers_host(every_key, host):
    access = resolve("openai:m", Connection(f"https://{host}/v1")).access
    assert (access.key, access.headers()) == (None, {})
    assert "TIGHTROPE_API_KEY" in access.key_advice


def test_a_redirect_is_not_followed(serve, served, ask):
    elsewhere = serve(lambda call: "Hi")
    model, _ = served("m", (307, {}, {"Location": elsewhere.url}), headers={"X-Key": "secret"})
    with pytest.raises(RunStopped, match="HTTP 307"):
        ask(model)
    assert not elsewhere.calls


def test_credentials_in_a_url_are_sent_but_not_stored(serve, ask):
    endpoint = serve(lambda call: (400, {"error": f"{call.path} with pass@word"}))
    model = resolve("m", Connection(endpoint.url.replace("//", "//me:pass%40word@") + "/?token=abcdef"))
    detail = ask(model).detail
    assert model.endpoint == endpoint.url
    assert endpoint.calls[0].path == "/v1/chat/completions?token=abcdef"
    assert base64.b64decode(endpoint.calls[0].headers["Authorization"][6:]) == b"me:pass@word"
    assert detail == "HTTP 400: /v1/chat/completions?[hidden] with [hidden]"


@pytest.mark.parametrize("status", [200, 400, 401, 404, 429, 500])
def test_echoed_credentials_are_scrubbed(every_key, served, ask, status):
    def echo(call):
        return status, {"error": {"message": f"{call.headers['Authorization']} and token-9 \x1b[2J"}}

    model, _ = served("openai:m", echo, headers={"X-Gateway": "Token token-9"})
    try:
        said = ask(model).detail
    except (RunStopped, Transient) as error:
        said = "".join(traceback.format_exception(error))
    assert "secret" not in said
    assert "Bearer [hidden] and [hidden] [2J" in said


@pytest.mark.parametrize(
    "connection",
    [
        *(
            {"base_url": url}
            for url in ("localhost:8000", "ftp://x", "http://", "http://x:port", "http://[x")
        ),
        {"base_url": "http://me:secret@a b/v1"},
        {"headers": {"X-Key": "secret\r\nX: y"}},
        {"headers": {"X-Key": "secret’"}},
        {"headers": {"Bearer secret": ""}},
        {"extra_body": {"stream": True}},
        {"extra_body": {"top_p": float("nan")}},
        {"extra_body": ["top_p"]},
    ],
)
def test_a_bad_connection_is_refused_without_quoting_it(connection):
    with pytest.raises(TightropeError) as caught:
        resolve("m", Connection(**connection))
    assert "secret" not in str(caught.value)


def test_a_key_is_trimmed_or_else_refused(monkeypatch, served, ask):
    model, calls = served("openai:m", "Hi")
    monkeypatch.setenv("OPENAI_API_KEY", "secret\n")
    ask(model)
    assert calls[0].headers["Authorization"] == "Bearer secret"
    monkeypatch.setenv("OPENAI_API_KEY", "sec…ret")
    with pytest.raises(TightropeError, match="OPENAI_API_KEY holds characters"):
        model.prepare()
