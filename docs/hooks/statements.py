"""Catalog entries as HTML. Each is checked here, and one that is not proved stops the build."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from functools import cache
from html import escape

from mkdocs.exceptions import PluginError

import derivations.svm
from derivations import Claim, Derivation, Loss, Problem, Step, catalog
from derivations.language.legend import latex_legend
from derivations.language.naming import among
from derivations.language.printing import latex, latex_statement, pretty
from derivations.language.terms import And, Tree
from derivations.proof.core import axioms
from derivations.proof.verdict import Checkable, Verdict
from derivations.svm.catalog import pitfalls
from derivations.transforms.duality.dual import Dual
from derivations.transforms.duality.working import Working
from derivations.transforms.matrices.standard import StandardForm
from svmnum.typeset.mathml import obligations, rows

# Hypotheses that are stated once, under the anchor kkt-NAME, and referred to after that.
_KKT_OF = ("hard margin", "soft margin")


def _link(anchor: str, words: str) -> str:
    """The autorefs plugin finds the page, and fails the build if no page has the anchor."""
    return f'<autoref identifier="{anchor}">{escape(words)}</autoref>'


def _why(words: str) -> str:
    return f'<p class="why">{escape(words)}</p>' if words else ""


def _problem(stated: Problem, known: Sequence[Tree] = ()) -> str:
    return rows(stated.rows(known))


def _step(step: Step) -> str:
    arrival = _problem(step.second, step.first.formulas)
    return f"{_why('⇕ ' + (step.why or 'is equivalent to'))}{rows(step.rows())}<hr>{arrival}"


def _claim(claim: Claim) -> str:
    given, referred = list(claim.given), ""
    for name in _KKT_OF:
        conditions = catalog()[f"{name.replace(' ', '_')}_dual"].kkt
        if set(conditions) <= set(given):
            given = [each for each in given if each not in conditions]
            link = _link(f"kkt-{name.replace(' ', '-')}", f"the KKT conditions of the {name}")
            referred = f'<dl class="rows"><dt>given</dt><dd>{link}</dd></dl>'
    is_list = type(claim.formula) is And and "⇔" not in pretty(claim.formula)
    with among(*claim.formulas):
        sections = {
            "and" if referred else "given": [*map(latex_statement, given)],
            "then" if claim.given else "always": [
                *map(latex_statement, claim.formula.args if is_list else [claim.formula])
            ],
            "where": latex_legend(claim.formula, *given),
        }
    return _why(claim.why) + referred + rows(sections)


def _matrices(form: StandardForm) -> str:
    kind = "cone" if form.cones else "quadratic"
    why = f"It is a convex {kind} program: these blocks, multiplied out, give it back, and P is positive semidefinite."
    return _why(why) + rows(form.rows() | {"given": []})


def _body(subject: object) -> str:
    match subject:
        case Claim():
            return _claim(subject)
        case Step():
            return f"{_problem(subject.first)}<hr>{_step(subject)}"
        case StandardForm():
            return f"{_why('The problem')}{_problem(subject.problem)}<hr>{_matrices(subject)}"
        case Dual():
            why = "A point that meets these conditions is optimal. The dual has its value there, and none better."
            return _why(why) + rows(subject.conditions.rows())
        case Loss():
            why = "This loss is convex: at each m, the line through it with the slope s(m) lies nowhere above it."
            sections = {"loss": [subject.latex()], "slope": [f"s(m) = {latex(subject.subgradient)}"]}
            return _why(why) + rows(sections | {"always": [r"L(a) \ge L(m) + s(m) \, \left(a - m\right)"]})
    raise PluginError(f"a {type(subject).__name__} cannot be shown whole")


@cache
def _verdict(subject: Checkable) -> Verdict:
    return subject.check()


def _card(name: str, body: str, verdict: Verdict, wanted: str = "proved") -> str:
    if verdict.status != wanted:
        raise PluginError(f"{name} is not {wanted}, so it cannot be shown:\n{verdict}")
    cited = "".join(f'<p class="cited"><b>Cited, not proved:</b> {escape(cite)}.</p>' for cite in verdict.cites)
    summary = f"<summary><b>{escape(verdict.summary())}</b> <code>{escape(name)}</code></summary>"
    folded = f"<details>{summary}{obligations(verdict)}</details>"
    return f'<div class="checked {wanted}">{body}{cited}{folded}</div>'


def _anchored(anchor: str, html: str) -> str:
    return f"[](){{#{anchor}}}\n\n{html}"


def entry(name: str) -> str:
    subject = catalog()[name]
    return _anchored(name, _card(name, _body(subject), _verdict(subject)))


def working(name: str) -> str:
    """Each line of the way from a problem to its dual."""
    lines = enumerate(catalog()[name].steps, 1)
    return "\n\n".join(
        _card(f"{name}.steps[{number - 1}]", _why(f"{number}. {line.why}") + rows(line.rows()), line.check())
        for number, line in lines
    )


def variant(name: str) -> str:
    """The problem, the working, the dual with the way back, and then the matrices."""
    stated, derived = derivations.svm.variants[name], catalog()[f"{name}_dual"]
    form = StandardForm(stated)
    # The dual's own verdict covers the steps to slacks, and the last line.
    *lines, _ = (line for line in derived.steps if not isinstance(line, Step))
    start = f"{_why('The problem')}{_problem(stated)}"
    if derived.primal != stated:
        start += f"<hr>{_why('The same with new variables')}{_problem(derived.primal, stated.formulas)}"
    shown = "".join(_why(f"{number}. {line.why}") + rows(line.rows()) for number, line in enumerate(lines, 1))
    working = _card(f"{name}_dual.steps", shown, Working(lines).check())
    with among(*derived.kkt):
        back = rows({"way back": [*map(latex_statement, derived.recover.equations)]})
    result = f"{_why('Its dual')}{_problem(derived.problem, stated.formulas)}{back}"
    is_new = form.problem not in (stated, derived.primal)
    blocks = f"{_why('With slacks')}{_problem(form.problem, stated.formulas)}<hr>" * is_new + _matrices(form)
    arrival = _anchored(f"{name}_dual", _card(f"{name}_dual", result, _verdict(derived)))
    cards = [f'<div class="checked">{start}</div>', working, arrival, _card("standard_form", blocks, form.check())]
    return "\n\n".join(cards)


def problem(name: str) -> str:
    """A problem of `derivations.svm`, or the one that a derivation starts from."""
    stated = getattr(derivations.svm, name)
    return f'<div class="checked">{_problem(stated.steps[0].first if isinstance(stated, Derivation) else stated)}</div>'


def step(derivation: str, name: str) -> str:
    """One step and where it arrives. The last one also answers for the whole chain."""
    whole = catalog()[derivation]
    assert isinstance(whole, Derivation)
    (found,) = (each for each in whole.steps if each.name == name)
    if found is whole.steps[-1] and not (together := whole.check_together()):
        raise PluginError(f"{derivation} is not proved, so it cannot be shown:\n{together}")
    return _anchored(f"{derivation}-{name}", _card(name, _step(found), _verdict(found)))


def all_pitfalls() -> str:
    sections = []
    for name, pitfall in pitfalls().items():
        verdict, truth = _verdict(pitfall.statement), catalog()[pitfall.truth]
        evidence = next((rows(each.latex_evidence()) for each in verdict.obligations if each.status == "refuted"), "")
        card = _card(name, f"{_body(pitfall.statement)}<hr>{evidence}", verdict, "refuted")
        if not _verdict(truth):
            raise PluginError(f"{pitfall.truth} is not proved, so it cannot be shown")
        anchor = f"{pitfall.truth}-{pitfall.step}" if pitfall.step else pitfall.truth
        words = (pitfall.step or pitfall.truth).replace("_", " ")
        true = f"**What is true.** {pitfall.instead} The proof: [{words}][{anchor}]."
        sections.append(f"## {name.replace('_', ' ').capitalize()}\n\n“{pitfall.says}”\n\n{card}\n\n{true}")
    return "\n\n".join(sections)


def all_axioms() -> str:
    described = ((axiom.__name__, " ".join((inspect.getdoc(axiom) or "").split())) for axiom in axioms.ALL)
    return "\n".join(f"- `{name}`: {text}" for name, text in described)


def all_citations() -> str:
    users: dict[str, list[str]] = {}
    for name, subject in catalog().items():
        for cite in _verdict(subject).cites:
            users.setdefault(cite, []).append(f"[`{name}`][{name}]")
    return "\n".join(f"- **{cite[0].upper()}{cite[1:]}.** Used by {', '.join(names)}." for cite, names in users.items())
