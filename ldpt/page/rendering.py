"""Fills the report's templates, which gives one self-contained HTML page."""

import base64
import hashlib
from importlib.resources import files

import jinja2
from markupsafe import Markup

from ldpt.page.content import Content
from ldpt.store.manifest import SCORED_SYSTEMS
from ldpt.text.escapes import unescaped

_LONGEST_TEXT = 400


def render(content: Content) -> str:
    """The page's HTML. Its security policy allows only its own script, and no request."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "text": _text,
        "whole": lambda number: "–" if number is None else f"{number:,.0f}",
        "fixed": _fixed,
        "percent": lambda number: "–" if number is None else f"{number:.1%}",
    }
    style, script = (
        files(__package__).joinpath(n).read_text("utf-8") for n in ("page.css", "page.js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return templates.get_template("page.html").render(
        content,
        scored_systems=SCORED_SYSTEMS,
        style=Markup(style),
        script=Markup(script),
        script_digest=Markup(digest),
    )


def _fixed(number: float | None, digits: int = 2) -> str:
    return "–" if number is None else f"{number:.{digits}f}"


def _text(tokens: str) -> str:
    """Corpus text without Moses's escapes. The template then escapes it for HTML."""
    text = unescaped(tokens)
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"
