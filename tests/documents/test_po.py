"""Catalogs are filled from the seed's memory and by the model, and nothing else changes."""

import re
import shutil
import subprocess

import polib
import pytest

import ldpt
from ldpt.moses.ini import Ini

HEADER = """# A comment.
msgid ""
msgstr ""
"Language: fr\\n"
"Content-Type: text/plain; charset=UTF-8\\n"
"Plural-Forms: nplurals=2; plural=(n > 1);\\n"
"""
# Before the arrow a line of the input, and after it the lines of the output.
ENTRIES = r"""
#: a.c:1
=>#, fuzzy
msgid   "_Open"
msgstr ""=>msgstr "_Ouvrir"

#, c-format=>#, fuzzy, c-format
msgid "Copy %s\n"
"to \"%d\"\n"
msgstr ""=>msgstr ""|"Copier %s\n"|"vers « %d »\n"

#, fuzzy
msgid "Close"
msgstr "Clore"

=>#, fuzzy
#| msgid "Old"
msgctxt "count"
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""=>msgstr[0] "Un fichier"
msgstr[1] ""=>msgstr[1] "%d fichiers"

#, c-format=>#, fuzzy, c-format
msgid "One percent"
msgstr ""=>msgstr "Un%%"

#, max-length:5
msgid "editor"
msgstr ""

#, read-only
msgid "Open"
msgstr ""

#, fuzzy
#, no-wrap=>#, fuzzy, no-wrap
msgid "file"
msgstr ""=>msgstr "fichier"

msgid "translator-credits"
msgstr ""

#~ msgid "Red"
#~ msgstr ""
""".replace("« %d »", "«\u00a0%d\u00a0»")
LINES = [line.split("=>") for line in (HEADER + ENTRIES).split("\n")]
BEFORE = "\n".join(line[0] for line in LINES if line[0] or len(line) == 1)
AFTER = "\n".join(line[-1].replace('"|"', '"\n"') for line in LINES)


def filled(translator, folder, text):
    (folder / "in.po").write_text(text, "utf-8")
    translator.translate_file(folder / "in.po", output=folder / "out.po", force=True)
    return polib.pofile(str(folder / "out.po"))


@pytest.mark.parametrize(("charset", "newline"), [("UTF-8", "\n"), ("ISO-8859-1", "\r\n")])
def test_only_empty_entries_change(french, tmp_path, run, charset, newline):
    before, after = (
        text.replace("UTF-8", charset).replace("\n", newline).encode(charset)
        for text in (BEFORE, AFTER)
    )
    (tmp_path / "in.po").write_bytes(before)
    said = run("translate", "-f", french, tmp_path / "in.po", "-o", tmp_path / "out.po").stderr
    assert (tmp_path / "out.po").read_bytes() == after
    assert (tmp_path / "in.po").read_bytes() == before
    assert "5 translated by the model" in said
    assert "1 left empty, as no translation kept to the length limit (line 33)" in said


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext's msgfmt")
def test_msgfmt_accepts_the_result(translator, tmp_path):
    filled(translator, tmp_path, BEFORE)
    subprocess.run(["msgfmt", "-c", "-f", "out.po"], cwd=tmp_path, check=True, capture_output=True)


@pytest.mark.parametrize(
    ("rule", "singular", "forms"),
    [
        ("nplurals=1; plural=0", "One file", ["%d fichiers"]),
        (
            "nplurals=3; plural=n==0?0:n==1?1:2",
            "One file",
            ["%d fichiers", "Un fichier", "%d fichiers"],
        ),
        ("nplurals=2; plural=n%10!=1", "%d file", ["%d fichier", "%d fichiers"]),
        ("nplurals=2; plural=n%10!=1", "One file", ["%d fichiers"] * 2),  # form 0 also serves 21
    ],
)
def test_the_header_decides_the_plural_forms(translator, tmp_path, rule, singular, forms):
    header = HEADER.replace("nplurals=2; plural=(n > 1)", rule)
    entry = f'\nmsgid "{singular}"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    assert [*filled(translator, tmp_path, header + entry)[0].msgstr_plural.values()] == forms


def test_a_translation_that_the_charset_cannot_hold_is_left_empty(translator, tmp_path, caplog):
    text = HEADER.replace("UTF-8", "ASCII") + '\nmsgid "editor"\nmsgstr ""\n'
    assert filled(translator, tmp_path, text)[0].msgstr == ""
    assert "encoding lacks a character" in caplog.text


def test_what_cannot_work_is_refused(french, tmp_path):
    def refused(message, name="in.po", text=BEFORE, output="out.po", config=french, **options):
        (tmp_path / name).write_text(text, "utf-8")
        with pytest.raises(ldpt.LdptError, match=message):
            ldpt.translate_file(tmp_path / name, config=config, output=tmp_path / output, **options)
        assert (tmp_path / name).read_text("utf-8") == text and not (tmp_path / "out.po").exists()

    refused("input", output="in.po", force=True)
    refused(
        "into de, but the model translates from en into fr", text=BEFORE.replace(": fr", ": de")
    )
    refused("only gettext", name="in.txt")
    refused("--force", output="in.txt")
    refused("plain text", output="out.mo")
    Ini.read(french).with_preprocessing(None).write(french.with_name("tokens.ini"))
    refused("with --raw", config=french.with_name("tokens.ini"))


SEED = [
    {"msgid": "_Open", "msgstr": "Ou_vrir  !"},
    {"msgid": "Open", "msgctxt": "state", "msgstr": "Ouvert"},
    {"msgid": "Open", "msgctxt": "door", "msgstr": "Ouverte"},
    {"msgid": "Copy %s to %s\n", "msgstr": "Vers %2$s, copier %1$s\n"},
    {"msgid": "Red", "msgstr": "Écarlate"},
    {"msgid": "One car", "msgid_plural": "%d cars", "msgstr_plural": {0: "Une", 1: "%d autos"}},
]


def catalog(path, entries):
    path.write_text(HEADER + "".join(f"\n{polib.POEntry(**entry)}" for entry in entries), "utf-8")
    return path


@pytest.fixture(scope="module")
def adapted(tmp_path_factory):
    """A model with that seed, and an ini for it in another folder."""
    folder = tmp_path_factory.mktemp("adapted")
    mix = [(f"close {word}", f"fermer {word}", "0-0 1-1") for word in "abcdefgh"]
    seed, options = catalog(folder / "seed.po", SEED), {"source": "en", "target": "fr", "raw": True}
    model = ldpt.adapt(mix, in_domain=seed, output=folder / "model", **options)
    return shutil.copy(model.path / "moses.ini", folder / "tuned.ini")


def test_the_seed_comes_back_as_stored_and_by_its_context(adapted, tmp_path):
    empty = [
        e | {"msgstr": "", "msgstr_plural": {0: ""} if "msgid_plural" in e else {}} for e in SEED
    ]
    todo = catalog(tmp_path / "todo.po", [*empty, {"msgid": "Red", "msgctxt": "wine"}])
    done = ldpt.translate_file(todo, config=adapted, output=tmp_path / "out.po")
    other = {"msgid": "Red", "msgctxt": "wine", "msgstr": "Écarlate", "flags": ["fuzzy"]}
    expected = catalog(tmp_path / "expected.po", [*SEED, other])
    noted = (tmp_path / "out.po").read_bytes()
    assert re.sub(rb"#\. ldpt confidence: .*\n", b"", noted) == expected.read_bytes() != noted
    assert done == ldpt.FilledFile(stored=6, matched=1, translated=0, left_empty=(), kept=0)


def test_a_match_gets_the_menu_key_and_the_blanks_of_the_message(adapted):
    found = ldpt.translate(["O_pen", "&Red", " Red\n", "%d cars"], config=adapted)
    assert found == ["Ou_vrir  !", "Éca&rlate", " Écarlate\n", "%d autos"]


def test_other_memories_come_after_the_seed_and_yield_to_a_glossary(adapted, tmp_path):
    tm = [
        ("Red", "Rouge"),
        ("close a", "Clore a"),
        ("close b %s", "Clore %d"),
        ("close c", "Clore"),
    ]
    (glossary := tmp_path / "terms.csv").write_text("c,cé\nred,vermeil\n", "utf-8")
    texts = [source for source, _ in tm]
    found = ldpt.translate(texts, config=adapted, tm=tm, glossary=glossary)
    assert found == ["Vermeil", "Clore a", "fermer b %s", "fermer cé"]
    assert ldpt.translate(["Red"], config=adapted, tm=tm, no_tm=True) == ["Rouge"]


@pytest.mark.parametrize(
    ("source", "stored", "is_used"),
    [
        ("Copy %s to %d", "Zap %2$d zap %1$s", True),
        ("Copy %s to %d", "Zap %d zap %s", False),
        ("Copy %s to %d", "Zap %2$s zap %1$d", False),
        ("Copy %s", "Zap %s %s", False),
        ("Copy %d%%", "Zap %d% zap", False),
        ("Copy files\n", "Zap", False),
        ("Copy <b>one</b> file", "Zap <b>zap", False),
    ],
)
def test_a_match_that_would_damage_a_message_is_passed_over(
    french, tmp_path, source, stored, is_used
):
    entry = '#, c-format\nmsgid "{}"\nmsgstr "{}"\n'.format
    (tmp_path / "tm.po").write_text(f"{HEADER}\n{entry(polib.escape(source), stored)}")
    translator = ldpt.Translator(french, tm=[tmp_path / "tm.po"], threads=1)
    (found,) = filled(translator, tmp_path, f"{HEADER}\n{entry(polib.escape(source), '')}")
    assert found.msgstr.startswith("Zap" if is_used else "Copier")


def test_marks_that_the_encoding_lacks_take_their_plain_forms(translator, tmp_path):
    text = HEADER.replace("UTF-8", "ISO-8859-1") + '\nmsgid "Open {0} and the editor"\nmsgstr ""\n'
    assert translator.translate(["Open {0} and the editor"]) == ["Ouvrir {0} et l’éditeur"]
    assert filled(translator, tmp_path, text)[0].msgstr == "Ouvrir {0} et l'éditeur"


def test_a_template_gets_the_header_that_msgfmt_needs(translator, tmp_path):
    template = HEADER.replace(": fr", ": ").replace("UTF-8", "CHARSET")
    template = template.replace("2; plural=(n > 1)", "INTEGER; plural=EXPRESSION")
    entry = '\nmsgid "%d editor"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    for header in (template, ""):
        assert filled(translator, tmp_path, header + entry).metadata == {
            "Language": "fr",
            "Content-Type": "text/plain; charset=UTF-8",
            "Plural-Forms": "nplurals=2; plural=(n > 1);",
        }


def test_an_empty_file_never_replaces_a_real_one(translator, tmp_path):
    (tmp_path / "out.po").write_text(AFTER)
    with pytest.raises(ldpt.InputError, match="has no messages"):
        filled(translator, tmp_path, "")
    assert (tmp_path / "out.po").read_text() == AFTER


def test_the_seed_may_disobey_a_glossary_only_where_it_is_marked(adapted, tmp_path):
    (glossary := tmp_path / "terms.csv").write_text("red,vermeil\n", "utf-8")
    translator = ldpt.Translator(adapted, glossary=glossary)
    (entry,) = filled(translator, tmp_path, HEADER + '\nmsgid "Red"\nmsgstr ""\n')
    assert (entry.msgstr, entry.fuzzy) == ("Écarlate", True)
    assert translator.translate(["Red"]) == ["Vermeil"]


@pytest.mark.parametrize(
    ("code", "seed", "stated", "is_marked"),
    [
        ("zh-CN", "zh_CN", "zh_TW", None),
        ("zh", "zh_TW", "zh_CN", None),
        ("zh", "zh_TW", "zh-Hant", False),
        ("sr@latin", "sr@latin", "sr", None),
        ("pt", "pt", "pt_BR", True),
        ("pt", "pt_BR", "pt_BR", False),
        ("fr", "fr", "fr_FR", False),
    ],
)
def test_another_script_is_refused_and_another_region_is_marked(
    tmp_path, code, seed, stated, is_marked
):
    entry = '\nmsgid "Red"\nmsgstr "{}"\n'.format
    (tmp_path / "seed.po").write_text(HEADER.replace(": fr", f": {seed}") + entry("Zap"))
    mix = [(f"close {word}", f"fermer {word}", "0-0 1-1") for word in "abcdefgh"]
    options = {"source": "en", "target": code, "raw": True, "output": tmp_path / "model"}
    model = ldpt.adapt(mix, in_domain=tmp_path / "seed.po", **options)
    translator, text = ldpt.Translator(model.path), HEADER.replace(": fr", f": {stated}")
    if is_marked is None:
        with pytest.raises(ldpt.InputError, match=f"into {stated}, but the model"):
            filled(translator, tmp_path, text + entry(""))
    else:
        (found,) = filled(translator, tmp_path, text + entry(""))
        assert (found.msgstr, found.fuzzy) == ("Zap", is_marked)


def test_the_latest_correction_wins_whatever_its_key(adapted, tmp_path):
    (tmp_path / "new.csv").write_text("key,en,fr\ncolour,Red,Carmin\n", "utf-8")
    new = ldpt.update(adapted.with_name("model"), tmp_path / "new.csv", output=tmp_path / "new")
    assert ldpt.translate(["Red"], config=new.path) == ["Carmin"]
