import pytest

from ldpt.text.menu_keys import KeyStyle, take_menu_key, with_menu_key, without_menu_keys


@pytest.mark.parametrize(
    ("label", "plain", "translation", "expected"),
    [
        ("_Open", "Open", "Ouvrir", "_Ouvrir"),
        ("Save &As...", "Save As...", "Speichern als...", "Speichern &als..."),
        ("Pri~nt", "Print", "Impression", "Impressio~n"),
        ("E_xit", "Exit", "Éteindre", "É_teindre"),
        ("_File", "File", "Файл", "_Файл"),
        ("_Size of %s", "Size of %s", "<b>%s</b> : taille", "<b>%s</b> : _taille"),
        ("_Open:", "Open:", "開く:", "開く(_O):"),
        ("開く(&O)...", "開く...", "Open...", "&Open..."),
        ("_Open a_b", "Open a_b", "$t(o) ouvrir a_b", "$t(o) _ouvrir a_b"),
    ],
)
def test_a_key_is_taken_out_and_set_again(label, plain, translation, expected):
    text, key = take_menu_key(label)
    assert (text, with_menu_key(translation, key)) == (plain, expected)


@pytest.mark.parametrize(
    "text",
    [
        "Cut & paste max_line_length",
        "R&D",
        "Open H&M",
        "Open file_id",
        "Show tool_bar",
        "Tom &amp; Jerry",
        "Set LC_ALL",
        "Bad file_name",
        "About ~5 files",
        "Copy %(a_b)s",
        "See http://x.org/a_b",
        "the call to _exit has failed",
        "Very _important_ indeed",
    ],
)
def test_other_uses_of_the_markers_are_no_keys(text):
    assert take_menu_key(text) == (text, None)


def test_one_side_of_a_pair_is_evidence_about_the_other():
    assert without_menu_keys("_Save", "Tout enre_gistrer") == ("Save", "Tout enregistrer")
    assert without_menu_keys("Bad user_id", "Un user_id") == ("Bad user_id", "Un user_id")
    assert without_menu_keys(". file", ". nom_fichier") == (". file", ". nom_fichier")


@pytest.mark.parametrize(
    ("others", "text", "plain"),
    [
        (["_Open", "Hidden files"], "Show hi_dden", "Show hidden"),
        (["_Open", "Toolbar", "Tool"], "Show tool_bar", "Show tool_bar"),
        (["_Open", "_Close"], "Open &door", "Open &door"),
        (["&Open", "&Close"], "Call _exit", "Call _exit"),
        (["Open"] * 99, "Call _exit", "Call _exit"),
    ],
)
def test_a_file_shows_which_marker_it_uses_if_any(others, text, plain):
    assert take_menu_key(text, KeyStyle.of([*others, text]))[0] == plain
