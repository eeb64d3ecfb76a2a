from derivations import Claim
from derivations.svm import hinge_equivalence, margin_derivation
from derivations.svm.claims import geometry
from svmnum.cli import main


def test_demo_shows_each_step_the_blocks_and_two_equal_values(capsys):
    assert main(["demo"]) == 0
    output = capsys.readouterr().out
    for derivation in (margin_derivation, hinge_equivalence):
        for number, step in enumerate(derivation.steps, 1):
            assert f"proved    step {number}: {step.why}" in output
    assert "-diag(y) X" in output
    assert output.count("26.525455") == 3


def test_verify_prints_a_line_an_entry(capsys):
    assert main(["verify", "separation", "one_constraint_is_tight"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "proved    separation",
        "proved    one_constraint_is_tight  (cites 2)",
    ]


def test_a_failed_check_is_status_1(capsys, monkeypatch):
    monkeypatch.setitem(geometry.TRUE, "separation", Claim("a > 0"))
    assert main(["verify", "separation"]) == main(["show", "separation"]) == 1
    assert "counterexample: a = 0" in capsys.readouterr().out


def test_show_prints_text_or_latex(capsys):
    assert main(["show", "hinge_equivalence"]) == 0
    assert "proved for every n and p" in capsys.readouterr().out
    assert main(["show", "hinge_equivalence", "--latex"]) == 0
    assert capsys.readouterr().out.startswith(r"\begin{aligned}")


def test_a_mistyped_name_gets_the_nearest(capsys):
    assert main(["show", "hinge_equivalense"]) == 2
    assert "did you mean hinge_equivalence" in capsys.readouterr().err
