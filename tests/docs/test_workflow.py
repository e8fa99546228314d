"""The manual's GitHub workflow: linted, and its comment step run with the real `gh`."""

import os
import subprocess
from pathlib import Path
from textwrap import dedent

from docs.pages import ROOT, blocks

((*_, WORKFLOW),) = blocks(ROOT / "docs" / "gate.md", "yaml")


def test_actionlint_finds_nothing(program):
    Path("gate.yml").write_text(WORKFLOW)
    command = [program("actionlint"), "-shellcheck", program("shellcheck"), "gate.yml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_one_comment_is_kept_up_to_date(program, serve, tmp_path):
    program("gh")
    bot = {"login": "github-actions[bot]"}
    others = [
        {"id": 1, "user": {"login": "ana"}, "body": "<!-- refusal gate -->\nAna copied this."},
        {"id": 2, "user": bot, "body": "Coverage is 90%."},
    ]
    comments = [dict(comment) for comment in others]

    def github(call):
        route = call.method, call.path.partition("?")[0].removeprefix("/repos/you/app/issues/")
        if route == ("POST", "7/comments"):
            comments.append({"id": 4_000_000_000 + len(comments), "user": bot} | call.body)
        elif route != ("GET", "7/comments"):
            (edited,) = (one for one in comments if route == ("PATCH", f"comments/{one['id']}"))
            edited |= call.body
        return 200, comments

    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        "GH_TOKEN": "stand-in-token",
        "GH_NO_UPDATE_NOTIFIER": "1",
        "GH_TELEMETRY": "false",
        "DO_NOT_TRACK": "1",
        "GITHUB_API_URL": serve(github).origin,
        "GITHUB_REPOSITORY": "you/app",
        "NUMBER": "7",
    }
    script = dedent(WORKFLOW.rpartition("run: |\n")[2])
    for verdict in (
        '## tightrope check: failed\n\n$(touch x) "é" {owner}\n',
        "## tightrope check: passed\n",
        "",
    ):
        Path("verdict.md").write_text(verdict, encoding="utf-8")
        subprocess.run(["bash", "-eo", "pipefail", "-c", script], env=environment, check=True)
        *untouched, ours = comments
        assert untouched == others and (verdict or "no verdict") in ours["body"]
