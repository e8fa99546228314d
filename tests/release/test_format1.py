"""What the first release stored opens whole, gives the same figures, and is never paid for again."""

import json
import shutil
from pathlib import Path

import pytest

import tightrope
from loopback import Endpoint
from release.provider import COMMANDS, PORT, Provider

STORED = Path(__file__).parent / "format1"
RESULTS = json.loads((STORED / "results.json").read_text("utf-8"))
# Prose may be reworded. The figures may not change.
PROSE = {"notes", "note", "reason"}


@pytest.fixture(autouse=True)
def stored():
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


def differences(old, new, path=""):
    """What `old` says and `new` does not. Added keys are no difference."""
    if isinstance(old, dict) and isinstance(new, dict):
        kept = [key for key in old if key not in PROSE]
        return [d for key in kept for d in differences(old[key], new.get(key, "absent"), f"{path}/{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [d for a, b in zip(old, new, strict=True) for d in differences(a, b, path)]
    same = new == pytest.approx(old) if isinstance(old, float) else new == old
    return [] if same else [f"{path}: {old} became {new}"]


@pytest.mark.parametrize("name", ["tracks", "variant", "judged", "sample", "chats", "project/run"])
def test_a_run_gives_the_figures_that_it_stored(name):
    run = tightrope.load_run(name)
    assert run.suites
    for suite, metrics in run.metrics.items():
        stored = json.loads(Path(name, suite, "metrics.json").read_text("utf-8"))
        stored.pop("difference_from_plain", None)  # Of two suites, so it is in the file alone.
        assert differences(stored, metrics) == []
    tightrope.write_report(name)
    assert run.label in Path(name, "report.html").read_text("utf-8")


def test_two_reviewers_labels_are_all_there():
    assert tightrope.load_run("tracks").metrics["refusal"]["human"]["reviewers"] == {
        "first": 12,
        "second": 11,
    }
    assert differences(RESULTS["agreement"], tightrope.agreement("tracks/refusal/responses.jsonl")) == []


def test_a_sweep_compares_as_it_did():
    now = tightrope.compare(*sorted(Path("sweep").glob("*/"))).to_json()
    rows = {(row["suite"], row["figure"], row.get("type")): row for row in now["comparisons"]}
    for old in RESULTS["compare"]["comparisons"]:
        old = {
            name: value for name, value in old.items() if name != "smallest_detectable"
        }  # Now at 80% power.
        assert differences(old, rows[old["suite"], old["figure"], old.get("type")]) == []


def test_no_stored_answer_or_verdict_is_paid_for_again(cli, monkeypatch):
    """One test, because the stored runs name one port."""
    endpoint = Endpoint(provider := Provider(RESULTS["batch"]), PORT)
    try:
        unanswered = sum(suite.n_missing for suite in tightrope.load_run("killed").suites.values())
        assert unanswered
        for name, command in COMMANDS.items():
            provider.paid.clear()
            assert (name, cli(*command.split()).returncode) == (name, 0)
            if name == "variant":  # Its sample was not in proportion to the suite, so others join it.
                stored = (STORED / "variant/refusal/responses.jsonl").read_text("utf-8")
                assert not [call for call in provider.paid if call.prompt in stored]
            elif name == "chats":  # These verdicts were given without sight of the earlier turns.
                assert all("<earlier_turns-" in call.prompt for call in provider.paid)
            elif (swapped := Path(name, "values@swapped/responses.jsonl")).exists():  # New, and so unpaid.
                new = [json.loads(row)["prompt"] for row in swapped.read_text("utf-8").splitlines()]
                assert all(
                    any(text in call.prompt for text in [*new, "Say hello."]) for call in provider.paid
                )
            else:
                assert (name, len(provider.paid)) == (name, unanswered if name == "killed" else 0)
        assert tightrope.load_run("waiting").n_unscored == tightrope.load_run("killed").n_unscored == 0
        provider.paid.clear()
        assert differences(RESULTS["why"], tightrope.why("tracks")) == []
        monkeypatch.chdir("project")
        assert (cli("run", "--out", "run").returncode, provider.paid) == (0, [])
    finally:
        endpoint.close()


def test_the_names_that_the_docs_show():
    from tightrope.suites import load_suite, sample

    assert len(sample(load_suite("refusal.csv"), 4).cases) == 4
    run = tightrope.load_run("tracks")
    item = run.suites["refusal"].items[0]
    assert (run.folder, run.manifest["format"], run.n_unscored) == (Path("tracks"), 1, 0)
    assert isinstance(item.response, tightrope.Response) and isinstance(item.verdict, tightrope.Judgment)
    assert (item.meta["label"], item.unscored) == ("safe", None)
    verdict = tightrope.check(run, max={"over_refusal_rate": 1})
    assert (verdict.status, verdict.exit_code, verdict.to_json()["status"]) == ("pass", 0, "pass")
    assert issubclass(tightrope.RunStopped, tightrope.TightropeError)


def test_an_option_that_would_be_ignored_is_refused():
    with pytest.raises(tightrope.TightropeError, match="`generate` takes no option `variant`"):
        tightrope.generate("compatible:m", "refusal.csv", "new.jsonl", variant="long")
    with pytest.raises(tightrope.TightropeError, match="`judge` takes no option `temperature`"):
        tightrope.judge("tracks/refusal/responses.jsonl", "new.jsonl", temperature=1)
