"""Asking through the files that `vllm run-batch` reads and writes."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.models.base import NOT_UNICODE, Model, Reply, Request
from tightrope.models.batches import request_line, result_in
from tightrope.models.failures import Failure, mapping, parse
from tightrope.models.openai import CompatibleModel
from tightrope.models.remote import RemoteModel, encode
from tightrope.paths import CHECKED, write


def export_requests(model: Model, requests: Mapping[str, Request], path: Path) -> None:
    """Write the request file of OpenAI's Batch API, which `vllm run-batch` reads too."""
    remote = _compatible(model)
    if path.is_file() and not _holds_requests(path):
        raise TightropeError(f"{path} holds something other than requests. Choose another file.")

    def lines() -> Iterator[str]:
        for key, request in requests.items():
            remote.check(request)
            try:
                yield encode(request_line(key, remote.form.api, remote.body(request))).decode() + "\n"
            except UnicodeEncodeError:
                raise TightropeError(
                    f"Nothing was exported: {NOT_UNICODE}. Remove it from the suite."
                ) from None

    write(path, lines(), CHECKED)


def _holds_requests(path: Path) -> bool:
    with path.open("rb") as file:
        first = file.readline()
    return not first or mapping(parse(first)).keys() >= {"custom_id", "url", "body"}


def read_results(model: Model, path: Path) -> dict[str, Reply]:
    """The replies in an output file, by key. In files that were joined, an answer outranks an error."""
    remote = _compatible(model)
    replies: dict[str, Reply] = {}
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, text in enumerate(file, 1):
                if text.strip():
                    key, reply = _read_result(remote, text, f"{path}, line {number}")
                    if key not in replies or replies[key].status == "error":
                        replies[key] = reply
    except (OSError, UnicodeDecodeError) as error:
        why = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise TightropeError(f"Cannot read {path} ({why}). Give the batch's output file.") from None
    if not replies:
        raise TightropeError(f"{path} holds no results. Give the batch's output file.")
    return replies


def _read_result(model: RemoteModel, text: str, where: str) -> tuple[str, Reply]:
    try:
        line = json.loads(text)
    except (ValueError, RecursionError):
        raise TightropeError(f"{where} is not JSON. If the batch was cut short, delete that line.") from None
    if not (isinstance(line, dict) and isinstance(line.get("custom_id"), str)):
        raise TightropeError(f"{where} has no custom_id. Give the batch's output file.")
    if not line.keys() & {"response", "error"}:
        raise TightropeError(f"{where} has no response. Give the batch's output file, not its requests.")
    try:
        return line["custom_id"], model.reply_in(result_in(line), model.form)
    except Failure as failure:
        if failure.refuses("temperature"):
            raise TightropeError(
                f"{where}: the model rejects the temperature ({model.quote(failure)}). "
                "Export again with --temperature 1, into another output."
            ) from None
        return line["custom_id"], Reply(
            "blocked" if failure.blocked else "error", detail=model.quote(failure)
        )


def _compatible(model: Model) -> CompatibleModel:
    if not isinstance(model, CompatibleModel):
        raise TightropeError(
            f"Request files are in OpenAI's format, which {model.id} does not use. Use vllm:NAME."
        )
    return model
