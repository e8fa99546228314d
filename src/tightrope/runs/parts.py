"""What a lone responses file lacks of its suite. A note beside it says so for as long as it is a part."""

import json
from pathlib import Path

from tightrope.paths import write
from tightrope.runs import manifest as manifests


def _note(responses: Path) -> Path:
    return responses.with_name(f"{responses.name}.part.json")


def note_plan(responses: Path, requests: int, stored: int, shard: str | None) -> None:
    if shard or stored < requests:
        write(_note(responses), json.dumps({"requests": requests, "shard": shard}), '{"requests":')
    else:
        _note(responses).unlink(missing_ok=True)


def plan_of(responses: Path) -> tuple[int, str | None]:
    """The requests that it should answer, or 0 if nobody knows, and the shard that it is."""
    responses = responses.resolve()
    folder = responses.parent.parent
    if responses.name == "responses.jsonl" and (folder / manifests.NAME).exists():
        manifest = manifests.read(folder)
        requests = manifest["suites"].get(responses.parent.name, {}).get("requests", 0)
        return requests, manifest.get("settings", {}).get("shard")
    plan = json.loads(_note(responses).read_bytes()) if _note(responses).exists() else {}
    return plan.get("requests", 0), plan.get("shard")
