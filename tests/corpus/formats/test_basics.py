"""What is particular to each form of a corpus in one file or in memory."""

import json
import socket

import polars as pl
import pytest
from corpus_files import (
    PAIRS,
    PO_HEADER,
    lines,
    pairs_in,
    read,
    save,
    spreadsheet,
    tmx_text,
    xliff_text,
)

from ldpt import InputError, SettingsError
from ldpt.corpus.options import as_corpora

SWAPPED = [pair[::-1] for pair in PAIRS]
QUOTED = [('dijo " no "', 'he said " no "'), ('" sí "', '" yes "'), ("uno , dos", "one ; two")]


@pytest.fixture
def pairs_of(job, tmp_path):
    return lambda name, text, **options: pairs_in(job, save(tmp_path / name, text), **options)


@pytest.mark.parametrize(
    "header",
    [
        ("en", "es"),
        ("EN-us", "es_MX"),
        ("Target", "SOURCE"),
        ("English", "Español"),
        ("tgt", "src"),
        ("target_text", "source_text"),
        ("Source (en)", "Target (es)"),
        ("text_en", "text_es"),
        (" English (UK) ", "Spanish text"),
        ("TargetText", "SourceText"),
    ],
)
@pytest.mark.parametrize(("name", "separator"), [("c.tsv", "\t"), ("c.csv", ",")])
def test_a_header_says_which_column_is_which(pairs_of, header, name, separator):
    assert pairs_of(name, spreadsheet([header, *SWAPPED], delimiter=separator)) == PAIRS


@pytest.mark.parametrize("name", ["c.csv", "c.CSV", "c.tsv", "c.txt"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
def test_with_a_header_any_separator_and_further_columns_will_do(pairs_of, name, separator):
    rows = [(k, target, "note", source, "") for k, (source, target) in enumerate(QUOTED)]
    text = spreadsheet([("id", "en", "source_file", "es", ""), *rows], delimiter=separator)
    assert pairs_of(name, text) == QUOTED


@pytest.mark.parametrize("above", ["Memory of 2024\n\n", "sep=;\n", "Memory;\n;\n", "\n"])
def test_what_spreadsheets_put_above_a_header_is_passed_over(pairs_of, above):
    assert pairs_of("c.csv", above + spreadsheet([("es", "en"), *PAIRS], delimiter=";")) == PAIRS


def test_the_quotes_of_a_tsv_are_text(pairs_of):
    pairs = [('" abre', "opens"), ('cierra "', "closes"), ('"sí"', '"yes"'), *PAIRS]
    assert pairs_of("c.tsv", lines(map("\t".join, pairs))) == pairs
    for part in (pairs[2:], pairs[:2], [('" a', 'b "')]):
        assert pairs_of("c.tsv", lines(map("\t".join, part))) == part


@pytest.mark.parametrize("quote_all", [0, 1])
def test_unless_a_spreadsheet_wrote_every_field(pairs_of, quote_all):
    rows = [*QUOTED, ("dos\nlíneas", "a\ttab")]
    text = spreadsheet(rows, delimiter="\t", quoting=quote_all)
    assert pairs_of("c.tsv", text) == [*QUOTED, ("dos líneas", "a tab")]


def test_an_error_names_the_line_in_the_file_not_the_row(pairs_of):
    with pytest.raises(InputError, match=r"c\.csv:4: the token '\|'"):
        pairs_of("c.csv", 'es,en\n"dos\nlíneas",two lines\na | b,c\n')


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("c.csv", "a,b\nc,d\nsí, señor,yes\n", ":3: the row has 3 fields separated by commas"),
        ("c.csv", 'a,b\n"c,d\ne,f\n', ":2: the quoting of this row is broken"),
        ("c.csv", "a,b;c\nd,e;f\n", "by commas or by semicolons"),
        ("c.tsv", "a\tb\nbroken\nin two\tc\n", ":2: the row has 1 field separated by tabs"),
        ("c.tsv", "1\ta\tb\n2\tc\td\n", "3 fields, and no header says which two"),
        ("c.tsv", "fr\tde\na\tb\n", ":1: the columns are 'fr', 'de', but the options say -s es"),
        ("c.tsv", "es-ES\tes-MX\ten\na\tb\tc\n", "any of 'es-ES', 'es-MX' could be meant"),
        ("c.tsv", "a\tb\n".encode("utf-16"), "UTF-8"),
        ("c.tsv", "a\tb\n".encode("utf-16-le"), "UTF-16"),
        ("c.txt", "sí , señor\n", ":1: 'sí , señor' is not a pair"),
        ("c.xlsx", b"PK", "Save the sheet as CSV"),
        ("c.jsonl", '{"es": "a", "en": "b"}\n{"es": "c",\n', ":2: this is not JSON"),
        ("c.jsonl", '{"es": ["a"], "en": "b"}\n', ":1: .* is not a source, a target"),
        ("c.jsonl", '{"q": "a", "r": "b"}\n', ":1: the fields are 'q', 'r'"),
        ("c.jsonl", '["a", "b"]\n["\\ud83d", "c"]\n', ":2: U\\+D83D is half of a surrogate"),
        ("c.jsonl", '{"a":' * 100_000, ":1: this is not JSON"),
        ("c.json", '[\n{"es": "a", "en": "b"},\n{"es": "c"', ":3: this is not JSON"),
        ("c.parquet", "a\tb\n", "cannot be read as Parquet"),
        ("c.xml", "<html/>", "is not TMX"),
        ("c.tmx", tmx_text(PAIRS).replace("EN", "fr"), "the languages are 'es-ES', 'fr'"),
        ("c.tmx", tmx_text(PAIRS).replace("sir", "R&D"), ":2: the XML is not well formed"),
        ("c.po", PO_HEADER.replace(": es", ": fr") + 'msgid "a"\nmsgstr "b"\n', "into 'fr'"),
        ("c.po", PO_HEADER + 'msgid "a"\nmsgstr bien\n', ":4: .* not between two quotes"),
        ("c.po", PO_HEADER + 'msgid "a"\nhola\n', ":4: this is not a gettext catalog"),
        ("c.mo", "a\tb\n", "this is not a gettext catalog"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_broken_or_ambiguous_file_gives_its_cause(pairs_of, name, text, message):
    with pytest.raises(InputError, match=message) as caught:
        pairs_of(name, text)
    assert str(caught.value.path).endswith(name) and caught.value.fix


def test_a_test_set_may_have_one_side(job, tmp_path):
    text = lines(source for source, _ in PAIRS)
    corpora = [save(tmp_path / "test.txt", text), tmp_path / "c", pl.DataFrame({"es": ["a"]})]
    save(tmp_path / "c.es", text)
    found = read(job, *corpora, source_only=range(3))
    assert found.translated == [False] * 3 and found.kept.tolist() == [True] * 7


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1", "windows-1252"])
def test_xml_states_its_own_encoding(pairs_of, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>\n{tmx_text(PAIRS)}'
    assert pairs_of("c.tmx", text.encode(encoding)) == PAIRS


def test_a_memory_is_read_in_either_direction_or_by_its_header(pairs_of):
    assert pairs_of("c.tmx", tmx_text(PAIRS), source="en", target="es") == SWAPPED
    text = tmx_text(PAIRS).replace('srclang="es-ES"', 'srclang="en"')
    assert pairs_of("d.tmx", text, source=None, target=None) == SWAPPED


def test_the_inline_codes_of_a_memory_are_not_text(pairs_of):
    marked = "<bpt>&lt;b></bpt>añade<ept>&lt;/b></ept><ph>{1}</ph><hi>dos</hi><!-- c --> pistas"
    assert pairs_of("c.tmx", tmx_text(PAIRS).replace(PAIRS[2][0], marked)) == PAIRS


def test_xliff_gives_its_sentences_and_no_proposals_or_untranslated_copies(pairs_of):
    marks = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'.format
    units = (
        '<trans-unit><source>a</source><target state="new">a</target></trans-unit>'
        '<group translate="no"><trans-unit><source>b</source><target>x</target></trans-unit>'
        "</group>"
        "<trans-unit><source>c</source><alt-trans><target>x</target></alt-trans></trans-unit>"
        f"<trans-unit><source>d e</source><seg-source>{marks('d', '<g>e</g>')}</seg-source>"
        f"<target>{marks('f', 'g')}</target></trans-unit>"
    )
    assert pairs_of("c.sdlxliff", xliff_text(units)) == [("", "")] * 3 + [("d", "f"), ("e", "g")]


def test_entities_inside_the_file_are_expanded(pairs_of):
    text = '<!DOCTYPE tmx [<!ENTITY who "sir">]>' + tmx_text(PAIRS).replace("sir", "&who;")
    assert pairs_of("c.tmx", text) == PAIRS


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE tmx [<!ENTITY who SYSTEM "{folder}/other.txt">]>',
        '<!DOCTYPE tmx SYSTEM "{folder}/other.dtd">',
        '<!DOCTYPE tmx [<!ENTITY % more SYSTEM "{folder}/other.dtd"> %more;]>',
    ],
)
def test_entities_never_reach_other_files(pairs_of, tmp_path, doctype):
    save(tmp_path / "other.txt", "outside")
    save(tmp_path / "other.dtd", '<!ENTITY who "outside">')
    text = doctype.format(folder=tmp_path.as_uri()) + tmx_text(PAIRS).replace("sir", "&who;")
    with pytest.raises(InputError, match="other files are never read") as caught:
        pairs_of("c.tmx", text)
    assert "outside" not in str(caught.value)


def test_a_dtd_is_not_fetched(pairs_of):
    with socket.create_server(("127.0.0.1", 0)) as server:
        doctype = f'<!DOCTYPE tmx SYSTEM "http://127.0.0.1:{server.getsockname()[1]}/tmx14.dtd">'
        assert pairs_of("c.tmx", doctype + tmx_text(PAIRS)) == PAIRS
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_entities_that_multiply_are_refused(pairs_of):
    entities = "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(7))
    doctype = f'<!DOCTYPE tmx [<!ENTITY e0 "ha ha ha ">{entities}]>'
    with pytest.raises(InputError, match="no other entity"):
        pairs_of("c.tmx", doctype + tmx_text(PAIRS).replace("sir", "&e7;"))


def test_a_catalog_gives_plurals_but_no_fuzzy_or_obsolete_messages(pairs_of):
    entries = (
        '#, fuzzy\nmsgid "Stop"\nmsgstr "Tope"\n\n#~ msgid "Old"\n#~ msgstr "Viejo"\n\n'
        'msgid "a "\n"song"\nmsgid_plural "songs"\n'
        'msgstr[0] "una\\ncanción"\nmsgstr[1] "canciones"\n'
    )
    text = (PO_HEADER.replace("UTF-8", "ISO-8859-1") + entries).encode("latin-1")
    expected = [("", ""), ("una canción", "a song"), ("canciones", "songs")]
    assert pairs_of("c.po", text) == expected
    assert pairs_of("d.po", text, source="en", target="es") == [pair[::-1] for pair in expected]


def test_a_catalog_past_the_limit_is_refused(pairs_of, monkeypatch):
    monkeypatch.setattr("ldpt.corpus.formats.shared.catalogs.MAX_CATALOG_BYTES", 1 << 20)
    with pytest.raises(InputError, match="larger than the limit of 1 MiB"):
        pairs_of("c.po", PO_HEADER + "#\n" * (1 << 20))


def test_records_may_nest_their_sides_or_lack_one(job, pairs_of):
    records = [{"id": k, "translation": {"en": t, "es": s}} for k, (s, t) in enumerate(PAIRS)]
    assert pairs_in(job, pl.DataFrame(records)) == PAIRS
    more = [{"es": "solo"}, {"en": 7, "es": 7.50}, ["a", "b"]]
    expected = [*PAIRS, ("", ""), ("7.5", "7"), ("a", "b")]
    assert pairs_of("c.jsonl", lines(map(json.dumps, records + more))) == expected


def test_a_frame_may_have_nulls_categories_or_just_two_columns(job):
    frame = pl.DataFrame({"x": ["a", None, "c"], "y": ["b", "z", "d"]}).cast({"y": pl.Categorical})
    assert pairs_in(job, frame) == [("a", "b"), ("", ""), ("c", "d")]
    with pytest.raises(InputError, match=r"<DataFrame 1>: the fields are 'x', 'y', 'z'"):
        read(job, frame.with_columns(z=pl.col("x")))


def test_a_list_of_pairs_is_one_corpus_and_a_bad_item_is_named(job):
    assert as_corpora(PAIRS) == [PAIRS]
    assert as_corpora([PAIRS, "news"]) == [PAIRS, "news"]
    with pytest.raises(InputError, match=r"<list 2>:4: .* is not a source, a target"):
        read(job, PAIRS, [*PAIRS, ("one side",)])
    with pytest.raises(SettingsError, match="a set is not a corpus"):
        read(job, set(PAIRS))
