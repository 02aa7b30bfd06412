"""PO and MO catalogs, as gettext's manual describes them."""

import shutil
import subprocess

import pytest
from corpus_files import as_read, save

from ldpt import InputError
from ldpt.corpus.formats.shared.plurals import plural_header, singular_forms
from ldpt.corpus.formats.shared.po_syntax import load_po
from ldpt.corpus.options import CorpusOptions
from ldpt.corpus.stored_units import UnitReader

ARABIC = "nplurals=6; plural=n==0?0:n==1?1:n==2?2:n%100>=3&&n%100<=10?3:n%100>=11?4:5;"
SLOVENE = "nplurals=4; plural=(n%100==1 ? 1 : n%100==2 ? 2 : n%100==3 || n%100==4 ? 3 : 0);"
TEA = 'msgid "Pour the tea"\nmsgstr "Gieß den Tee ein"\n'
TEA_PAIR = ("Pour the tea", "Gieß den Tee ein")


def header(language="de", charset="UTF-8", **fields):
    fields = {"Language": language, "Content-Type": f"text/plain; charset={charset}"} | fields
    return 'msgid ""\nmsgstr ""\n' + "".join(f'"{k}: {v}\\n"\n' for k, v in fields.items()) + "\n"


def plural(singular, count):
    forms = "".join(f'msgstr[{k}] "%d form {k}"\n' for k in range(count))
    return f'msgid "{singular}"\nmsgid_plural "%d cups"\n{forms}'


@pytest.mark.parametrize(
    "above", ["#note", "#= no-wrap", "#", "#.a", '#| msgid "Old"', 'domain "tea"', "  #: a.c:1"]
)
def test_any_comment_is_valid(reading, above):
    assert reading("c.po", f"{header()}{above}\n{TEA}") == ([TEA_PAIR], {})


def test_the_layout_of_an_entry_is_free(reading):
    text = 'msgid"Pour " "the"\n\n  " tea" msgstr\t"Gieß den Tee ein" # done'
    assert reading("c.po", header() + text)[0] == [TEA_PAIR]


@pytest.mark.parametrize(
    ("charset", "written", "meant"),
    [
        ("UTF-8", r"Gie\303\237", "Gieß"),
        ("UTF-8", 'Gie\\xC3"\n"\\x9f" "e', "Gieße"),
        ("ISO-8859-1", r"Gie\337 \"x\" \\101", 'Gieß "x" \\101'),
        ("Shift_JIS", "表示", "表示"),  # the first character's second byte is that of a backslash
    ],
)
def test_escapes_are_bytes_of_the_charset(reading, charset, written, meant):
    text = f'{header(charset=charset)}msgid "Pour"\nmsgstr "{written}"\n'
    assert reading("c.po", text.encode(charset))[0] == [("Pour", meant)]


def test_flags_belong_to_their_own_entry(reading):
    entries = (
        '#, c-format\n#= fuzzy\nmsgid "a"\nmsgstr "x"\n\n'
        '#, fuzzy\n#~ msgid "b"\n#~ msgstr "y"\n\n# not, fuzzy\n'
    )
    found = reading("c.po", "#, fuzzy\n" + header() + entries + TEA)
    assert found == ([TEA_PAIR], {"draft": 1, "obsolete": 1})


@pytest.mark.parametrize(
    ("language", "rule", "count", "one", "many"),
    [
        ("ar", ARABIC, 6, 1, 3),
        ("ar", "nplurals=INTEGER; plural=EXPRESSION;", 6, 1, 3),
        ("sl", SLOVENE, 4, 1, 3),
        ("ja", "nplurals=1; plural=0;", 1, 0, 0),
        ("de", "nplurals=2; plural=n/0;", 2, 0, 1),
    ],
)
def test_plural_forms_follow_the_rule(reading, language, rule, count, one, many):
    text = header(language, **{"Plural-Forms": rule}) + plural("%d cup", count)
    expected = [("%d cup", f"%d form {one}"), ("%d cups", f"%d form {many}")]
    assert reading("c.po", text, "en", language)[0] == expected
    assert singular_forms(plural_header(rule, language)) == [k == one != many for k in range(count)]


def test_a_singular_in_words_is_not_paired_with_a_form_for_any_number(reading):
    found = reading("c.po", header("ja") + plural("One cup", 1), "en", "ja")
    assert found == ([("%d cups", "%d form 0")], {"plural": 1})


@pytest.mark.parametrize("source", ["C", "POSIX", "C.UTF-8", "en_US", ""])
@pytest.mark.parametrize("target", ["de_DE.UTF-8", "German", "deu", "de@euro"])
def test_the_languages_may_be_spelt_as_locales(reading, source, target):
    assert reading("c.po", header(target, **{"X-Source-Language": source}) + TEA)[0] == [TEA_PAIR]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('msgid "a"\n\nmsgid "b"\nmsgstr "c"\n', ":6: the entry needs a msgid and a msgstr"),
        ('msgid "a"\nmsgstr "b\n', ":7: .* not between two quotes"),
        ('msgid "a"\nmsgid_plural "b"\nmsgstr[1] "c"\n', ":6: the plural forms are not numbered"),
        ('msgid "a"\nmsgstr "\\377"\n', ":6: byte 0xFF is not valid UTF-8"),
    ],
)
def test_a_broken_entry_is_named(reading, entry, message):
    with pytest.raises(InputError, match=message):
        reading("c.po", header() + entry)


def test_entries_know_their_places_and_units_keep_their_text(tmp_path):
    entry = '#, c-format\n#| msgid "x"\nmsgctxt "menu"\nmsgid "_Pour\\n"\nmsgstr ""\n"_Gießen\\n"\n'
    path = save(tmp_path / "c.po", header() + entry)
    catalog = load_po(path)
    (found,) = catalog.entries()
    assert catalog.text[found.flags_at :].startswith(" c-format")
    assert catalog.text[found.keyword_at :].startswith("#| msgid")
    assert catalog.text[slice(*found.msgstr_span)] == 'msgstr ""\n"_Gießen\\n"'
    (unit,) = UnitReader(path, CorpusOptions("en", "de"), tmp_path).all_units()
    assert (unit.context, unit.source, unit.target) == ("menu", "_Pour\n", "_Gießen\n")


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext's msgfmt")
@pytest.mark.parametrize("order", ["little", "big"])
def test_a_compiled_catalog_gives_the_pairs_of_its_source(tmp_path, order):
    entries = (
        f'msgctxt "cup"\n{plural("%d cup", 6)}\n{TEA}\n'
        '#, c-format\nmsgid "%<PRIu32> of %<PRIx64> ml"\nmsgstr "%<PRIu32> von %<PRIx64> ml"\n'
    )
    source = save(tmp_path / "c.po", header("ar", **{"Plural-Forms": ARABIC}) + entries)
    subprocess.run(["msgfmt", f"--endianness={order}", source, "-o", tmp_path / "c.mo"], check=True)
    pairs = sorted(as_read(source, tmp_path, "en", "ar")[0])
    assert len(pairs) == 4
    assert sorted(as_read(tmp_path / "c.mo", tmp_path, "en", "ar")[0]) == pairs


@pytest.mark.parametrize("language", ["de_DE_formal", "de-informal", "de-DE-u-co-phonebk"])
def test_a_language_may_have_an_ending_of_a_tool_s_own(reading, language):
    assert reading("c.po", header(language) + TEA) == ([TEA_PAIR], {})
    with pytest.raises(InputError, match="the file translates into"):
        reading("c.po", header(language) + TEA, "en", "fr")


@pytest.mark.parametrize("charset", ["CHARSET", "charset", "ENCODING", "None"])
def test_a_placeholder_for_the_charset_means_utf_8(reading, charset):
    assert reading("c.po", header(charset=charset) + TEA) == ([TEA_PAIR], {})
