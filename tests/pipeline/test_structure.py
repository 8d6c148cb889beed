"""Every run opens through `open_run`, and the modules of `pipeline` import each other in one direction."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import rivalbrief

PACKAGE = Path(rivalbrief.__file__).parent


def imported_names(path):
    """Return the dotted name of everything that a file imports, inside functions too."""
    names = set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names.update(f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
    return names


def test_only_open_run_opens_services():
    openers = [
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        if any(name.endswith(".open_services") for name in imported_names(path))
    ]
    assert openers == ["pipeline/lifecycle.py"]


def test_pipeline_has_no_import_circle():
    imports = {}
    for path in (PACKAGE / "pipeline").rglob("*.py"):
        part = path.relative_to(PACKAGE / "pipeline").parts[0].removesuffix(".py")
        inside = [name for name in imported_names(path) if name.startswith("rivalbrief.pipeline.")]
        imports.setdefault(part, set()).update({name.split(".")[2] for name in inside} - {part})
    order = list(TopologicalSorter(imports).static_order())  # raises CycleError, which names the circle
    assert order.index("corrections") < order.index("lifecycle") < order.index("run_brief")
