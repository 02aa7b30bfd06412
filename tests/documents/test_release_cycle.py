"""A release: msgmerge's guesses are drafted anew, and whole folders are filled."""

import gettext
import shutil
import subprocess
from pathlib import Path

import polib
import pytest

import ldpt
from ldpt.decode.decoding import Decoding
from ldpt.documents.po import PoDocument
from ldpt.translation.pipeline import Pipeline
from ldpt.translation.requests import Answer, Origin

HEADER = 'msgid ""\nmsgstr "Language: {}\\nContent-Type: text/plain; charset=UTF-8\\n"\n\n'.format
OPEN = 'msgid "Open"\nmsgstr ""\n'
MERGED = """# A remark.
{}#: a.c:1
#, fuzzy
#| msgid "Open the car"
msgid "Open the file"
msgstr "{}"

#, fuzzy
msgid "Close"
msgstr "Clore, peut-être"

#| msgid "Copy one"
msgid "Copy"
msgstr "Copiez"

#, fuzzy, max-length:5
#| msgid "edit"
msgid "editor"
msgstr "édite"
""".format


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return Path(name)


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_only_a_guess_with_a_previous_source_is_redone_and_only_once(translator, caplog):
    before = HEADER("fr") + MERGED("", "Ouvrez\\nl'auto")
    note = '#. ldpt replaced: "Ouvrez\\nl\'auto"\n'
    file = write("fr.po", before)
    assert translator.translate_file(file, in_place=True).kept == 4
    assert file.read_text("utf-8") == before

    done = translator.translate_file(file, in_place=True, redo_fuzzy=True)
    assert file.read_text("utf-8") == HEADER("fr") + MERGED(note, "Ouvrir le fichier")
    assert done == ldpt.FilledFile(0, 0, translated=1, left_empty=(), kept=3, redone=1)
    assert "fr.po:12: 1 fuzzy message(s) have no previous source" in caplog.text

    edited = write("fr.po", HEADER("fr") + MERGED(note, "Ouvrez le fichier")).read_bytes()
    translator.translate_file(file, in_place=True, redo_fuzzy=True)
    assert file.read_bytes() == edited


@pytest.mark.skipif(not shutil.which("msgmerge"), reason="needs gettext's msgmerge")
def test_the_guesses_of_the_real_msgmerge_are_redone(french, run):
    write("fr.po", HEADER("fr") + 'msgid "Open the red car"\nmsgstr "Ouvrez l\'auto rouge"\n')
    write("app.pot", HEADER("") + 'msgid "Close the red car"\nmsgstr ""\n')
    subprocess.run(["msgmerge", "-qU", "--previous", "fr.po", "app.pot"], check=True)
    run("translate", "-f", french, "fr.po", "--in-place", "--redo-fuzzy")
    (entry,) = polib.pofile("fr.po")
    assert (entry.msgstr, entry.fuzzy) == ("Fermer le voiture rouge", True)
    assert entry.previous_msgid == "Open the red car" and "l'auto rouge" in entry.comment


@pytest.mark.parametrize(
    ("unit", "marks", "is_redone"),
    [
        ("", 'state="needs-review-translation" state-qualifier="fuzzy-match"', True),
        ("", 'state="translated" state-qualifier="fuzzy-match"', False),
        ("", 'state="needs-review-translation"', False),
        (' approved="yes"', 'state-qualifier="fuzzy-match"', False),
    ],
)
def test_an_unconfirmed_fuzzy_match_of_xliff_is_redone(translator, unit, marks, is_redone):
    text = (
        '<xliff version="1.2"><file source-language="en" target-language="fr"><body>'
        f'<trans-unit id="1"{unit}><source>Open</source>{{}}</trans-unit></body></file></xliff>'
    ).format
    old = f"<target {marks}>Ouvert</target>"
    new = (
        '<target state="needs-review-translation" state-qualifier="mt-suggestion">Ouvrir</target>'
        f'<alt-trans alttranstype="previous-version">{old}</alt-trans>'
    )
    file = write("fr.xlf", text(old))
    assert translator.translate_file(file, in_place=True).kept == 1
    translator.translate_file(file, in_place=True, redo_fuzzy=True)
    assert file.read_text("utf-8") == text(new if is_redone else old)


def test_a_missing_plural_form_is_filled_beside_a_person_s(translator):
    entry = 'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] "%d document"\nmsgstr[1] ""\n'
    translator.translate_file(write("fr.po", HEADER("fr") + entry), in_place=True)
    (found,) = polib.pofile("fr.po")
    assert found.msgstr_plural == {0: "%d document", 1: "%d fichiers"} and found.fuzzy


@pytest.mark.parametrize("rule", ["", "Plural-Forms: nplurals=2; plural=(n != 1);"])
@pytest.mark.parametrize(("language", "forms"), [("ja", 1), ("ru", 3), ("ar", 6)])
def test_a_template_gets_every_plural_form_of_the_language(language, forms, rule):
    entry = 'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    document = PoDocument(write("app.pot", HEADER(f"\\n{rule}") + entry), ("en", language))
    answer = Answer(Origin.MACHINE, tuple(document.requests[0].sources))
    filled = polib.pofile(document.filled([answer]).decode())
    form_for = gettext.c2py(filled.metadata["Plural-Forms"].split("plural=")[1].rstrip(";"))
    assert set(filled[0].msgstr_plural) == set(map(form_for, range(200))) == set(range(forms))


def test_a_folder_is_filled_in_place_with_one_load(french, monkeypatch):
    ours = [write("po/a.po", HEADER("fr") + OPEN), write("po/fr/LC_MESSAGES/b.po", OPEN)]
    others = [write("po/c.po", HEADER("de") + OPEN), write("po/d.po", OPEN)]
    others.append(write("po/fr/de.po", OPEN))
    write("po/fr/app.pot", OPEN)
    done = write("po/done.po", HEADER("fr") + 'msgid "Open"\nmsgstr "Va"\n')
    ours[0].chmod(0o640)
    before, inode, loads, load = contents(), done.stat().st_ino, [], Decoding.opened
    monkeypatch.setattr(Decoding, "opened", lambda *a, **k: loads.append(1) or load(*a, **k))

    result = ldpt.translate_file("po", config=french, in_place=True)
    assert {name for name, data in contents().items() if data != before[name]} == {*map(str, ours)}
    assert [polib.pofile(file)[0].msgstr for file in ours] == ["Ouvrir"] * 2
    assert (result.translated, result.kept, result.skipped) == (2, 1, tuple(others))
    assert result.files[done].kept == 1 and done.stat().st_ino == inode
    assert ours[0].stat().st_mode & 0o777 == 0o640 and len(loads) == 1


def test_several_inputs_go_to_a_folder_that_may_lie_inside_them(french, run):
    write("po/x/a.po", HEADER("fr") + OPEN), write("po/de.po", HEADER("de") + OPEN)
    write("app.pot", OPEN.replace("Open", "Close"))
    for _ in range(2):
        said = run("translate", "-f", french, "po", "app.pot", "-o", "po/new", "--force").stderr
    found = {name: polib.pofile(name)[0].msgstr for name in contents() if "new" in name}
    assert found == {"po/new/x/a.po": "Ouvrir", "po/new/app.po": "Fermer"}
    assert "Skipped 1 file(s), such as po/de.po, as they are in other languages" in said


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("a/fr.po", 2, "either -o or --in-place"),
        ("a/fr.po --in-place -o new.po", 2, "either -o or --in-place"),
        ("--redo-fuzzy", 2, "needs a FILE"),
        ("a/fr.po b/fr.po -o new", 2, "would both be written"),
        ("a -o -", 2, "standard output"),
        ("a -o a --force", 1, "would destroy the input"),
        ("a -o b", 1, "--force"),
        ("a app.pot --in-place", 1, "template"),
        ("a b --in-place", 1, "write-protected"),
        ("a c/de.po --in-place", 1, "into de"),
        ("c --in-place", 1, "no PO or XLIFF file here is in fr"),
        ("a missing.po --in-place", 1, "missing.po"),
    ],
)
def test_a_refusal_comes_before_any_file_is_written(french, run, arguments, status, message):
    for name in ("a/fr.po", "b/fr.po", "app.pot", "c/de.po"):
        write(name, HEADER("de" if "de" in name else "fr") + OPEN)
    Path("b/fr.po").chmod(0o444)
    before = contents()
    assert message in run("translate", "-f", french, *arguments.split(), status=status).stderr
    assert contents() == before


def test_what_a_person_saves_meanwhile_is_not_overwritten(translator, monkeypatch):
    file, saved, translate = write("fr.po", OPEN), 'msgid "Open"\nmsgstr "Va"\n', Pipeline.translate
    monkeypatch.setattr(Pipeline, "translate", lambda *a: write(file, saved) and translate(*a))
    with pytest.raises(ldpt.InputError, match="changed while"):
        translator.translate_file(file, in_place=True)
    assert contents() == {"fr.po": saved.encode()}
