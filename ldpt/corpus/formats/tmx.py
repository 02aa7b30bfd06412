"""Translation memories in TMX 1.1 to 1.4b. A unit may hold any number of languages."""

from collections.abc import Iterator

from ldpt.corpus.formats.shared.inline_codes import segment_text
from ldpt.corpus.formats.shared.units import (
    CorpusFile,
    Reason,
    Unit,
    draft,
    left_out,
    other_languages,
)
from ldpt.corpus.formats.shared.xml_stream import XmlNode, xml_units
from ldpt.corpus.language_choice import SOURCE, TARGET
from ldpt.text.languages import parse_tag

_TOOLS = {"omegat": "omegat", "memsource": "phrase", "phrase": "phrase"}  # by creationtool
_UNCONFIRMED = ("Draft", "Rejected")  # how Trados's x-ConfirmationLevel may start
_PROPERTIES = ("x-context", "x-ConfirmationLevel")  # those that are read
_MACHINE = "MT!"  # the author that Trados and others give to a machine translation


def read(file: CorpusFile) -> Iterator[Unit]:
    file.description = "TMX"
    tool, header_language = None, ""
    for node in xml_units(file.path, ("header", "tu"), file.notes, roots=("tmx",)):
        if node.name == "tu" and (unit := _plain_unit(file, node, tool)):
            yield unit
        elif node.name == "tu":
            yield from _units(file, node, tool, node.get("srclang") or header_language)
        else:
            maker, header_language = node.get("creationtool").lower(), node.get("srclang")
            tool = next((tool for name, tool in _TOOLS.items() if maker.startswith(name)), None)


def _plain_unit(file: CorpusFile, unit: XmlNode, tool: str | None) -> Unit | None:
    """The usual unit, quickly: one text in each of the two languages, and no mark of a draft."""
    texts, sides = ["", ""], file.languages.sides
    for node in unit.children:
        if isinstance(node, str):
            continue
        given = node.attributes
        if node.name == "tuv":
            side = sides.get(given.get("lang", ""))
            if side is None or texts[side] or (len(given) > 1 and _MACHINE in given.values()):
                return None
            texts[side] = segment_text(node.first("seg") or node, tool)
        elif given.get("type") in _PROPERTIES:
            return None
    is_plain = texts[0] and texts[1] and _MACHINE not in unit.attributes.values()
    return Unit(unit.line, texts[0], texts[1]) if is_plain else None


def _units(file: CorpusFile, unit: XmlNode, tool: str | None, original: str) -> Iterator[Unit]:
    """One unit for each text of the language that has more of them."""
    variants: dict[str, list[XmlNode]] = {}
    spellings: dict[str, str] = {}
    for variant in unit.all("tuv"):
        label = variant.get("lang")
        variants.setdefault(spellings.setdefault(label.lower(), label), []).append(variant)
    if not variants.keys() <= file.languages.sides.keys():
        # Without -s and -t, the language that the memory was translated from is the source.
        for label in sorted(
            filter(None, variants), key=lambda x: parse_tag(x) != parse_tag(original)
        ):
            file.languages.side_of(label)
    sides: tuple[list[str], list[str]] = [], []
    for label in variants:
        if (side := file.languages.sides.get(label)) is not None:
            sides[side].append(label)
    for side, labels in enumerate(sides):
        if len(labels) > 1:
            labels[:] = [file.languages.closest(labels, side)]
    if not all(sides):
        text = _text(variants[sides[SOURCE][0]][0], tool) if sides[SOURCE] else ""
        yield Unit(unit.line, text, "", left_out=other_languages(*variants))
        return
    properties = {node.get("type"): segment_text(node).strip() for node in unit.all("prop")}
    sources, targets = variants[sides[SOURCE][0]], variants[sides[TARGET][0]]
    for k in range(max(len(sources), len(targets))):
        source, target = sources[k % len(sources)], targets[k % len(targets)]
        if reason := _unconfirmed(properties, unit, source, target):
            yield left_out(unit.line, reason)
        else:
            context = properties.get("x-context")
            yield Unit(unit.line, _text(source, tool), _text(target, tool), None, context)


def _text(variant: XmlNode, tool: str | None) -> str:
    """Some exporters leave out the <seg>, and put the text straight into the <tuv>."""
    return segment_text(variant.first("seg") or variant, tool)


def _unconfirmed(properties: dict[str, str], *nodes: XmlNode) -> Reason | None:
    for node in nodes:
        if node.attributes.get("changeid", node.attributes.get("creationid")) == _MACHINE:
            return draft(_MACHINE)
    level = properties.get("x-ConfirmationLevel", "")
    return draft(level) if level.startswith(_UNCONFIRMED) else None
