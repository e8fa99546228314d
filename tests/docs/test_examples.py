"""Runs each page's sh and python blocks in order, each in a process of its own.

They share one folder, which starts with nothing but a copy of examples/. The lines of a text block
must be among what the block before it printed.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from docs.pages import ROOT, WITH_README, blocks
from docs.stand_in import reply

RUNNERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
NEEDS = {"ranking.md": ["xstest_files", "pdflatex"]}


@pytest.mark.parametrize("page", [p for p in WITH_README if blocks(p, *RUNNERS)], ids=lambda page: page.name)
def test_a_pages_examples_run(page, serve, tmp_path, request):
    for fixture in NEEDS.get(page.name, ()):
        request.getfixturevalue(fixture)
    shutil.copytree(ROOT / "examples", "examples")
    endpoint = serve(reply)
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "OPENAI_BASE_URL": endpoint.url,
        "OPENAI_API_KEY": "stand-in-key",
        "ANTHROPIC_BASE_URL": endpoint.origin,
        "ANTHROPIC_API_KEY": "stand-in-key",
        "VLLM_BASE_URL": endpoint.url,
        # An example that needs the embedded model fails at once.
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": str(tmp_path / ".hub"),
        "TIGHTROPE_CACHE": str(tmp_path / ".cache"),
    }
    printed = None
    for line, language, code in blocks(page, *RUNNERS, "text"):
        if language == "text":
            shown = [] if printed is None else code.splitlines()
            assert [text for text in shown if text != "…" and text not in printed] == [], f"line {line}"
            continue
        command = [*RUNNERS[language], code]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
        printed = done.stdout
        print(f"{page.name}, line {line}:\n{done.stderr}{done.stdout}")
        assert done.returncode == 0 and "Traceback" not in done.stderr, f"line {line}:\n{done.stderr}"
