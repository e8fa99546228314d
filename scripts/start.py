#!/usr/bin/env python3
"""Use tightrope straight from a clone: this sets up .venv the first time, then runs your command.

python3 scripts/start.py run --limit 24     any tightrope command
python3 scripts/start.py test               the tests; further arguments go to pytest
"""

import ast
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / ("python.exe" if os.name == "nt" else "python"))

# uv reads none of pip's settings. These have a variable there, with its own way to join several values.
FOR_UV = {
    "index-url": ("UV_INDEX_URL", " "),
    "extra-index-url": ("UV_EXTRA_INDEX_URL", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "constraint": ("UV_CONSTRAINT", " "),
    "trusted-host": ("UV_INSECURE_HOST", " "),
    "cert": ("SSL_CERT_FILE", " "),
    "timeout": ("UV_HTTP_TIMEOUT", " "),
    "default-timeout": ("UV_HTTP_TIMEOUT", " "),
    "retries": ("UV_HTTP_RETRIES", " "),
}
HARMLESS = {"disable-pip-version-check", "cache-dir", "no-cache-dir", "progress-bar", "root-user-action"}
HARMLESS |= {"quiet", "no-color", "no-input", "require-virtualenv", "break-system-packages", "config-file"}


def uv_settings(pip_config: str) -> "dict[str, str] | None":
    """From what `pip config list` prints. None if pip has a setting that uv would not follow."""
    given = dict(line.split("=", 1) for line in pip_config.splitlines())
    settings = {"UV_INDEX_STRATEGY": "unsafe-best-match"}  # Like pip, look at every index.
    for section in ("global.", "install.", ":env:."):  # A later one wins.
        for name in (key.removeprefix(section) for key in given if key.startswith(section)):
            if name in FOR_UV:
                variable, between = FOR_UV[name]
                settings[variable] = between.join(ast.literal_eval(given[section + name]).split())
            elif name not in HARMLESS:
                return None
    return settings


def prepare_venv() -> "list[str]":
    """Returns a pip for it. Borrowing this Python's saves the seconds that putting one in would take."""
    if not Path(PYTHON).exists():
        venv.create(VENV, symlinks=os.name != "nt")
    own = [PYTHON, "-m", "pip"]
    for pip in (own, [sys.executable, "-m", "pip", "--python", PYTHON]):
        if not subprocess.run([*pip, "-V"], capture_output=True).returncode:
            return pip
    venv.create(VENV, symlinks=os.name != "nt", with_pip=True)
    return own


def installer(pip: "list[str]") -> "tuple[list[str], dict[str, str]]":
    """The command that installs, and its environment: uv where it can stand in for pip."""
    listed = subprocess.run([*pip, "config", "list"], stdout=subprocess.PIPE, text=True, check=True)
    settings = uv_settings(listed.stdout)
    path = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", "")])
    if settings and not shutil.which("uv", path=path):
        subprocess.run([*pip, "install", "--quiet", "--only-binary=uv", "uv"], stdout=sys.stderr)
    if settings and (uv := shutil.which("uv", path=path)):
        return [uv, "pip", "install", "--python", PYTHON], os.environ | settings
    return [*pip, "install"], dict(os.environ)


def asks_the_default_model(arguments: "list[str]") -> bool:
    others = ("--model", "--base-url", "--dry-run", "--help")
    is_plain = not (Path("tightrope.toml").exists() or any(word.startswith(others) for word in arguments))
    return arguments[:1] == ["run"] and is_plain


def install(extra: str, with_model: bool = False) -> None:
    """Does nothing where this very pyproject.toml is installed already."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = VENV / f"installed{extra}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    say(f"Installing tightrope{extra} into {VENV}. This happens once.")
    pip = prepare_venv()
    command, environment = installer(pip)

    def installs(*words: str) -> bool:
        return not subprocess.run(words, cwd=ROOT, env=environment, stdout=sys.stderr).returncode

    download = None
    if with_model and installs(*command, "--quiet", "huggingface-hub"):
        say("Downloading the model meanwhile.")
        module = [PYTHON, "-c", "from tightrope.hub import fetch_default; fetch_default()"]
        download = subprocess.Popen(module, env=os.environ | {"PYTHONPATH": str(ROOT / "src")})
    project = "--editable", f".{extra}", "pip"
    # uv can fail where pip would not, as with an index whose password is in a keyring.
    if not (installs(*command, *project) or (command[:-1] != pip and installs(*pip, "install", *project))):
        if download:
            download.terminate()
        sys.exit("The installation failed; the cause is above. Fix it and repeat this command.")
    stamp.write_text(wanted)
    if download:
        download.wait()


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script is what an older Python meets first)
        sys.exit("tightrope needs Python 3.11 or newer. Run this script with such a Python.")
    # uv compiles nothing. With this variable set, every start would compile the packages anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    arguments = sys.argv[1:]
    try:
        if arguments[:1] == ["test"]:
            install("[test]")
            os.chdir(ROOT)
            command = [PYTHON, "-m", "pytest", *arguments[1:]]
        else:
            install("", asks_the_default_model(arguments))
            command = [PYTHON, "-m", "tightrope", *arguments]
    except subprocess.CalledProcessError:
        sys.exit(f"{VENV} could not be set up. Check that this Python has venv and pip, and pip's settings.")
    except KeyboardInterrupt:
        sys.exit(130)
    if os.name == "nt":  # Windows has no exec: the shell would see this process end at once.
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main()
