"""The package's own rules: imports go one way, and what is public says what it takes."""

import ast
import importlib
import inspect
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "hf_vpummt"
MODULES = {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in sorted(PACKAGE.rglob("*.py"))}


def imported_parts():
    """For each folder or module at the top of the package, the others that it imports."""
    imports = defaultdict(set)
    for path, tree in MODULES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.level == len(path.parts) and node.module:
                imports[path.parts[0].removesuffix(".py")].add(node.module.split(".")[0])
    return {part: others - {part} for part, others in imports.items()}


def functions(body):
    return [node for node in body if isinstance(node, ast.FunctionDef)]


def public_signatures(tree):
    """Each one's class or None, its function, and its docstring. A constructor has its class's."""
    for function in functions(tree.body):
        if not function.name.startswith("_"):
            yield None, function, ast.get_docstring(function)
    for owner in tree.body:
        if isinstance(owner, ast.ClassDef) and not owner.name.startswith("_"):
            for method in functions(owner.body):
                if method.name == "__init__":
                    yield owner.name, method, ast.get_docstring(owner)
                elif not method.name.startswith("_"):
                    yield owner.name, method, ast.get_docstring(method)


def undocumented(function, docstring):
    if "other arguments are those of" in docstring:
        return set()
    headings = re.findall(r"^    (\S[^:]*):", docstring.partition("Args:")[2], re.MULTILINE)
    names = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    return names - {"self", "cls", *re.findall(r"\w+", " ".join(headings))}


def inherited_arguments(path, class_name, method_name):
    """Those that an override leaves to its base class to document."""
    module = importlib.import_module(".".join([PACKAGE.name, *path.with_suffix("").parts]))
    for base in getattr(module, class_name).__mro__[1:-1]:
        if method_name in vars(base):
            return {"args", "kwargs", *inspect.signature(getattr(base, method_name)).parameters}
    return set()


def test_the_parts_of_the_package_import_one_way():
    TopologicalSorter(imported_parts()).prepare()  # raises for a cycle, and names it


def test_public_classes_and_functions_document_their_arguments():
    lacking = []
    for path, tree in MODULES.items():
        for owner, function, docstring in public_signatures(tree):
            missing = undocumented(function, docstring or "")
            if missing and owner:
                missing -= inherited_arguments(path, owner, function.name)
            if missing:
                lacking.append(f"{path}:{function.lineno}: {', '.join(sorted(missing))}")
    assert not lacking, "\n".join(lacking)
