"""The manual's recipes for Markdown, HTML, JSON and Android run with the real translate-toolkit."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# The input's name and text, and the output's name and what it must hold.
RECIPES = {
    "Markdown": (
        "guide.md",
        "# Open\n\nCopy the **file** to [editor](http://a.org/file).\n\n```\nopen file\n```\n",
        "guide.fr.md",
        ["# Ouvrir\n", "le **fichier** vers [éditeur](http://a.org/file).", "```\nopen file\n```"],
    ),
    "HTML": (
        "page.html",
        '<html><body><p>Open the <b>file</b> &amp; <a href="file.html">close</a></p></body></html>',
        "page.fr.html",
        ['<p>Ouvrir le <b>fichier</b> &amp; <a href="file.html">fermer</a></p>'],
    ),
    "JSON": (
        "en.json",
        '{"menu": {"open": "Open {file}"}, "list": ["Close"]}',
        "fr.json",
        ['"open": "Ouvrir {file}"', '"Fermer"'],
    ),
    "Android": (
        "values/strings.xml",
        '<resources><string name="app" translatable="false">Open</string>'
        '<string name="copy">Copy %1$s to <b>editor</b></string><plurals name="n">'
        '<item quantity="one">%d file</item><item quantity="other">%d files</item></plurals>'
        "</resources>",
        "values-fr/strings.xml",
        [
            '<resources>\n    <string name="copy">Copier %1$s vers <b>éditeur</b></string>',
            '"one">%d fichier<',
            '"other">%d fichiers<',
        ],
    ),
}


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_gives_the_translated_file(name, french, run, tmp_path, monkeypatch):
    for module in ("translate", "mistletoe"):
        pytest.importorskip(module, reason="needs translate-toolkit[markdown]")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    Path("examples").symlink_to(ROOT / "examples")
    source, text, output, expected = RECIPES[name]
    Path(source).parent.mkdir(exist_ok=True)
    Path(source).write_text(text, "utf-8")

    manual = (ROOT / "docs/localisation.md").read_text("utf-8")
    for line in re.search(rf"(?m)^# {name}\n((?:\$ .*\n)+)", manual)[1].splitlines():
        program, *arguments = shlex.split(line)[1:]
        if program == "ldpt":
            run(*(french if word == "MODEL" else word for word in arguments))
        else:
            subprocess.run([program, *arguments], check=True)
    found = Path(output).read_text("utf-8")
    assert [part for part in expected if part not in found] == [], found
