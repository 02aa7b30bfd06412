import ast
import re
from pathlib import Path

import ldpt

POSSESSIVE = re.compile(r"(?<![\\\[])(?:[*+?]|\d\})\+(?![^\[]*\])|\(\?>")


def test_no_possessive_pattern_goes_to_re():
    """They misbehave in the `re` of Python 3.11.2, which Debian 12 has. `regex` has them right."""
    root, found = Path(ldpt.__file__).parent, []
    for file in (*root.rglob("*.py"), *root.glob("[tn]*/**/*.py")):
        text = file.read_text("utf-8")
        for node in ast.walk(ast.parse(text)) if "\nimport re\n" in text else ():
            is_call = isinstance(node, ast.Call) and ast.unparse(node.func).startswith("re.")
            if is_call and node.args and POSSESSIVE.search(ast.unparse(node.args[0])):
                found.append(f"{file.name}:{node.lineno}")
    assert POSSESSIVE.search(r"(?:a|b)*+") and not found
