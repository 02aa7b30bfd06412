"""The tutorial's release cycle, with the real gettext."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import polib
import pytest

TUTORIAL = Path(__file__).resolve().parents[2] / "docs/tutorial.md"


@pytest.mark.skipif(not shutil.which("msgmerge"), reason="needs gettext")
def test_a_correction_of_one_release_is_in_the_drafts_of_the_next(model, run):
    Path("app").symlink_to(model)
    section = TUTORIAL.read_text("utf-8").split("## A release cycle")[1].split("\n## ")[0]
    drafts, printed = [], ""
    for command in re.findall(r"(?m)^\$ (.*)", section):
        if not command.startswith("ldpt"):
            subprocess.run(["bash", "-euc", command], check=True)
            continue
        printed = run(*shlex.split(command)[1:]).stdout
        if "translate" in command:
            drafts += polib.pofile("en.po").fuzzy_entries()
    first, second = drafts
    assert first.previous_msgid == "Guarde el disco." and "ñandú" in first.msgstr
    assert 'replaced: "Save the record."' in first.comment and "confidence: 0." in first.comment
    assert "the rhea" in second.msgstr and "rhea" in re.search(r".*\[correction\]", printed)[0]
    assert polib.pofile("en.po").translated_entries()[0].msgstr == "Save the rhea."
