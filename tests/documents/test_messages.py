"""Raw text comes back whole."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ldpt
from ldpt.decode.n_best import read_lists
from ldpt.moses.ini import Ini
from ldpt.runtime.lines import read_lines
from ldpt.text.elements import tag_places
from ldpt.text.messages import take_apart
from ldpt.translation.listed_translations import ListedTranslations

FIXTURES = Path(__file__).parents[1] / "fixtures"
LONG = "copy the file and open the file and"
CASES = {
    "Copy %s to %(path)s: 10:30": "Copier %s vers %(path)s\u00a0: 10:30",
    "%s file": "Fichier %s",
    "%1$s of %2$s": "%2$s a %1$s",
    "{a} of {b}": "{b} a {a}",
    "%s of %.1f": "%s de %.1f",  # the phrase that swaps them would print the wrong arguments
    "Lost %s": "Perdu %s",
    "Copy %d file%s": "Copier %d fichier%s",
    "Copy\u00a0%d": "Copier\u00a0%d",
    "Open \u2068%s\u2069": "Ouvrir \u2068%s\u2069",
    '<a href="x" download>Open</a>': '<a href="x" download>Ouvrir</a>',
    '<a href="{{ url "file" }}">Open</a>': '<a href="{{ url "file" }}">Ouvrir</a>',
    r"<a href=\"file\">Open</a>": r"<a href=\"file\">Ouvrir</a>",
    "Open %s/file/copy and ${A}/red/car": "Ouvrir %s/file/copy et ${A}/red/car",
    r"Open C:\Red Files\file.txt and %TMP%\file": r"Ouvrir C:\Red Files\file.txt et %TMP%\file",
    "Open --file=red and AT&T": "Ouvrir --file=red et AT&T",
    r"Open\nClose\tCopy": r"Ouvrir\nFermer\tCopier",
    "Open *files* and _one file_ and '{'": "Ouvrir *fichiers* et _un fichier_ et '{'",
    "Open seconds": "Ouvrir secondes",
    "red/car/file": "rouge/voiture/fichier",
    "Extra {0}": "Plus {0}",
    'Lost "file"': "Perdu «\u00a0fichier\u00a0»",
    "Open https://Example.org/A?b=1.": "Ouvrir https://Example.org/A?b=1.",
    "The <b>red</b> <i>car</i>": "Le <i>voiture</i> <b>rouge</b>",
    '<a id="x">Open <b>car</b></a><br>close': '<a id="x">Ouvrir <b>voiture</b></a><br>fermer',
    "Open **files** and [close](x.html)": "Ouvrir **fichiers** et [fermer](x.html)",
    "\n <i>Open\n\nfiles</i>\tclose  \n": "\n <i>Ouvrir\n\nfichiers</i>\tfermer  \n",
    f"{LONG}\nclose files": "copier le fichier et ouvrir le fichier et\nfermer fichiers",
    'Open "red\nCar" file\n"%s"': "Ouvrir «\u00a0rouge\nVoiture\u00a0» fichier\n«\u00a0%s\u00a0»",
    "_Close the editor": "_Fermer l'éditeur",
    "Open &Files": "Ouvrir &fichiers",
    "WARNING: open HTML and GtkFoo. Close": "ATTENTION\u00a0: ouvrir HTML et GtkFoo. Fermer",
    "open f(x)/a+b, 5\u00a0km": "ouvrir f(x)/a+b, 5\u00a0km",
    "{n, plural, one {# file} other {# files of the editor}}": (
        "{n, plural, one {# fichier} other {# fichiers de l’éditeur}}"
    ),
}


@pytest.mark.parametrize("text", CASES)
def test_a_message_comes_back_whole(translator, text):
    assert translator.translate([text]) == [CASES[text]]


def test_batches_and_the_command_give_the_same(french, run):
    assert ldpt.translate(CASES, config=french) == [*CASES.values()]
    lines = [text for text in CASES if "\n" not in text]
    for mode in ((), ("--interactive",)):
        said = run("translate", "-f", french, *mode, stdin="\r\n".join(lines)).stdout
        assert said.split("\n")[:-1] == [CASES[line] for line in lines]


PIECES = st.one_of(
    st.text(st.characters(exclude_categories=["Cs"]), max_size=4),
    st.sampled_from([" ", " ", "\n", "Xq", "_", "&", "%s", "%d", "{0}", "<b>", "</b>", "<br/>"]),
    st.sampled_from([*"\"'“”:.,()-\u00a0\u00ad", "1,5", "a.b", "|||", "{n, plural, other {", "}}"]),
)
TEXTS = st.lists(PIECES, max_size=12).map("".join)
KNOWN = re.compile(
    r"to|is|of|the|red|car|one|and|[a-z]{4}|(?<![a-z%])[dsy](?![a-z])", re.IGNORECASE
)


@settings(max_examples=15)
@given(st.lists(TEXTS.filter(lambda text: not KNOWN.search(text)), min_size=20, max_size=20))
def test_any_text_that_the_model_does_not_know_comes_back_unchanged(translator, texts):
    assert translator.translate(texts) == texts


SYNTAX = st.sampled_from(["%s", "%d", "{a}", "{}", "<x/>", "%1$s", "\n", "/a/b", "42"])
WORDS = st.sampled_from(["red car", "red", "of", "file", "lost", "extra", "Xq", "the", ":", '"'])
MARKUP = st.recursive(
    st.lists(WORDS | SYNTAX, min_size=1, max_size=3).map(" ".join),
    lambda inner: st.one_of(
        st.lists(inner, min_size=2, max_size=3).map(" ".join),
        st.builds(lambda tag, text: f"<{tag}>{text}</{tag}>", st.sampled_from("biu"), inner),
    ),
    max_leaves=6,
)


@settings(max_examples=20)
@given(st.lists(MARKUP, min_size=10, max_size=10))
def test_placeholders_survive_and_tags_stay_well_nested(translator, texts):
    protected, ordered = re.compile(r"%\S*?[sd]|\{a?\}|<.*?>|\n|/a/b|42"), re.compile(r"%[sd]|\{\}")
    for text, found in zip(texts, translator.translate(texts), strict=True):
        assert sorted(protected.findall(found)) == sorted(protected.findall(text))
        assert ordered.findall(found) == ordered.findall(text)
        ElementTree.fromstring(f"<all>{found}</all>")


def test_elements_whose_words_interleave_are_cut_apart():
    (segment,) = take_apart("<b>a b</b> <i>c</i> d", "en").segments
    places = tag_places(segment.elements, [[0], [2], [1], [3]])
    assert places == {0: ("", "<b>"), 1: ("</b>", "<i>"), 2: ("</i>", "")}


def test_a_line_of_an_n_best_list_gets_its_placeholders_back(french, tmp_path):
    text = "Copy <b>%s</b> to 12\tGtkFoo file"
    (tmp_path / "list").write_text(ldpt.translate([text], config=french, n_best=1)[0] + "\n")
    ((line,),) = read_lists(tmp_path / "list")
    assert " ".join(line.words) == "copier {%} vers {#} gtkfoo fichier"
    readable = ListedTranslations(Ini.read(french).preprocessing).best([line], text)
    assert readable == "Copier <b>%s</b> vers 12\tGtkFoo fichier"


def test_with_xml_input_tags_are_the_decoder_s_and_no_mask_shows(french):
    ini = french.with_name("xml.ini")
    Ini.read(french).with_values("xml-input", ["exclusive"]).write(ini)
    found = ldpt.translate(['Copy 12 <x translation="dossiers">files</x> to `a b`'], config=ini)
    assert found == ["Copier 12 dossiers vers `a b`"]


def test_a_lone_surrogate_is_refused_by_its_number(translator):
    with pytest.raises(ldpt.InputError, match=r"sentences:2: .* surrogate"):
        translator.translate(["file", "a\ud800"])


def test_an_overlong_line_is_refused_by_its_number(translator):
    with pytest.raises(ldpt.InputError, match=r"sentences:2: .* limit"):
        translator.translate(["file", "file " * 2000])


def test_a_raw_model_of_version_1_translates_as_it_did(tmp_path):
    """Release 0.1.0 made the model from six model-written pairs, and wrote the expected output."""
    model = shutil.copytree(FIXTURES / "raw-version-1", tmp_path / "old")
    lines, then = (read_lines(FIXTURES / f"raw-version-1.{end}") for end in ("input", "output"))
    assert ldpt.translate(lines, config=model) == then
    assert ldpt.Translator(model).translate(lines) == then
