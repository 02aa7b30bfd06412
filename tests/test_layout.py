"""Which part of the project may import which. docs/architecture.md gives the reasons."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
LEAVES = {f"ldpt.{name}" for name in ("errors", "progress", "files", "kernels", "bitext")}


def imports(pattern):
    """Each import in these files, those inside functions too, as its file and its full name."""
    files = sorted(ROOT.glob(pattern))
    assert files
    for file in files:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((str(file.relative_to(ROOT)), prefix + n.name) for n in node.names)


def within(name, modules):
    return any(f"{name}.".startswith(f"{module}.") for module in modules)


@pytest.mark.parametrize(
    ("package", "allowed"),
    [
        ("tables", {"ldpt.tables", "ldpt.bare_kernels", "ldpt.jobs", "ldpt.manifest"}),
        ("nnjm", {"ldpt.nnjm", "ldpt.resources", "ldpt.__version__"}),
    ],
)
def test_the_engines_take_only_leaf_modules_from_ldpt(package, allowed):
    # nnjm/__init__.py is the public face of `ldpt.nnjm`, and so names its pipelines.
    found = [(f, name) for f, name in imports(f"{package}/**/*.py") if f != "nnjm/__init__.py"]
    ours = [(file, name) for file, name in found if within(name, {"ldpt"})]
    assert [(file, name) for file, name in ours if not within(name, LEAVES | allowed)] == []


@pytest.mark.parametrize(
    ("pattern", "forbidden"),
    [
        ("nnjm/**/*.py", {"polars", "pyarrow", "click"}),
        ("tables/**/*.py", {"torch", "click"}),
        ("ldpt/pipelines/**/*.py", {"ldpt.commands", "ldpt.cli", "click"}),
        *(
            (f"ldpt/{part}/**/*.py", {"ldpt.pipelines", "ldpt.commands", "ldpt.cli", "click"})
            for part in ("corpus", "domains", "lm", "ini", "decode")
        ),
    ],
)
def test_no_layer_imports_one_above_it(pattern, forbidden):
    assert [(file, name) for file, name in imports(pattern) if within(name, forbidden)] == []


def test_the_root_packages_are_imported_only_through_ldpt():
    found = [*imports("ldpt/**/*.py"), *imports("tables/**/*.py"), *imports("nnjm/**/*.py")]
    assert [(file, name) for file, name in found if within(name, {"tables", "nnjm", "cli"})] == []
