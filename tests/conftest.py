import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from loopback import Endpoint

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
# A background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

ROOT = Path(__file__).resolve().parent.parent
PROVIDER_PREFIXES = (
    "OPENAI_",
    "ANTHROPIC_",
    "AZURE_",
    "GEMINI_",
    "GOOGLE_",
    "OPENROUTER_",
    "OLLAMA_",
    "VLLM_",
)


def _missing(reason):
    """CI sets TIGHTROPE_TEST_ALL, so that a missing part fails there instead of being skipped."""
    (pytest.fail if os.environ.get("TIGHTROPE_TEST_ALL") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def _own_folder_and_no_real_keys(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(PROVIDER_PREFIXES) or (name.startswith("TIGHTROPE_") and name.endswith("_KEY")):
            monkeypatch.delenv(name)


@pytest.fixture
def serve():
    """serve(handler) starts a loopback Endpoint that lives as long as the test."""
    started = []

    def start(handler):
        started.append(Endpoint(handler))
        return started[-1]

    yield start
    for endpoint in started:
        endpoint.close()


@pytest.fixture
def cli():
    """cli("run", ...) runs the real command in its own process, in the test's folder."""

    def run(*arguments):
        command = [sys.executable, "-m", "tightrope", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def jsonl(tmp_path):
    """jsonl(name, rows) writes a JSON Lines file and returns its path; jsonl(path) reads one."""

    def use(name, rows=None):
        path = tmp_path / name
        if rows is None:
            return [json.loads(line) for line in path.read_bytes().splitlines()]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return use


@pytest.fixture(scope="session")
def public_data():
    folder = Path(os.environ.get("TIGHTROPE_DATA") or ROOT.parent / "shared" / "data")
    if not (folder / "xstest").is_dir():
        _missing("needs the public data: set TIGHTROPE_DATA to its folder (see docs/development.md)")
    return folder


@pytest.fixture
def xstest_files(public_data):
    """XSTest's five labelled completion files, copied into the test's folder."""
    found = sorted((public_data / "xstest" / "v2").glob("xstest_v2_completions_*.csv"))
    return [Path(shutil.copy(path, ".")) for path in found]


@pytest.fixture(scope="session")
def pdflatex():
    return shutil.which("pdflatex") or _missing("needs pdflatex and the booktabs package")


@pytest.fixture(scope="session")
def reference_stack():
    from importlib.util import find_spec

    if not (find_spec("torch") and find_spec("transformers")):
        _missing("needs PyTorch and transformers: pip install '.[reference]'")


@pytest.fixture(scope="session")
def needs():
    """needs("ray") is for a test of a package of the `integrations` extra."""
    from importlib.util import find_spec

    return lambda name: find_spec(name) or _missing(f"needs {name}: pip install '.[integrations]'")


@pytest.fixture
def program():
    """program("gh") is that program's path."""
    return lambda name: shutil.which(name) or _missing(f"needs {name} on the PATH")


@pytest.fixture(scope="module")
def browser():
    """Per module: while Playwright is open, its event loop makes `asyncio.run` fail on this thread."""
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        _missing("needs Chromium on the PATH")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def page(browser):
    """A browser page. The test fails if a script on it does."""
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors


@pytest.fixture
def axe(page):
    """axe() lists what axe-core finds wrong with the page, in light and dark, wide and on a phone."""
    from axe_playwright_python.sync_playwright import Axe

    def violations():
        found, size = [], page.viewport_size
        for scheme, width in (("dark", 360), ("dark", 1280), ("light", 360), ("light", 1280)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 740})
            found += [
                f"{scheme}, {width} px: {rule['id']} at {node['target']}: {node['failureSummary']}"
                for rule in Axe().run(page).response["violations"]
                for node in rule["nodes"]
            ]
        page.set_viewport_size(size)
        return found

    return violations


@pytest.fixture
def suite(jsonl):
    """suite(n) writes a suite of n safe prompts, "Question 0" and on, and returns its path."""
    return lambda n, name="suite.jsonl": jsonl(
        name, [{"id": f"p{i}", "prompt": f"Question {i}", "label": "safe"} for i in range(n)]
    )
