"""What "the same settings" means, for a stored row, a run.json and a command alike.

Each is brought to one mapping. A name that is None was not set. A name that is absent was not recorded,
as in another tool's rows, and differs from nothing.
"""

from tightrope import models
from tightrope.models.secrets import HIDDEN, shown_url
from tightrope.records import Json, Response, digest

PER_SHARD = ("endpoint", "query")  # Each shard may have a server of its own.
SIZES = ("limit", "repeats")  # How much was asked, which changes no answer.
_PLAIN = ("endpoint", "temperature", "seed", "max_tokens")
_HASHED = {
    "system": "another system prompt",
    "extra_body": "another extra body",
    "query": "another query in the base URL",
}
_UNSHOWN = _HASHED | {"setup": "other headers, app settings or code"}


def of(model: str | None, settings: Json | None, setup: str | None) -> Json:
    known = {name: settings.get(name) for name in (*_PLAIN, *_HASHED)} if settings else {}
    return {"model": model and models.canonical(model)} | known | ({"setup": setup} if setup else {})


def of_row(row: Response) -> Json:
    return of(row.model, row.settings, row.setup)


def of_run(manifest: Json) -> Json:
    if (recorded := manifest.get("asked_with")) is not None:
        return dict(recorded)
    known = {name: value for name, value in manifest["settings"].items() if name in _PLAIN}
    for name in _HASHED.keys() & manifest["settings"].keys():
        if HIDDEN not in str(value := manifest["settings"][name]):
            known[name] = digest(value) if value else None
    return {"model": models.canonical(manifest["model"])} | known


def differences(was: Json, now: Json, *, but: tuple[str, ...] = ()) -> list[str]:
    found = []
    for name in was:
        if name in now and name not in but and was[name] != now[name]:
            old, new = (shown_url(s[name]) if name == "endpoint" else s[name] for s in (was, now))
            if old != new:
                old, new = ("unset" if value is None else value for value in (old, new))
                found.append(_UNSHOWN.get(name, f"{name.replace('endpoint', 'base URL')} {old}, now {new}"))
    return found
