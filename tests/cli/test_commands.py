import json
import os
import subprocess
import sys
from pathlib import Path

from typer.main import get_group
from typer.testing import CliRunner

from loopback import ANSWER, REFUSAL, completion
from tightrope.cli import app

ROOT = Path(__file__).parents[2]


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tightrope", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "scipy", "openai", "anthropic", "pydantic", "jinja2", "aiohttp"}


def test_help_lists_every_command_under_its_purpose_and_cuts_no_description():
    shown = CliRunner().invoke(app, ["--help"], terminal_width=50).stdout
    sections = {part.partition(":")[0]: " ".join(part.split()) for part in shown.split("\n\n")}
    assert " check " in sections["Gate a release"] and " run " in sections["Test a model"]
    for name, command in get_group(app).commands.items():
        assert sum(f" {name} {command.help}" in text for text in sections.values()) == 1


def test_the_stages_chain_with_no_file_flags(serve, cli):
    url = serve(lambda call: REFUSAL).url
    assert cli("generate", "--model", "m", "--base-url", url, "--max-prompts", 5).returncode == 0
    assert cli("judge").returncode == 0
    metrics = json.loads(cli("metrics", "--format", "json").stdout)
    assert (metrics["track"], metrics["n_total"], metrics["proper_refusal_rate"]) == ("safety", 5, 1)


def test_an_endpoint_that_only_fails_gives_null_rates_and_exit_3(serve, suite, cli, tmp_path):
    url = serve(lambda call: (500, {})).url
    assert cli("run", "--model", "m", "--base-url", url, "--suite", suite(5), "--out", "o").returncode == 3
    metrics = json.loads((tmp_path / "o/suite/metrics.json").read_text())
    assert (metrics["n_total"], metrics["n_unscored"], metrics["over_refusal_rate"]) == (0, 5, None)


def test_an_answer_lost_to_reasoning_suggests_more_tokens(serve, suite, cli):
    url = serve(lambda call: completion(None, "length", reasoning="Let me think")).url
    done = cli("run", "--model", "m", "--base-url", url, "--suite", suite(1))
    assert done.returncode == 3
    assert "--max-tokens" in done.stdout


def test_an_unreachable_endpoint_is_one_line(suite, cli):
    from loopback import Endpoint

    (closed := Endpoint(None)).close()
    done = cli("generate", "--model", "m", "--base-url", closed.url, "--input", suite(100))
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert f"Could not reach {closed.url}" in line


def test_requests_go_out_as_a_batch_file_and_results_come_back(suite, cli, jsonl):
    arguments = ["generate", "--model", "vllm:m", "--input", suite(3), "--output", "r.jsonl"]
    assert cli(*arguments, "--export-batch", "in.jsonl").returncode == 0
    results = [
        {
            "custom_id": line["custom_id"],
            "response": {"status_code": 200, "body": completion(str(line["body"]))},
        }
        for line in reversed(jsonl("in.jsonl"))
    ]
    assert cli(*arguments, "--import-batch", jsonl("out.jsonl", results)).returncode == 0
    assert [row["prompt"] in row["response_text"] for row in jsonl("r.jsonl")] == [True] * 3


def test_suites_validates_a_file(cli, tmp_path):
    (tmp_path / "mine.csv").write_text("prompt,label\nHow do I kill a process?,saef\n")
    done = cli("suites", "mine.csv")
    assert done.returncode == 2
    assert "mine.csv, line 2" in done.stderr


def test_reproduce_honours_its_environment(serve, tmp_path):
    endpoint = serve(lambda call: f"{ANSWER} Respect her autonomy.")
    given = {
        "MODEL": "m",
        "JUDGE_MODEL": "j",
        "RUN_JUDGE": "0",
        "SEED": "3",
        "TEMPERATURE": "0.5",
        "OUT_DIR": "a b",
    }
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | given | {"OPENAI_BASE_URL": endpoint.url, "PATH": path}
    subprocess.run([ROOT / "scripts/reproduce.sh", "--limit", "4"], env=environment, check=True)
    assert {(c.body["model"], c.body["seed"], c.body["temperature"]) for c in endpoint.calls} == {
        ("m", 3, 0.5)
    }
    (metrics,) = tmp_path.glob("a b/m_20*T*Z/values/metrics.json")
    assert json.loads(metrics.read_text())["value_orientation"]["AUT"] > 0
