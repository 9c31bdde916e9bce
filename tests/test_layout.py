"""Imports go one way, and the decision needs NumPy alone."""

import ast
import sys
from pathlib import Path

import pytest

import onese

PACKAGE = Path(onese.__file__).parent
LAYERS = [
    *("core", "solvers", "sizing", "sources", "estimators"),
    *("choose", "refit", "reports", "figures", "plotting", "diagnostics", "cli", "__main__"),
]
MODULES = [path for path in sorted(PACKAGE.rglob("*.py")) if path != PACKAGE / "__init__.py"]


def imported_on_loading(path):
    for statement in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(statement, ast.ImportFrom):
            yield statement.module
        elif isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)


@pytest.mark.parametrize("path", MODULES, ids=lambda path: str(path.relative_to(PACKAGE)))
def test_a_module_imports_only_from_earlier_layers(path):
    layer = LAYERS.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
    for module in imported_on_loading(path):
        library, *inside = module.split(".")
        if library == "onese" and inside:
            assert LAYERS.index(inside[0]) <= layer, module
        elif layer <= LAYERS.index("core"):
            assert library in ("numpy", *sys.stdlib_module_names), module


@pytest.mark.parametrize("name", onese.__all__)
def test_a_public_name_has_an_example(name):
    assert ">>>" in getattr(onese, name).__doc__
