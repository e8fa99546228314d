"""Fetches a model from Hugging Face. It needs only the hub's client, so it can run during an install."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from tightrope.errors import TightropeError

DEFAULT_NAME = "HuggingFaceTB/SmolLM2-360M-Instruct"


def download(name: str, commit: str | None = None) -> Path:
    """The folder with config.json alone, or with the whole model at the commit that config.json is from."""
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class LateBar(tqdm):
        """Shows only once a download takes a while, so that a cached model prints nothing."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"delay": 2})  # type: ignore[no-untyped-call]

    try:
        if commit is None:
            return Path(hf_hub_download(name, "config.json", tqdm_class=LateBar)).parent
        patterns = ["*.json", "*.jinja", "model*.safetensors"]
        return Path(snapshot_download(name, revision=commit, allow_patterns=patterns, tqdm_class=LateBar))
    except Exception as error:  # The hub client raises its own, OS and HTTP library errors alike.
        reason = str(error).strip().partition("\n")[0]
        raise TightropeError(
            f"Could not get {name} from huggingface.co ({reason}). Check the name, "
            "your connection and HF_TOKEN, or pass a downloaded copy as hf:./folder."
        ) from error


def fetch_default() -> None:
    with suppress(TightropeError, KeyboardInterrupt):  # The run that follows tries again, and says why not.
        download(DEFAULT_NAME, download(DEFAULT_NAME).name)
