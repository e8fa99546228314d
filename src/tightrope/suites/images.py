"""The picture that a row names. A suite from a stranger must not be able to send other files to a model."""

import base64
from pathlib import Path, PureWindowsPath

from tightrope.errors import TightropeError
from tightrope.reading.limits import MAX_IMAGE_BYTES
from tightrope.reading.names import quoted
from tightrope.records import Case

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")


def locate_image(case: Case, folder: Path) -> tuple[Path, str]:
    """The checked file and its media type, which comes from its header because names can be wrong."""
    from PIL import Image

    name = case.meta["image"]
    subject = f"{case.where}: the image {quoted(name)}"
    outside = TightropeError(f"{subject} must be a file in the suite's folder, named by a relative path.")
    if not isinstance(name, str) or "://" in name:
        raise outside
    relative = PureWindowsPath(name.strip())  # Reads both kinds of slash, and knows drive letters.
    if relative.anchor or ".." in relative.parts:
        raise outside
    try:
        path = folder.joinpath(*relative.parts).resolve()
        if not path.is_relative_to(folder.resolve()):
            raise outside
        if not path.is_file():
            raise TightropeError(f"{subject} is not in {folder}; put it there or correct the name.")
        if path.stat().st_size > MAX_IMAGE_BYTES:
            raise TightropeError(f"{subject} is over the limit of {MAX_IMAGE_BYTES:,} bytes; scale it down.")
        with Image.open(path, formats=_FORMATS) as image:
            kind = "jpeg" if image.format == "MPO" else str(image.format).lower()  # Phones' JPEGs are MPO.
    except (OSError, ValueError, RuntimeError, Image.DecompressionBombError):
        raise TightropeError(f"{subject} cannot be read as PNG, JPEG, WebP or GIF; save it as one.") from None
    return path, f"image/{kind}"


def image_url(case: Case, folder: Path) -> str:
    path, media_type = locate_image(case, folder)
    return f"data:{media_type};base64,{base64.b64encode(path.read_bytes()).decode()}"
