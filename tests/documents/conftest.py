"""A system from English to French that is written out in full, so that its choices are plain."""

import pytest
from toy_systems import write_system

import ldpt
from ldpt.moses.ini import Ini
from ldpt.text.preprocessing import Preprocessing

WORDS = (
    "open:ouvrir file:fichier files:fichiers the:le red:rouge car:voiture copy:copier to:vers "
    "one:un is:est warning:attention html:html close:fermer editor:éditeur and:et of:de lost:perdu"
    " d:de s:ese y:et version:version size:taille"
)
PHRASES = [  # source, target and alignment; each beats its single words
    ("red car", "voiture rouge", "0-1 1-0"),
    ("the editor", "l&apos; éditeur", "0-0 1-1"),
    ("{%} of {%}", "{%} a {%}", "0-2 1-1 2-0"),
    ("lost {%}", "perdu", "0-0"),
    ("lost &quot;", "perdu", "0-0"),
    ("extra", "{%} % plus", "0-2"),
    ("seconds", "( secondes", "0-1"),
    ("car – file", "voiture 1996-2022 fichier", "0-0 1-1 2-2"),
    ("year", "2022", "0-0"),
    ("{%} version {%}", "version {%} de {%}", "0-3 1-0 2-1"),
    ("percent", "%", "0-0"),
    ("{%} file", "fichier {%}", "0-1 1-0"),
]
STYLE = {
    "spacing": {"_:": "\u00a0", '"(_': "\u00a0", '_")': "\u00a0"},
    "marks": {'"': "« »"},
    "forms": {"source": "HTML", "target": "HTML"},
}


@pytest.fixture(scope="session")
def french(tmp_path_factory):
    """The moses.ini."""
    folder = tmp_path_factory.mktemp("french")
    rows = [(*pair.split(":"), "0-0") for pair in WORDS.split()] + PHRASES
    rows += [(mark, mark, "0-0") for mark in (":", ".", "&quot;", "{%}", "{#}")]
    bigrams = {("l&apos;", "éditeur"): -0.1, ("la", "fenêtre"): -0.1}
    table = {(f, e): 1 for f, e, _ in [*rows, ("the", "la", ""), ("window", "fenêtre", "")]}
    ini = write_system(folder, table, bigrams=bigrams, weights={"PhrasePenalty0": [-1]})
    lines = [f"{f} ||| {e} ||| 1 ||| {points}\n" for f, e, points in rows]
    (folder / "table").write_text(
        "".join(sorted([*lines, "the ||| la ||| 0.5 ||| 0-0\n"])), "utf-8"
    )
    record = {"source": "en", "target": "fr", "tokenise": True, "escape": True, "case": "lower"}
    Ini.read(ini).with_preprocessing(
        Preprocessing.from_json(record | {"version": 2, "style": STYLE})
    ).write(ini)
    return ini


@pytest.fixture(scope="session")
def translator(french):
    return ldpt.Translator(french, threads=1)
