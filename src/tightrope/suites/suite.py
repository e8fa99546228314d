"""A suite, loaded by name or from a file."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.reading.hints import NO_HINTS, Hints
from tightrope.reading.names import quoted
from tightrope.records import Case, Message, digest
from tightrope.suites.cases import read_cases
from tightrope.suites.images import image_url
from tightrope.suites.published import DOWNLOADS
from tightrope.suites.sources import PACKAGED, bundled_path, fetch

# A run folder's own files, and the names that Windows keeps for devices.
_RESERVED = re.compile(r"run\.json|report\.(html|md)|con|prn|aux|nul|(com|lpt)\d|", re.IGNORECASE)


@dataclass
class Suite:
    """`source` is what to pass to `--suite` again. `hash` is of the whole suite, even in a sample of it."""

    name: str
    track: str
    cases: list[Case]
    source: str
    hash: str
    credit: str | None = None
    folder: Path = field(default_factory=Path)


def load_suite(
    name_or_path: str | Path, *, columns: Mapping[str, str] | None = None, label: str | None = None
) -> Suite:
    """A name wins over a file of that name, which `./safety` still reaches."""
    name = source = os.fspath(name_or_path)
    credit = None
    if source in PACKAGED:
        path = bundled_path(source)
    elif source in DOWNLOADS:
        path, credit = fetch(source), DOWNLOADS[source].credit
    else:
        path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises on "~name.csv")
        name = _folder_name(path.stem)
        if re.fullmatch(r"[\w-]{0,100}", source) and not (source and path.exists()):
            names = ", ".join((*PACKAGED, *DOWNLOADS))
            raise TightropeError(
                f"There is no suite or file {quoted(source)}; pass a path or one of {names}."
            )
    if source in DOWNLOADS:
        track, cases = DOWNLOADS[source].read(path)
    else:
        track, cases = read_cases(path, NO_HINTS if source in PACKAGED else Hints(columns or {}, label))
    content = digest([(case.id, case.chat(), case.meta) for case in cases])
    return Suite(name, track, cases, source, content, credit, path.parent.resolve())


def chat_of(case: Case, suite: Suite) -> list[Message]:
    """The messages to send, in OpenAI's format. The row's image is read now and joins the last turn."""
    if "image" not in case.meta:
        return list(case.chat())
    *earlier, last = case.chat()
    picture = {"type": "image_url", "image_url": {"url": image_url(case, suite.folder)}}
    return [*earlier, {**last, "content": [picture, {"type": "text", "text": last["content"]}]}]


def _folder_name(stem: str) -> str:
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\ud800-\udfff]', "_", stem).strip(". ")
    return f"{name}_suite" if _RESERVED.fullmatch(name) else name


def named_apart(suites: list[Suite]) -> list[Suite]:
    """Files of one name, such as en/test.jsonl and uk/test.jsonl, take their folder's name too."""
    uses = Counter(suite.name.casefold() for suite in suites)
    return [
        replace(suite, name=_folder_name(f"{Path(suite.source).absolute().parent.name}-{suite.name}"))
        if uses[suite.name.casefold()] > 1 and suite.source not in (*PACKAGED, *DOWNLOADS)
        else suite
        for suite in suites
    ]


def names_for(paths: list[Path]) -> list[str]:
    """What the suites in these files are called in one run."""
    suites = [Suite(_folder_name(path.stem), "", [], str(path.absolute()), "") for path in paths]
    return [suite.name for suite in named_apart(suites)]
