"""Every public name of the source has a docstring.

Ruff's rules for this skip each package whose name starts with an underscore, as most of ours do.
"""

import ast
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DEFINITIONS = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def public_definitions(body):
    for node in body:
        if isinstance(node, ast.If):
            yield from public_definitions([*node.body, *node.orelse])
        elif isinstance(node, DEFINITIONS) and not node.name.startswith("_"):
            decorators = [ast.unparse(each) for each in node.decorator_list]
            if not any(each == "overload" or each.endswith(".setter") for each in decorators):
                yield node


def is_override(module, class_name, method_name):
    bases = getattr(import_module(module), class_name).__mro__[1:]
    return any(hasattr(base, method_name) for base in bases)


def undocumented(path, folder):
    module = ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__")
    tree = ast.parse(path.read_text("utf-8"))
    if not ast.get_docstring(tree):
        yield module
    for node in public_definitions(tree.body):
        if not ast.get_docstring(node):
            yield f"{module}:{node.name}"
        for member in public_definitions(node.body if isinstance(node, ast.ClassDef) else ()):
            if not (ast.get_docstring(member) or is_override(module, node.name, member.name)):
                yield f"{module}:{node.name}.{member.name}"


@pytest.mark.parametrize("folder", ["dsl", "codegen"])
def test_every_public_name_has_a_docstring(folder):
    paths = sorted((ROOT / folder).rglob("*.py"))
    assert paths
    assert [name for path in paths for name in undocumented(path, ROOT / folder)] == []
