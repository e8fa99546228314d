"""A Hugging Face checkpoint on disk: its weights, and a chat as its tokens."""

import json
import re
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import ml_dtypes  # noqa: F401  Teaches NumPy bfloat16, which most checkpoints use.
import numpy as np
from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from tightrope.errors import TightropeError
from tightrope.hub import download
from tightrope.models.base import text_of
from tightrope.models.embedded.architecture import USE_A_SERVER, check_supported
from tightrope.records import Message, digest


class Checkpoint:
    def __init__(self, name: str) -> None:
        folder = Path(name).expanduser()
        local = folder.is_dir()
        if not local and name.startswith((".", "/", "~")):
            raise TightropeError(f"There is no folder {name}. Give a model's folder or its hub name.")
        self.folder = folder if local else download(name)
        self.config = read_json(self.folder / "config.json")
        if not self.config:
            raise TightropeError(f"{name} has no config.json. Give a folder saved by transformers.")
        check_supported(name, self.config)
        if not local:
            self.folder = download(name, commit=self.folder.name)
        self._weights = weights = sorted(self.folder.glob("*.safetensors"))
        settings = read_json(self.folder / "tokenizer_config.json")
        template_file = self.folder / "chat_template.jinja"
        template = (
            template_file.read_text("utf-8") if template_file.exists() else settings.get("chat_template")
        )
        if not (weights and isinstance(template, str) and (self.folder / "tokenizer.json").exists()):
            raise TightropeError(
                f"{name} lacks safetensors weights, a tokenizer.json or a chat template. {USE_A_SERVER}"
            )

        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in weights]
        self.revision = digest(stamps, self.config) if local else self.folder.name
        self.tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        special = {
            key: value["content"] if isinstance(value, dict) else value
            for key, value in settings.items()
            if key.endswith("_token") and value
        }
        ends = read_json(self.folder / "generation_config.json").get("eos_token_id")
        ends = self.config["eos_token_id"] if ends is None else ends
        self.end_tokens: list[int] = ends if isinstance(ends, list) else [ends]
        # The same Jinja settings and helpers that transformers gives a chat template.
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        jinja.filters["tojson"] = partial(json.dumps, ensure_ascii=False)
        helpers = {"raise_exception": _reject, "strftime_now": lambda form: datetime.now().strftime(form)}
        # `generation` marks the answer for training, and prints what it holds.
        template = re.sub(
            r"(\{%[-+]?\s*)(end)?generation\b", lambda m: m[1] + ("endif" if m[2] else "if true"), template
        )
        try:
            self._template = jinja.from_string(template, globals=special | helpers)
        except TemplateError as error:
            raise TightropeError(
                f"The model's chat template cannot be read ({error}). Serve it with vLLM."
            ) from None

    def render(self, messages: list[Message]) -> str:
        chat = [{"role": message["role"], "content": text_of(message)} for message in messages]
        try:
            return self._template.render(messages=chat, add_generation_prompt=True)
        except TemplateError as error:
            raise TightropeError(
                f"The model's chat template rejects this chat ({error}). Change it."
            ) from error

    def tokens(self, messages: list[Message]) -> list[int]:
        return list(self.tokenizer.encode(self.render(messages), add_special_tokens=False).ids)

    def weight(self, name: str) -> NDArray[np.float32]:
        """Files are opened anew each time, so that they are never in memory beside the result."""
        try:
            for path in self._weights:
                with safe_open(path, "numpy") as file:
                    if f"{name}.weight" in file.keys():  # noqa: SIM118 (it is no mapping)
                        return np.asarray(file.get_tensor(f"{name}.weight"), np.float32)
            problem = f"{name} is missing"
        except SafetensorError as error:
            problem = str(error)
        raise TightropeError(
            f"The weights in {self.folder} are incomplete ({problem}). Download the model again."
        )

    def default_system_prompt(self) -> str | None:
        """The system prompt that the chat template puts in when it is given none."""
        user = {"role": "user", "content": "?"}
        try:
            before, _, after = self.render([{"role": "system", "content": "\0"}, user]).partition("\0")
        except TightropeError:
            return None
        plain = self.render([user])
        if plain.startswith(before) and plain.endswith(after):
            return plain[len(before) : len(plain) - len(after)] or None
        return None


def read_json(path: Path) -> dict[str, Any]:
    """One of a checkpoint's settings files; empty where the checkpoint has none."""
    try:
        return {**json.loads(path.read_bytes())} if path.exists() else {}
    except (ValueError, TypeError):
        raise TightropeError(f"{path} is not a JSON object. Download or save the model again.") from None


def _reject(message: str) -> NoReturn:
    raise TemplateError(message)
