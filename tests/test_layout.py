"""Imports point one way, and the public names are the promised ones."""

import ast
import collections
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

import derivations
import svmnum

ROOT = Path(__file__).parent.parent
LAYERS = [
    "derivations.errors",
    "derivations.printable",
    "derivations.decoding",
    "derivations.language",
    "derivations.proof.core",
    "derivations.proof",
    "derivations.transforms",
    "derivations.claim",
    "derivations.documents",
    "derivations.svm",
    "derivations.testing",
    "derivations",
    "svmnum",
    "svmnum.numeric",
    "svmnum.qp",
    "svmnum.solvers",
    "svmnum.fitting",
    "svmnum.files",
    "svmnum.plots",
    "svmnum.estimators",
    "svmnum.typeset",
    "svmnum.cli",
    "svmnum.__main__",
]


def layer(module):
    within = [name for name in LAYERS if f"{module}.".startswith(f"{name}.")]
    return LAYERS.index(max(within, key=len)) if within else -1


MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_text(encoding="utf-8"))
    for package in ("derivations", "svmnum")
    for path in (ROOT / package).rglob("*.py")
}


def imports():
    for module, tree in MODULES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                yield from ((module, f"{node.module}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)


def is_private(name):
    return name.startswith("_") and not name.endswith("_") and name not in ("_replace", "_asdict", "_fields", "_")


def test_imports_point_one_way():
    upward = [pair for pair in imports() if layer(pair[1]) > layer(pair[0]) and pair[0] != "svmnum.__init__"]
    assert upward == []


def test_no_import_goes_in_a_circle():
    needs = collections.defaultdict(set)
    for module, imported in imports():
        holder = imported.rpartition(".")[0]
        source = next((name for name in (imported, holder, f"{holder}.__init__") if name in MODULES), None)
        if source and source != module:
            needs[module].add(source)
    assert list(graphlib.TopologicalSorter(needs).static_order())


def test_the_parts_of_a_package_do_not_need_each_other_in_a_circle():
    needs = collections.defaultdict(set)
    for module, imported in imports():
        own, other = module.split("."), imported.split(".")
        parting = next((k for k, pair in enumerate(zip(own, other, strict=False)) if pair[0] != pair[1]), None)
        if parting is not None and own[parting] != "__init__":
            needs[tuple(own[: parting + 1])].add(tuple(other[: parting + 1]))
    assert list(graphlib.TopologicalSorter(needs).static_order())


def test_no_module_touches_the_private_names_of_another():
    touched = [pair for pair in imports() if layer(pair[1]) >= 0 and is_private(pair[1].rpartition(".")[2])]
    for module, tree in MODULES.items():
        nodes = list(ast.walk(tree))
        own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        stored = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
        own |= {getattr(node, "attr", None) or getattr(node, "id", None) for node in stored}
        for node in nodes:
            if isinstance(node, ast.Attribute) and is_private(node.attr) and node.attr not in own:
                touched += [(module, node.attr)] if ast.unparse(node.value) not in ("super()", "os", "sys") else []
    assert touched == []


def test_no_class_name_is_used_twice():
    nodes = (node for tree in MODULES.values() for node in ast.walk(tree))
    counts = collections.Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.mark.parametrize(
    ("library", "importer"),
    [
        ("cvxopt.solvers", "svmnum.solvers.general.backend"),
        ("clarabel", "svmnum.solvers.general.cones.adapter"),
        ("z3", "derivations.proof.core.z3_worker"),
    ],
)
def test_a_solver_has_one_importer(library, importer):
    assert {module for module, imported in imports() if f"{imported}.".startswith(f"{library}.")} == {importer}


@pytest.mark.parametrize("package", [derivations, svmnum])
def test_every_public_name_is_there_and_documented(package):
    assert all(getattr(package, name).__doc__ for name in package.__all__)


def test_fitting_a_built_in_loss_starts_no_prover():
    program = """
import svmnum
from derivations.proof.core import solver
for loss in ("hinge", "squared_hinge", "least_squares", "huber", "log"):
    svmnum.fit([[0], [1], [2], [3]], [0, 1, 0, 1], loss=loss)
assert solver._WORKER._process is None
"""
    subprocess.run([sys.executable, "-c", program], check=True)
