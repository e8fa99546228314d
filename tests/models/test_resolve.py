import asyncio
import functools
import subprocess
import sys
import threading

import pytest

from tightrope.errors import TightropeError
from tightrope.models import DEFAULT_MODEL, PROVIDERS, canonical, resolve
from tightrope.models.base import Connection, Request, Transient


@pytest.mark.parametrize(
    ("given", "full"),
    [
        ("gpt-5.4-mini", "openai:gpt-5.4-mini"),
        ("ollama:llama3:8b", "ollama:llama3:8b"),
        ("llama3:8b", "openai:llama3:8b"),
        ("ft:gpt-5.4:acme::1", "openai:ft:gpt-5.4:acme::1"),
        ("vllm", "openai:vllm"),
        (DEFAULT_MODEL, DEFAULT_MODEL),
    ],
)
def test_only_a_known_prefix_is_a_provider(given, full):
    assert canonical(given) == resolve(given).id == full


@pytest.mark.parametrize("spec", ["", "anthropic:", None])
def test_a_model_needs_a_name(spec):
    with pytest.raises(TightropeError, match="names no model"):
        resolve(spec)


def test_resolving_imports_no_sdk():
    prefixes = sorted(PROVIDERS.keys() - {"app", "python"})  # Those name something of the user's.
    script = (
        f"import sys; from tightrope.models import resolve; [resolve(p + ':x') for p in {prefixes}];"
        "print(sys.modules.keys() & {'openai', 'anthropic', 'aiohttp', 'ctranslate2', 'numpy'})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def shout(messages):
    return messages.pop()["content"].upper()


async def shout_later(messages):
    return shout(messages)


class App:
    async def __call__(self, messages):
        return shout(messages)


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (shout, "shout"),
        (shout_later, "shout_later"),
        (App(), "App"),
        (functools.partial(shout), "shout"),
        (lambda messages: shout_later(messages), "<lambda>"),
    ],
)
def test_any_callable_is_a_model_and_gets_its_own_messages(ask, function, name):
    model, messages = resolve(function), [{"role": "user", "content": "hi"}]
    assert model.id == f"python:{__name__}.{name}"
    assert resolve(model) is model
    assert ask(model, messages).text == "HI"
    assert messages == [{"role": "user", "content": "hi"}]


def test_plain_functions_run_side_by_side(ask):
    barrier = threading.Barrier(12, timeout=60)
    replies = ask(resolve(lambda messages: str(barrier.wait())), copies=12)
    assert sorted(int(reply.text) for reply in replies) == list(range(12))


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (lambda messages: 1 / 0, "ZeroDivisionError"),
        (lambda messages: next(iter([])), "StopIteration"),
        (lambda messages: sys.exit(1), "SystemExit"),
        (lambda messages: None, "returned NoneType, not a string"),
        (lambda messages: " ", "empty"),
    ],
)
def test_a_failing_function_is_an_error(ask, function, said):
    reply = ask(resolve(function))
    assert reply.status == "error"
    assert said in reply.detail


def test_a_function_can_time_out(ask):
    with pytest.raises(Transient) as caught:
        ask(resolve(lambda messages: asyncio.Event().wait(), Connection(timeout=0.05)))
    assert caught.value.timed_out


def test_a_function_refuses_settings_that_it_would_never_see():
    with pytest.raises(TightropeError, match="temperature"):
        resolve(shout).check(Request([], temperature=0.7))
    with pytest.raises(TightropeError, match="takes no URL"):
        resolve(shout, Connection(headers={"A": "b"}))


def test_a_mistyped_provider_is_pointed_out(caplog):
    assert resolve("ft:gpt-5.4:org").id == "openai:ft:gpt-5.4:org"
    assert not caplog.text
    with pytest.raises(TightropeError, match="Did you mean anthropic"):
        resolve("antropic:claude")
