"""Two rules that keep the code easy to search."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def files_below(*folders):
    """Without what lies behind the links in ldpt/, which would count twice."""
    found = (file for folder in folders for file in (ROOT / folder).rglob("*"))
    return [f for f in found if f.is_file() and f == f.resolve() and "__pycache__" not in f.parts]


def test_no_folder_has_more_than_25_files():
    sizes = Counter(file.parent for file in files_below("ldpt", "tables", "nnjm", "tests"))
    assert {folder: size for folder, size in sizes.items() if size > 25} == {}


def test_no_two_classes_share_a_name():
    files = [ROOT / "cli.py", *files_below("ldpt", "tables", "nnjm")]
    text = "".join(file.read_text("utf-8") for file in files if file.suffix == ".py")
    names = Counter(re.findall(r"(?m)^ *class (\w+)[(:]", text))
    assert names and [name for name, count in names.items() if count > 1] == []
