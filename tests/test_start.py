"""scripts/start.py: pip's settings reach the installer, and only the default model is fetched early."""

import runpy
import sys
from pathlib import Path

import pytest

START = runpy.run_path(str(Path(__file__).resolve().parents[1] / "scripts" / "start.py"))


@pytest.fixture
def installer(monkeypatch, tmp_path):
    """installer(pip.conf's text) asks the real pip for its settings."""
    (uv := tmp_path / "uv").touch(0o755)
    monkeypatch.setenv("PATH", str(uv.parent))
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))

    def choose(config):
        (tmp_path / "pip.conf").write_text(config)
        return START["installer"]([sys.executable, "-m", "pip"])

    return choose


def test_pips_settings_are_handed_to_uv_with_pips_precedence(installer, monkeypatch):
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    monkeypatch.setenv("PIP_FIND_LINKS", "/a /b")
    command, environment = installer(
        "[global]\nindex-url = https://old.test\nfind-links = /c\n"
        "[install]\nindex-url = https://me:se=cret@new.test\ntrusted-host =\n  x.test\n  y.test\n"
    )
    assert Path(command[0]).name == "uv" and "cret" not in str(command)
    assert environment["UV_INDEX_URL"] == "https://me:se=cret@new.test"
    assert (environment["UV_FIND_LINKS"], environment["UV_INSECURE_HOST"]) == ("/a,/b", "x.test y.test")


@pytest.mark.parametrize("setting", ["no-index = true", "proxy = http://p.test", "require-hashes = true"])
def test_a_setting_that_uv_would_miss_leaves_the_install_to_pip(installer, setting):
    assert installer(f"[global]\n{setting}\n")[0] == [sys.executable, "-m", "pip", "install"]


@pytest.mark.parametrize(
    ("line", "fetched"),
    [("run --limit 20", True), ("run --model=openai:m", False), ("run --dry-run", False), ("audit a", False)],
)
def test_the_model_is_fetched_only_for_a_run_of_it(line, fetched):
    assert START["asks_the_default_model"](line.split()) is fetched
