"""TMX and Wordfast memories, and the limits of XML."""

import tracemalloc

import pytest

from ldpt import InputError
from ldpt.corpus.formats.shared import xml_stream

TEA = ("Pour the tea", "Gieß den Tee ein")


def unit(*variants, more=""):
    tuvs = "".join(f'<tuv xml:lang="{lang}"><seg>{text}</seg></tuv>' for lang, text in variants)
    return f"<tu>{more}{tuvs}</tu>\n"


def tea(target=TEA[1], **options):
    return unit(("en", TEA[0]), ("de", target), **options)


def tmx(*units, tool="x"):
    return f'<tmx><header creationtool="{tool}" srclang="en"/><body>{"".join(units)}</body></tmx>'


@pytest.mark.parametrize(
    ("labels", "code", "chosen"),
    [
        (["fr-FR", "fr-CA"], "fr-CA", ["fr-CA"]),  # the better variety comes late
        (["fr-CA", "fr-FR", "fr"], "fr", ["fr-FR", "fr"]),
        (["pt-BR", "pt"], "pt", ["pt"]),
        (["pt", "pt-PT"], "pt-BR", ["pt"]),
        (["zh-TW", "zh-Hans", "zh-SG"], "zh_CN", ["zh-Hans"]),
        (["sr", "sr@latin"], "sr-Latn", ["sr@latin"]),
        (["nob", "nn"], "no", ["nob"]),
        (["iw-IL"], "he", ["iw-IL"]),
    ],
)
def test_the_best_variety_in_the_whole_memory_is_read(reading, labels, code, chosen):
    text = tmx(*(unit(("en", "tea"), (label, f"in {label}")) for label in labels))
    pairs, counts = reading("c.tmx", text, "en", code)
    assert pairs == [("tea", f"in {label}") for label in chosen]
    assert counts.get("other-language", 0) == len(labels) - len(chosen)


def test_a_doubtful_variety_is_named_and_another_script_is_refused(reading):
    def memory(*labels):
        return tmx(*(unit(("en", "tea"), (label, "cha")) for label in labels))

    assert reading("c.tmx", memory("de-AT", "de-CH")) == (
        [("tea", "cha")] * 2,
        {"target-variety": 1},
    )
    assert reading("c.tmx", memory("pt-PT"), "en", "pt-BR")[1] == {"target-variety": 1}
    with pytest.raises(InputError, match="any of 'zh-CN', 'zh-TW' could be meant"):
        reading("c.tmx", memory("zh-CN", "zh-TW"), "en", "zh")
    with pytest.raises(InputError, match="the languages are 'en', 'zh-TW'"):
        reading("c.tmx", memory("zh-TW"), "en", "zh-CN")


def test_every_translation_in_a_unit_is_read_with_or_without_a_seg(reading):
    bare = '<tuv xml:lang="DE"><prop type="a">b</prop>Schenk ein</tuv>'
    assert reading("c.tmx", tmx(tea(more=bare)))[0] == [(TEA[0], "Schenk ein"), TEA]


def test_drafts_and_machine_translations_are_left_out(reading):
    draft = tea("a", more='<prop type="x-ConfirmationLevel">Draft</prop>')
    machine = tea("b").replace("<tu>", '<tu creationid="MT!">')
    assert reading("c.tmx", tmx(draft, machine, tea())) == ([TEA], {"draft": 2})


@pytest.mark.parametrize(
    ("tool", "target"),
    [
        ("Trados", r"<ut>{\i </ut>G<ut>}</ut>ieß<ut>\tab </ut>den T<ut>\-</ut>ee ein"),
        ("OmegaT", "&lt;/g0>Gieß&lt;br1/>den &lt;i2>T&lt;/i2>ee ein"),
        ("Memsource", "{1>Gieß&lt;1} den Tee ein{2}"),
        ("x", "Gieß\x0bden T&#x1F;ee e\x01in&#3;"),
        ("x", "Gie&szlig; den Tee ein"),
    ],
)
def test_what_tools_put_in_a_segment_is_not_text(reading, tool, target):
    assert reading("c.tmx", tmx(tea(target), tool=tool))[0] == [TEA]


@pytest.mark.parametrize(
    ("declared", "encoding"), [("Shift_JIS",) * 2, ("UTF-16", "utf-16-be"), ("utf-16", "utf-8")]
)
def test_xml_is_decoded_across_chunks(reading, monkeypatch, declared, encoding):
    monkeypatch.setattr(xml_stream, "_CHUNK_BYTES", 51)
    units = [unit(("en", "tea"), ("ja", "お茶&#x1F;" + "を" * k)) for k in range(20)]
    text = f'<?xml version="1.0" encoding="{declared}"?>{tmx(*units)}'
    pairs, counts = reading("c.tmx", text.encode(encoding), "en", "ja")
    assert pairs == [("tea", "お茶" + "を" * k) for k in range(20)]
    assert counts == {"control-character": 20}


def test_broken_xml_is_shown(reading):
    with pytest.raises(InputError, match=r":2: the XML is not well formed: mismatched tag.*</tu>"):
        reading("c.tmx", tmx(tea(), tea().replace("<tu>", "")))


def test_what_lies_between_units_takes_no_memory(reading):
    text = tmx(f"<file>{'QUJD' * 5_000_000}</file>", "<note/>" * 20_000, tea()).encode()
    reading("small.tmx", tmx(tea()))  # imports are not counted
    tracemalloc.start()
    try:
        assert reading("c.tmx", text)[0] == [TEA]
        assert tracemalloc.get_traced_memory()[1] < len(text) / 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("limit", "body"),
    [
        ("formats.shared.xml_stream.MAX_UNIT_ELEMENTS", tea("<b/>" * 200)),
        ("formats.shared.xml_stream.MAX_UNIT_CHARACTERS", tea("a" * 70_000)),
        ("formats.shared.xml_stream.MAX_ELEMENTS_BETWEEN_UNITS", "<note/>" * 200),
        ("formats.shared.xml_stream.MAX_DEPTH", "<a>" * 200),
        ("stored_units.MAX_EMPTY_UNITS", "<tu/>" * 200),
    ],
    ids=lambda value: value[-12:],
)
def test_xml_past_a_limit_is_refused(reading, monkeypatch, limit, body):
    monkeypatch.setattr(f"ldpt.corpus.{limit}", 100)
    with pytest.raises(InputError, match="the limit of"):
        reading("c.tmx", tmx(body))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_wordfast_memory(reading, encoding):
    rows = [
        "%20240301~090000\t%A\t%TU=5\t%EN-GB\t%Wordfast TM\t%DE-01\t%-",
        "20240301~090001\tA\t1\tEN-GB\t&tA;Pour&t9;the tea\tDE-01\tGie&'DF; den Tee ein&tB;\tnote",
        '\tA\t1\t\t"Hot\t\t"Heiß',
        "20240301~090002\tA\t1\tDE-01\tKalt\tEN-GB\tCold",
        "20240301~090003\tA\t1\tEN-GB\tCold\tFR-FR\tFroid",
        "xx240301~090004\tA\t1\tEN-GB\tWarm\tDE-01\tKalt",
    ]
    pairs, counts = reading("memory.txt", "\r\n".join(rows).encode(encoding))
    assert pairs == [TEA, ('"Hot', '"Heiß'), ("Cold", "Kalt")]
    assert counts == {"other-language": 1, "obsolete": 1}


@pytest.mark.parametrize("halves", ["&#xD83D;&#xDE00;", "&#55357;&#56832;", "&#55296;&#57343;"])
def test_references_to_halves_of_a_surrogate_pair_do_not_spoil_a_memory(reading, halves):
    assert reading("c.tmx", tmx(tea(TEA[1] + halves))) == ([TEA], {"control-character": 2})
