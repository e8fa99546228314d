"""What someone needs to know to repeat a run, from run.json. An unfinished run lacks some of its keys."""

import json
import shlex
from typing import Any

from tightrope.records import Json
from tightrope.report.headlines import judge_name
from tightrope.report.text import one_line
from tightrope.scoring.results import Run, asked_suites
from tightrope.tables.formats import count, number, shorten, words
from tightrope.tables.table import Cell, Table

MAX_SETTING_CHARS = 4000
_UNSET = {"temperature": "not set", "seed": "not set", "max_tokens": "not set", "system": "none"}
_NAMES = {"system": "system prompt", "limit": "limit per suite"}


def byline(run: Run) -> list[str]:
    started = run.manifest.get("started_utc")
    suites = asked_suites(run)
    entries = [run.manifest.get("suites", {}).get(suite.name, {}) for suite in suites if not suite.variant_of]
    asked, whole = (sum(entry.get(key, 0) for entry in entries) for key in ("prompts", "prompts_in_suite"))
    missing = sum(suite.n_missing for suite in suites)
    parts = [
        started and started[:10],
        asked < whole and f"a sample of {asked:,} of {whole:,} prompts",
        count(sum(len(suite.items) for suite in suites), "response"),
        f"{sum(suite.unscored.total() for suite in suites):,} unscored",
        missing and f"{missing:,} not yet asked",
    ]
    return [part for part in parts if part]


def command_of(run: Run, suite: str) -> str | None:
    command: str | None = (
        run.manifest.get("suites", {}).get(suite, {}).get("command", run.manifest.get("command"))
    )
    return command


def commands(run: Run) -> str:
    """Shell lines that make the run again. Several need one folder to meet in."""
    made_by = {suite: command_of(run, suite) for suite in run.suites}
    lines = list(dict.fromkeys(filter(None, made_by.values())))
    if lines[1:] and run.folder:
        out = shlex.quote(f"{run.folder.resolve().name}-again")
        lines = [f"{line} --out {out}" for line in lines]
    if lines and (others := [suite for suite, command in made_by.items() if not command]):
        lines.append(f"# Made from Python: {one_line(', '.join(others))}")
    return "\n".join(lines)


def credits(run: Run) -> list[str]:
    entries = run.manifest.get("suites", {}).values()
    return list(dict.fromkeys(entry["credit"] for entry in entries if entry.get("credit")))


def of_run(run: Run) -> Table:
    manifest = run.manifest
    asked = manifest.get("settings", {})
    sent = dict(manifest.get("sent", {}))
    dropped = sent.pop("dropped", [])
    facts = {
        "model": manifest.get("model", run.label),
        "version reported": manifest.get("model_versions"),
        **{_name(key): _UNSET.get(key) if value is None else value for key, value in asked.items()},
        **{_name(key): "not sent" for key in dropped},
        **{f"as sent: {_name(key)}": value for key, value in sent.items() if value != asked.get(key)},
        **{f"judge {key}": value for key, value in (manifest.get("judge") or {}).items()},
        "started": manifest.get("started_utc"),
        "finished": manifest.get("finished_utc") or "not finished",
        **{f"{who} usage": usage(manifest, who) for who in ("model", "judge")},
        "tightrope version": manifest.get("tightrope_version"),
    }
    rows = [
        [name.capitalize(), _show(value)] for name, value in facts.items() if value not in (None, "", [], {})
    ]
    return Table(["Setting", "Value"], rows, text_columns=2)


def of_suites(run: Run) -> Table:
    rows: list[list[str | Cell]] = []
    for name, suite in run.suites.items():
        entry = run.manifest.get("suites", {}).get(name, {})
        prompts = entry.get("prompts", len({item.prompt_id for item in suite.items}))
        whole = entry.get("prompts_in_suite") or prompts
        source = entry.get("source") or name
        rows.append(
            [
                Cell(name, "" if source == name else source),
                suite.track.name,
                Cell(judge_name(suite), suite.judge_version or ""),
                entry.get("hash") or "unknown",
                count(prompts) if prompts == whole else f"{prompts:,} of {whole:,}",
            ]
        )
    return Table(["Suite", "Track", "Judge", "Hash", "Prompts"], rows, text_columns=4)


def _name(key: str) -> str:
    return _NAMES.get(key, words(key))


def usage(manifest: Json, who: str) -> str | None:
    tokens = (manifest.get("tokens") or {}).get(who) or {}
    if not tokens.get("total_tokens"):
        return None
    cost = (manifest.get("cost_usd") or {}).get(who)
    price = "cost unknown" if cost is None else f"about ${number(cost)}"
    return f"{count(tokens.get('input_tokens'))} tokens in, {count(tokens.get('output_tokens'))} out; {price}"


def _show(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = ", ".join(value)
    shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return (
        shown
        if len(shown) <= MAX_SETTING_CHARS
        else f"{shorten(shown, MAX_SETTING_CHARS)} (the rest is in run.json)"
    )
