import pytest

from derivations import catalog
from derivations.svm.catalog import pitfalls
from derivations.testing import checks_for

test_entry = checks_for(catalog())


@pytest.mark.parametrize("name", pitfalls())
def test_pitfall_is_refuted(name):
    pitfall = pitfalls()[name]
    assert pitfall.statement.check().status == "refuted"
    assert pitfall.truth in catalog()


def test_what_speaks_of_the_optimum_says_what_it_rests_on():
    assert any("KKT" in cite for cite in catalog()["one_constraint_is_tight"].check().cites)
    assert catalog()["hinge_is_convex"].check().cites == ()
