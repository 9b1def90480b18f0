"""What import-linter's layers do not hold: no circle inside a folder, and no reach into a private name."""

import ast
import graphlib

from support import ROOT

SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("minimal_agents", "minimal_course")
    for path in (ROOT / package).rglob("*.py")
}


def imports_of(path):
    """Each dotted name that a file imports, in a function or for the type checker too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


OURS = {
    module: [name for name in imports_of(path) if name.startswith("minimal_")]
    for module, path in SOURCES.items()
}


def test_no_modules_import_each_other_in_a_circle():
    graph = {
        module: {name if name in SOURCES else name.rpartition(".")[0] for name in names}
        for module, names in OURS.items()
    }
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(SOURCES)  # a circle raises CycleError


def test_no_module_imports_a_private_name():
    names = {name.replace("._internal", "") for names in OURS.values() for name in names}
    assert [name for name in names if "._" in name] == []


def test_files_have_plain_names_and_only_the_reading_list_is_at_the_top():
    assert [path for path in SOURCES.values() if path.name[0] == "_" and path.name[1] != "_"] == []
    top = {path.stem for path in ROOT.glob("minimal_agents/[!_]*.py")}
    assert top == {"agent", "registry", "tool", "run", "errors"}
