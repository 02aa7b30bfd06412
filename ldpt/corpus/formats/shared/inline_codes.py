"""The text of a segment without its inline codes, which stand for the document's own markup.

A code that opens or closes formatting leaves nothing, as it may stand inside a word. One that
stands alone, for a variable, an image or a line break, leaves a `GAP`, which `close_gaps` turns
into a blank where it parts two words.
"""

import html

import regex

from ldpt.corpus.formats.shared.xml_stream import XmlNode

GAP = "\uffff"  # no character of text, and forbidden in XML
_NEEDLESS_GAP = regex.compile(rf"(?<![^\s(\[¿¡«“„]){GAP}++|{GAP}++(?![^\s.,;:!?)\]»”…])")
_GAPS = regex.compile(f"{GAP}+")
_ALONE = {"ph", "x"}
_PAIRED = {"bpt", "ept", "it", "ut", "bx", "ex", "sc", "ec"}
_NOT_TEXT = {"prop", "note"}
# Native codes, in HTML and RTF, that break the text or that stand for a character of it.
_BREAK = regex.compile(
    r"</?(?:br|p|div|li|t[dhr]|h[1-6])\b|\\(?:tab|line|par|cell|e[nm]space)\b|\\~|&nbsp;", regex.I
)
_FORMATTING = regex.compile(r"</?(?:[abiu]|em|strong|span|font|su[bp])(?:\s[^<>]*)?>", regex.I)
_CHARACTERS = {
    **dict.fromkeys((r"\-", "&shy;", "<wbr>", "<wbr/>", "<w:softHyphen/>"), ""),
    **dict.fromkeys((r"\_", "<w:noBreakHyphen/>"), "-"),
    r"\endash": "–",
    r"\emdash": "—",
    r"\lquote": "‘",
    r"\rquote": "’",
    r"\ldblquote": "“",
    r"\rdblquote": "”",
}
_ENTITY = regex.compile(r"&#?\w+;")
_MEMOQ_CHARACTER = regex.compile(r'<mq:ch val="([^"]+)"\s*/>')

# Codes that tools store as text. Phrase has {1>bold<1}, {b>bold<b}, {1} and {j} for a join.
PHRASE_PAIRED = regex.compile(r"\{(?:\d+|[biu_^]{1,4})>|<(?:\d+|[biu_^]{1,4})\}")
PHRASE_ALONE = regex.compile(r"\{(?:\d+|j)\}")
OMEGAT_PAIRED = regex.compile(r"</?[a-zA-Z]{1,3}\d+>")
OMEGAT_ALONE = regex.compile(r"<[a-zA-Z]{1,3}\d+/>")
TOOL_CODES = {"phrase": (PHRASE_PAIRED, PHRASE_ALONE), "omegat": (OMEGAT_PAIRED, OMEGAT_ALONE)}


def segment_text(segment: XmlNode | None, tool: str | None = None) -> str:
    """The text of a TMX or XLIFF segment, with its tracked changes accepted.

    `tool` is a key of `TOOL_CODES`, for a file whose tool writes its codes as text.
    """
    if segment is None:
        return ""
    children = segment.children
    if len(children) == 1 and type(children[0]) is str and not tool:
        return children[0]
    text = _content(segment)
    if tool:
        paired, alone = TOOL_CODES[tool]
        text = alone.sub(GAP, paired.sub("", text))
    return close_gaps(text)


def close_gaps(text: str) -> str:
    """Drop each `GAP` beside a blank or punctuation, and turn the others into blanks."""
    if GAP not in text:
        return text
    return _NEEDLESS_GAP.sub("", _GAPS.sub(GAP, text)).replace(GAP, " ")


def _content(node: XmlNode) -> str:
    return "".join([c if isinstance(c, str) else _element_text(c) for c in node.children])


def _element_text(node: XmlNode) -> str:
    name = node.name
    if name in _ALONE or name in _PAIRED:
        code = "".join([child for child in node.children if isinstance(child, str)]).strip()
        if (character := _character(code)) is not None:
            return character
        code = code or node.get("equiv-text")
        stands_alone = name in _ALONE and not _FORMATTING.fullmatch(code)
        return GAP if stands_alone or _BREAK.search(code) else ""
    if name == "cp":  # XLIFF 2's way to write a character that XML forbids
        is_blank = regex.fullmatch(r"0*(?:[9A-D]|1[CD]|20|85|A0)", node.get("hex").upper())
        return " " if is_blank else ""
    # A tracked deletion is a mark such as Trados's x-sdl-deleted, or has memoQ's attribute.
    is_deleted = "delet" in node.get("mtype") or node.get("tctype") == "del"
    return "" if is_deleted or name in _NOT_TEXT else _content(node)


def _character(code: str) -> str | None:
    """The character of the text that a native code stands for, if it stands for one."""
    if code in _CHARACTERS:
        return _CHARACTERS[code]
    if found := _MEMOQ_CHARACTER.fullmatch(code):
        code = found[1]
    if (found and len(code) == 1) or _ENTITY.fullmatch(code):
        character = html.unescape(code)
        if len(character) == 1 and not character.isspace():
            return character.replace("\xad", "")
    return None
