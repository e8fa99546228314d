"""Renders the files in templates/. Every value is escaped for the file's format unless it is Markup."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from tightrope.report import text
from tightrope.tables import formats
from tightrope.tracks import PLAIN
from tightrope.version import VERSION

_FORMATS = (
    formats.percent,
    formats.number,
    formats.signed,
    formats.points,
    formats.p_value,
    formats.count,
    formats.words,
    formats.shorten,
    formats.two_ways,
)
_CODE = re.compile(r"`([\w .=+-]{1,24})`|(?<![\w-])(--[a-z][a-z-]{1,22})\b")


def render(template: str, /, **context: Any) -> str:
    """A name that ends in .md is Markdown. Anything else is HTML or XML."""
    return _environment(template.endswith(".md")).get_template(template).render(context)


@cache
def _environment(markdown: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader("tightrope.report"),
        autoescape=True,
        finalize=_as_markdown if markdown else None,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        optimized=False,  # A template is rendered once, so folding its constants costs more than it saves.
    )
    filters = environment.filters
    filters.update({show.__name__: show for show in _FORMATS})
    filters["interval"] = lambda bounds, show="percent": formats.interval(bounds, filters[show])
    filters["type_title"] = PLAIN.type_title
    filters["prose"] = _markdown_prose if markdown else _html_prose
    filters["fenced"] = lambda code, language="text": Markup(text.fenced(code, language))
    environment.globals["version"] = VERSION
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def _as_markdown(value: object) -> Markup:
    return value if isinstance(value, Markup) else Markup(text.markdown(value))


def _html_prose(sentence: str) -> Markup:
    """One of our own sentences, in which a flag, or a plain name between backticks, is code."""
    return Markup(_CODE.sub(r"<code>\1\2</code>", str(escape(sentence))))


def _markdown_prose(sentence: str) -> Markup:
    return Markup(re.sub(r"\\`(\w[\w .=+-]*)\\`", r"`\1`", text.markdown(sentence)))
