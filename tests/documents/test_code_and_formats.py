"""What is no prose comes back byte for byte, and a declared format is obeyed."""

import random
import shutil
import subprocess

import polib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ldpt

needs_gettext = pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext's msgfmt")
HEADER = 'msgid ""\nmsgstr "Language: fr\\nContent-Type: text/plain; charset=UTF-8\\n"\n'
PRINTF = ["%s", "%d", "%5.2f", "%-10s", "%%", "%x", "% d", "%+d"]
DIRECTIVES = {
    "c": [*PRINTF, "%lu", "%'d", "%.*s", "%<PRIu64>", "%zd", "%hhx", "%#o"],
    "objc": [*PRINTF, "%@"],
    "python": [*PRINTF, "%r", "%*d"],
    "python-brace": ["{a}", "{0}", "{file.size}", "{a:>{b}}", "{{", "}}"],
    "java": ["{0}", "{1,number,integer}", "''", "'{'", "{2,date,short}", "'{file}'"],
    "java-printf": [*PRINTF, "%tY", "%,d", "%(d", "%Tb", "%n", "%S"],
    "csharp": ["{0}", "{1,-10:C}", "{2:d}", "{{", "}}"],
    "javascript": [*PRINTF, "%j"],
    "scheme": ["~d", "~a", "~s", "~%", "~~", "~10,'0d", "~@d", "~{~a~}"],
    "lisp": ["~D", "~A", "~S", "~%", "~8,2F", "~:D", "~[file~;files~]", "~R"],
    "elisp": [*PRINTF, "%S"],
    "librep": ["%s", "%d", "%S", "%%", "%^5d"],
    "ruby": PRINTF,
    "sh": ["$file", "${size}", "$d", "${s}"],
    "awk": PRINTF,
    "lua": ["%s", "%d", "%q", "%%", "%5.2f"],
    "object-pascal": ["%0:s", "%1:d", "%2:-8.2f", "%%"],
    "smalltalk": ["%1", "%2", "%%"],
    "qt": ["%1", "%L2", "%3"],
    "qt-plural": ["%n", "%Ln"],
    "kde": ["%1"],
    "kde-kuit": ["%1", "<filename>%1</filename>"],
    "boost": [*PRINTF, "%|5|", "%|+d|"],
    "tcl": [*PRINTF, "%ld"],
    "perl": [*PRINTF, "%vd", "%*vd"],
    "perl-brace": ["{file}", "{d}"],
    "php": ["%s", "%d", "%'*10s", "%'s5d", "%%", "%05.1f"],
    "gcc-internal": ["%qD", "%qs", "%d", "%<file%>", "%+D", "%#T", "%wd", "%<%s%>", "%%"],
    "gfc-internal": ["%s", "%d", "%L", "%%", "%lu"],
    "ycp": ["%1", "%2", "%%"],
}
PROSE = ["open", "the editor", "red car", "of", "lost", "extra", "percent", "version", "(file)"]


def filled(translator, folder, entries):
    text = HEADER + "".join(f"\n{polib.POEntry(**entry)}" for entry in entries)
    (folder / "in.po").write_text(text, "utf-8")
    done = translator.translate_file(folder / "in.po", output=folder / "out.po", force=True)
    assert not done.left_empty
    return [entry.msgstr for entry in polib.pofile(str(folder / "out.po"))]


@needs_gettext
@pytest.mark.parametrize("name", DIRECTIVES)
@settings(max_examples=3)
@given(st.integers())
def test_msgfmt_accepts_messages_in_every_format(translator, tmp_path_factory, name, seed):
    chance, folder = random.Random(seed), tmp_path_factory.mktemp("format")
    texts = {
        " ".join(["Copy", *(chance.choice(own) for own in [DIRECTIVES[name], PROSE] * size)])
        for size in [1, 2, 3] * 8
    }
    found = filled(translator, folder, [{"msgid": t, "flags": [f"{name}-format"]} for t in texts])
    assert all("copier" in text.lower() for text in found)
    checked = subprocess.run(["msgfmt", "-cf", "out.po"], cwd=folder, capture_output=True)
    assert checked.returncode == 0, checked.stderr


@pytest.mark.parametrize(
    ("flag", "text", "expected"),
    [
        ("java-printf", "Open %tY and %,d", "Ouvrir %tY et %,d"),
        ("scheme", "Open ~d files", "Ouvrir ~d fichiers"),
        ("object-pascal", "Open %0:s", "Ouvrir %0:s"),
        ("gcc-internal", "Open %qD and %<red car%>", "Ouvrir %qD et %<red car%>"),
        ("php", "%sopen%s", "%souvrir%s"),
        ("java", "Open the editor {0}", "Ouvrir l''éditeur {0}"),
        ("icu-message", "Open the editor", "Ouvrir l''éditeur"),
        ("no-c", "Xq''s {0} and the editor", "Xq''s {0} et l''éditeur"),
    ],
)
def test_a_format_keeps_its_directives_and_its_quoting(translator, tmp_path, flag, text, expected):
    entry = {"msgid": text, "flags": [f"{flag}-format"]}
    assert filled(translator, tmp_path, [entry]) == [expected]


@pytest.mark.parametrize(
    ("flag", "text", "stored", "expected"),
    [
        ("java-printf", "Open %tY", "Zap %ty", "Ouvrir %tY"),
        ("scheme", "Open ~d", "Zap ~a", "Ouvrir ~d"),
        ("java", "Open {0}", "L'eau {0}", "L''eau {0}"),
        ("no-c", "Open file", "Zap 2022", "Ouvrir fichier"),
        ("no-c", "Open one file", "Zap 1", "Zap 1"),
        ("no-c", "Open 1,000", "Zap 1 000", "Zap 1 000"),
        ("no-c", "<b><i>Open</i></b>", "<b><i>Zap</b></i>", "<b><i>Ouvrir</i></b>"),
        ("c", "Open %s and %d", "Zap %2$d %s", "Ouvrir %s et %d"),
        ("no-c", "Open :count", "Zap :compte", "Ouvrir :count"),
        ("no-c", "Open [file](a.md)", "Zap", "Ouvrir [fichier](a.md)"),
        ("no-c", "Open <file>", "Zap <dossier>", "Zap <dossier>"),
    ],
)
def test_a_match_passes_the_last_check_too(french, tmp_path, flag, text, stored, expected):
    translator = ldpt.Translator(french, tm=[(text, stored)], threads=1)
    entry = {"msgid": text, "flags": [f"{flag}-format"]}
    assert filled(translator, tmp_path, [entry]) == [expected]


NAMES = st.sampled_from(["file", "red", "car", "size", "d", "open"])
SHAPES = r"""
{A} {{A}} {A:B} {A·B} ${A:-B} #{A} $A $A.B $A(B) $A[B] @A @A.B #A %A %A% %,A ~A\B \A \A{B·B} A\B
A_B A_B-A A-B_A _A_B A__ A::B A->B A&B <A>
 </A> <A=B> A<B> I<A·B> <%=·A·%> <?A·B?> <!--·A·--> [[A·B]]
[A=B] [A_B] |A| A=B @:A.B %%AB%% *|A|* $(A·B) A(B,·B) A[B]
`A·B` <code>A·B</code> <kbd>A</kbd> <i·translate="no">A·<i>B</i></i>
"""
RUNS = st.builds(
    lambda shape, a, b: shape.replace("·", " ").replace("A", a).replace("B", b),
    st.sampled_from(SHAPES.split()),
    NAMES,
    NAMES,
)
FRAMES = st.sampled_from(["Copy @@ to the editor.", "Copy (@@), and", 'Copy "@@"', "Copy: @@."])


@settings(max_examples=20)
@given(st.lists(st.tuples(FRAMES, RUNS), min_size=20, max_size=20))
def test_code_in_prose_comes_back_unchanged(translator, cases):
    found = translator.translate([frame.replace("@@", run) for frame, run in cases])
    for (_, run), text in zip(cases, found, strict=True):
        assert run in text and text.startswith("Copier")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Open R&D and H&M", "Ouvrir R&D et H&M"),
        ("Open file_id", "Ouvrir file_id"),
        ("Open [red car] and (files)", "Ouvrir [voiture rouge] et (fichiers)"),
        ("Open\n```sh\nopen file\n```\nClose", "Ouvrir\n```sh\nopen file\n```\nFermer"),
        (
            "{size=30}Open{/size} [wave a=1]file[/wave]",
            "{size=30}Ouvrir{/size} [wave a=1]fichier[/wave]",
        ),
        ("{% if a %}red{% endif %} car", "{% if a %}rouge{% endif %} voiture"),
        ("Open \u200efile\u200f and close", "Ouvrir \u200efichier\u200f et fermer"),
        ("Open \u2067red car\u2069", "Ouvrir \u2067voiture rouge\u2069"),
        ('<a @file="<%= red %>" open d>Open</a>', '<a @file="<%= red %>" open d>Ouvrir</a>'),
        ('&lt;a file="red"&gt;Open&lt;/a&gt;', '&lt;a file="red"&gt;Ouvrir&lt;/a&gt;'),
        ("__Open file__ ~~red car~~", "__Ouvrir fichier__ ~~voiture rouge~~"),
        (r"Open\nfile\u2026", r"Ouvrir\nfichier\u2026"),
        ("%sOpen%s", "%sOuvrir%s"),
        ("d/s/y", "d/s/y"),
        ("car – file", "voiture – fichier"),  # the best phrase has "1996-2022"
        ("Open year", ""),  # every translation has a number
    ],
)
def test_a_line_keeps_its_code_and_gains_no_number(translator, text, expected):
    assert translator.translate([text]) == [expected]


def test_fenced_code_on_standard_input_stays(french, run):
    said = run("translate", "-f", french, stdin="Open\n```\nopen file\n```\nfile\n").stdout
    assert said == "Ouvrir\n```\nopen file\n```\nfichier\n"


def test_the_user_s_own_syntax_is_saved_with_the_model(tmp_path, french):
    pairs = [("open", "ouvrir", "0-0"), ("file", "fichier", "0-0")]
    options = {"source": "en", "target": "fr", "raw": True, "protect": r"\[\w+\]"}
    model = ldpt.train(pairs, output=tmp_path / "model", **options)
    assert ldpt.translate(["open [file] file"], config=model.path) == ["ouvrir [file] fichier"]
    assert ldpt.translate(["open red car"], config=french, protect="red c.r") == ["ouvrir red car"]
    with pytest.raises(ldpt.SettingsError, match="no regular expression"):
        ldpt.translate(["open"], config=french, protect="[")


BREAKS = st.text(st.sampled_from("ab \n\r\x85\u2028\x0b"), min_size=1, max_size=6).map(
    "z{}z".format
)


@settings(max_examples=4)
@given(st.lists(BREAKS, min_size=8, max_size=8))
def test_as_many_lines_come_out_as_went_in(french, stored):
    memory = [(f"open {'x' * k}", text) for k, text in enumerate(stored, 1)]
    found = ldpt.translate([*dict(memory), "", "close"], config=french, tm=memory, threads=1)
    assert len("".join(f"{line}\n" for line in found).splitlines()) == len(memory) + 2
    assert all(line[0] == "z" for line in found[:-2])


def test_what_an_entry_declares_to_be_code_stays(translator, tmp_path):
    entries = [
        {"msgid": "Open red car", "flags": ['placeholders:"red":r"c.r"']},
        {"msgid": "open file", "comment": "type: Fenced code block (sh)"},
    ]
    assert filled(translator, tmp_path, entries) == ["Ouvrir red car", ""]


def test_the_model_s_words_tell_a_menu_key_from_a_name(tmp_path):
    words = {"folder": "dossier", "toolbar": "barre", "tool": "outil", "bar": "bar", "new": "neuf"}
    options = {"source": "en", "target": "fr", "raw": True, "output": tmp_path / "model"}
    model = ldpt.train([(*pair, "0-0") for pair in words.items()], **options)
    found = ldpt.translate(["New fol_der", "New tool_bar"], config=model)
    assert found == ["Neuf _dossier", "Neuf tool_bar"]


@needs_gettext
@pytest.mark.parametrize("name", ["c", "python"])
def test_a_plural_form_omits_only_what_msgfmt_allows(french, tmp_path, name):
    entry = f'#, {name}-format\nmsgid "One file of %s"\nmsgid_plural "%d files of %s"\n'
    forms = 'msgstr[0] "{}"\nmsgstr[1] "{}"\n'.format
    (tmp_path / "tm.po").write_text(HEADER + entry + forms("Zap %s", "Zaps"))
    (tmp_path / "in.po").write_text(HEADER + entry + forms("", ""))
    ldpt.translate_file(
        tmp_path / "in.po", config=french, tm=tmp_path / "tm.po", output=tmp_path / "out.po"
    )
    assert (tmp_path / "out.po").read_text().count("%d fichiers de %s") == 2
    subprocess.run(["msgfmt", "-cf", "out.po"], cwd=tmp_path, check=True, capture_output=True)
