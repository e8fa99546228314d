import pytest

from loopback import completion


@pytest.mark.parametrize("command", [("run", "--suite"), ("generate", "--input")])
@pytest.mark.parametrize(("text", "raise_it"), [("I understand that", True), ("and so on " * 40, False)])
def test_a_higher_token_limit_is_advised_only_where_it_would_help(cli, serve, suite, command, text, raise_it):
    endpoint = serve(lambda call: completion(text, "length"))
    done = cli(*command, suite(1), "--model", "m", "--base-url", endpoint.url)
    assert (done.returncode, "Raise --max-tokens" in done.stderr) == (3, raise_it)
