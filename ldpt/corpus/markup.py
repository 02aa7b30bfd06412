"""Removes HTML, Pango and other XML markup that a translator's file stores as plain text."""

import html
import html.entities
import re

from ldpt.corpus.formats.shared.inline_codes import GAP, close_gaps
from ldpt.text.placeholders import TAG

_NAME = re.compile(r"</?([\w:.-]+)")
_BREAKS = re.compile(r"br|hr|img|p|div|li|[uo]l|t[dhr]|table|h[1-6]|para|nl|qt|html|body")
_INLINE = re.compile(r"[abiu]|em|strong|span|font|sub|sup|code|tt|small|big")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-fA-F]{1,6}|[A-Za-z]\w{1,30});")
_MOSES_ESCAPES = {"&amp;", "&lt;", "&gt;", "&apos;", "&quot;", "&#124;", "&#91;", "&#93;"}


def without_markup(text: str, *, escapes: bool) -> str:
    """The text without its tags, and with characters in place of its entities.

    `<file>` in a usage message is text: a tag counts only if it is closed, has attributes or is
    HTML's own. Moses's escapes stay in text without tags, unless ldpt `escapes` it again anyway.
    """
    plain = text
    if "<" in text:
        tags = TAG.findall(text)
        opened = {_name(tag) for tag in tags if tag[1] != "/"}
        paired = opened & {_name(tag) for tag in tags if tag[1] == "/"}
        plain = close_gaps(TAG.sub(lambda tag: _stand_in(tag[0], paired), text))
    kept = () if escapes or plain != text else _MOSES_ESCAPES
    return _ENTITY.sub(lambda found: found[0] if found[0] in kept else _character(found[0]), plain)


def _name(tag: str) -> str:
    found = _NAME.match(tag)
    return found[1].lower() if found else ""


def _stand_in(tag: str, paired: set[str]) -> str:
    name = _name(tag)
    if not name or tag.endswith("/>") or (_BREAKS.fullmatch(name) and tag != "<table>"):
        return GAP
    is_tag = (
        name in paired or re.search("=[\"']", tag) or (tag[1] == "/" and _INLINE.fullmatch(name))
    )
    return "" if is_tag else tag


def _character(entity: str) -> str:
    """The character of an entity that HTML defines. Others, such as DocBook's &app;, stay."""
    if entity[1] != "#" and entity[1:] not in html.entities.html5:
        return entity
    return html.unescape(entity)
