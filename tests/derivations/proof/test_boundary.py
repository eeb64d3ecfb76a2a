"""All that a proof rests on is in the core, and the manual lists what else is trusted."""

import ast
import re

from tests.test_layout import MODULES, ROOT, imports

CORE = "derivations.proof.core."
# Each part imports only itself and those in the rows above.
ROWS = [
    ["core"],
    ["algebra"],
    ["search", "maps"],
    ["progress", "verdict", "stating"],
    ["deciding"],
    ["proposition", "step"],
    ["deriving"],
]


def imported_by(prefix):
    return {
        name for module, name in imports() if module.startswith(prefix) and name.startswith(("derivations", "svmnum"))
    }


def test_the_core_imports_only_the_language():
    below = "derivations.language.", "derivations.errors.", "derivations.printable."
    assert all(name.startswith((CORE, *below)) for name in imported_by(CORE))


def test_the_parts_of_the_prover_import_one_way():
    row = {part: number for number, parts in enumerate(ROWS) for part in parts}
    inside = [names for names in imports() if all(name.startswith("derivations.proof.") for name in names)]
    pairs = {(module.split(".")[2], name.split(".")[2]) for module, name in inside}
    assert [(part, other) for part, other in pairs if part != other and row[other] >= row[part]] == []


def test_the_second_checker_shares_only_the_statement_with_the_first():
    own = ("trial", "evaluator", "statements")
    used = {name for part in own for name in imported_by(CORE + part) if name.startswith("derivations.proof")}
    assert {name.split(".")[3] for name in used} <= {*own}


def test_only_the_ledger_says_proved():
    """Elsewhere in the prover the word may be compared with, and never handed on."""
    saying = set()
    for module, tree in MODULES.items():
        compared = {part for node in ast.walk(tree) if isinstance(node, ast.Compare) for part in ast.walk(node)}
        if any(getattr(node, "value", None) == "proved" and node not in compared for node in ast.walk(tree)):
            saying.add(module)
    assert {module for module in saying if module.startswith("derivations.proof")} == {CORE + "ledger"}


def test_no_search_makes_a_context_or_a_sequent_of_its_own():
    for module, tree in MODULES.items():
        made = {ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}
        assert (
            not module.startswith("derivations.proof")
            or module.startswith(CORE)
            or made.isdisjoint({"Context", "Sequent", "Entry"})
        )


def test_each_file_that_the_manual_trusts_exists():
    named = re.findall(
        r"`(?:derivations/)?((?:transforms|proof|documents)/[\w/.]+)`", (ROOT / "docs/trust.md").read_text("utf-8")
    )
    assert named
    assert [path for path in named if not (ROOT / "derivations" / path).exists()] == []
