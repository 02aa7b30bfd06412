import pytest
from toy_systems import write_system

import ldpt

TBX_2 = """<?xml version="1.0" encoding="UTF-16"?>
<martif type="TBX"><text><body><termEntry>
<langSet xml:lang="de"><tig><term>Fenster</term></tig></langSet>
<langSet xml:lang="en-US"><ntig><termGrp><term>pane</term></termGrp></ntig></langSet>
<langSet xml:lang="fr-FR">
  <tig><term>volet</term>
    <termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
  <tig><term>fenêtre</term></tig>
</langSet></termEntry></body></text></martif>"""
TBX_3 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2"><text><body><conceptEntry id="1">
<langSec xml:lang="fr"><termSec><term>volet</term></termSec>
<termSec><term>fenêtre</term><termNote type="usageStatus">preferred</termNote></termSec></langSec>
<langSec xml:lang="en"><termSec><term>pane</term></termSec></langSec>
</conceptEntry></body></text></tbx>"""
FILES = {
    "plain.csv": "pane,fenêtre\n".encode(),
    "plain.tsv": "\nPane \tfenêtre\r\n".encode(),
    "excel.csv": "\ufeffOur terms;;\r\nFR;Note;EN\r\nfenêtre;a window;pane\r\n".encode(),
    "named.csv": "Term,Translation,Comment\npane,fenêtre,\n".encode(),
    "export.csv": (
        "\ufeffsource,target,general,probability,relevance,count\r\npane,fenêtre,volet,1,0.9,4\r\n"
    ).encode(),
    "mac.csv": "en,fr\rpane,fenêtre\r".encode(),
    "deepl.csv": '"pane","fenêtre","EN","FR"\n"pane","Scheibe","EN","DE"\n'.encode(),
    "columns.csv": (
        "SourceTerm,TargetTerm,SourceLanguage,TargetLanguage\npane,fenêtre,eng,fra"
    ).encode(),
    "omegat.txt": "# Glossary in tab-separated format\npane\tfenêtre\ta note\nx\ty\n".encode(),
    "tbx.xml": TBX_3.encode(),
    "two.tbx": TBX_2.encode("utf-16"),
    "three.TBX": TBX_3.encode(),
}


def saved(folder, name, data):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder / name


@pytest.mark.parametrize("name", FILES)
def test_a_term_is_forced_inside_the_search_so_that_its_article_fits(french, tmp_path, name):
    glossary = saved(tmp_path, name, FILES[name])
    found = ldpt.translate(["Open the pane", "the file"], config=french, glossary=glossary)
    assert found == ["Ouvrir la fenêtre", "le fichier"]


def test_terms_keep_their_spelling_and_the_longest_wins(french, tmp_path):
    rows = "file,dossier\nfile editor,éditeur XL 2\nIT,informatique\nGTK 3,GTK+3\nred,'+rouge\n"
    translator = ldpt.Translator(french, glossary=saved(tmp_path, "terms.csv", rows))
    cases = {
        "_File": "_Dossier",
        "copy <b>file</b> to file": "copier <b>dossier</b> vers dossier",
        "Open File Editor 7": "Ouvrir éditeur XL 2 7",
        "open it and IT": "ouvrir it et informatique",
        "open gtk 3 and 4": "ouvrir GTK+3 et 4",
        "the red": "le +rouge",
        "open /tmp/file": "ouvrir /tmp/file",
    }
    assert translator.translate(cases) == [*cases.values()]


def test_a_tokenised_model_obeys_a_glossary_in_its_lists_too(tmp_path):
    ini = write_system(tmp_path, {("la", "the"): 1, ("pista", "runway"): 1, ("la pista", "it"): 1})
    glossary = saved(tmp_path, "terms.tsv", "Pista\taudio track\n")
    assert ldpt.translate(["la pista"], config=ini, glossary=glossary) == ["the audio track"]
    lists = ldpt.translate(["la pista"], config=ini, glossary=glossary, n_best=9)
    assert len(lists) == 2 and all("audio track" in line for line in lists)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "en,fr\nfile,dossier\nred,rouge,vif\n", r"a\.csv:3: the row has 3 fields"),
        ("a.tsv", "file\tdossier\nred\trouge\ncar\n", r"a\.tsv:3: the row has 1 field"),
        ("a.csv", "file,dossier\n%s,le %s\n", r"a\.csv:2: '%s' is no term"),
        ("a.csv", "source,target\n", "has no term"),
        ("a.tbx", TBX_3.replace('"fr"', '"de"'), "the languages are 'de', 'en'"),
        ("a.tbx", TBX_3[:-9], r"a\.tbx:5: the XML is not well formed"),
    ],
)
def test_a_broken_glossary_is_refused_by_its_line(french, tmp_path, name, text, message):
    with pytest.raises(ldpt.InputError, match=message):
        ldpt.translate(["file"], config=french, glossary=saved(tmp_path, name, text))


def test_rows_that_are_passed_over_are_named(french, tmp_path, caplog):
    glossary = saved(tmp_path, "a.csv", "file,dossier\nred,\nFile,lime\n")
    assert ldpt.translate(["file"], config=french, glossary=glossary) == ["dossier"]
    assert "its translation (line 2)" in caplog.text and "a.csv:3: 'File' has a" in caplog.text


ENTRY = (
    '<martif><termEntry{}>{}<langSet xml:lang="en"><tig><term>{}</term></tig></langSet>{}'
    "</termEntry></martif>"
)
FRENCH = '<langSet xml:lang="fr"><tig><term>lime</term></tig></langSet>'


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.csv", "en,fr,Status\nfile,lime,Deprecated\n", "le fichier"),
        ("a.csv", "en,fr,forbidden\nfile,lime,TRUE\nthe,la,false\n", "la fichier"),
        ("a.csv", "en,fr,status\nfile,lime,Not approved: use X\n", "le fichier"),
        ("a.csv", "en,fr,de status,definition\nfile,lime,forbidden,obsolete\n", "le lime"),
        ("a.csv", "file,lime,forbidden\nfile,lime\n", "le fichier"),
        ("a.csv", "en,fr,usage\nthe,le,do not use\n", "la fichier"),  # the next candidate
        ("a.csv", "en,fr,Do not translate\nfile,,yes\n", "le file"),
        ("a.po", '#, forbidden\nmsgid "file"\nmsgstr "lime"\n', "le fichier"),
        ("a.po", '#, read-only\nmsgid "file"\nmsgstr ""\n', "le file"),
        ("a.tbx", ENTRY.format(' weblate-flags="forbidden"', "", "file", FRENCH), "le fichier"),
        (
            "a.tbx",
            ENTRY.format("", '<descrip type="Translation needed">No</descrip>', "file", ""),
            "le file",
        ),
    ],
)
def test_forbidden_terms_are_never_forced_and_others_stay(french, tmp_path, name, text, expected):
    glossary = saved(tmp_path, name, text)
    assert ldpt.translate(["the file"], config=french, glossary=glossary) == [expected]
