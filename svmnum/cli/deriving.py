"""`svmnum derive`: from a problem in LaTeX to its slack form, dual, KKT conditions and matrices, each checked."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from textwrap import indent

from derivations import DerivationError, Problem, Step, dual, standard_form
from derivations.language import terms as t
from derivations.language.naming import written_in
from derivations.language.printing import pretty
from derivations.language.text import prose
from derivations.language.trees import shapes
from derivations.transforms.duality.showing import LATEX, TEXT
from derivations.transforms.lowering.convexity import convexity
from derivations.transforms.lowering.sides import has_cones
from derivations.transforms.lowering.to_qp import lowering_step
from svmnum.atomic import replacing
from svmnum.cli.formulas import read_problem, require_html
from svmnum.cli.terminal import progress, tell
from svmnum.errors import DataError
from svmnum.typeset.document import document
from svmnum.typeset.parts import Part

Writer = Callable[[str, Sequence[Part], Sequence[str]], str]
_WIDTH = 110


def derive(args: Namespace) -> int:
    write = _writer(args.output, args.file) if args.output is not None else None
    problem, written = read_problem(args.file, args)
    with written_in(written.hand):
        return _derive(problem, args, write)


def _derive(problem: Problem, args: Namespace, write: Writer | None) -> int:
    is_text = not args.latex and write is None
    parts: list[Part] = []
    try:
        with progress("deriving"):
            for part in _parts(problem):
                if is_text:
                    print(_as_text(part, is_first=not parts), flush=True)
                parts.append(part)
    except DerivationError as error:
        raise DerivationError(_explained(error, problem)) from None
    is_proved = _is_proved(parts)
    closing = ["Every part is proved." if is_proved else "Not every part is proved.", *_advice(problem, is_proved)]
    title = "The derivation of " + ("a problem" if args.file == "-" else Path(args.file).name)
    if write:
        with replacing(args.output) as file:
            file.write(write(title, parts, closing).encode())
    if args.latex and write is not document:
        print(document(title, parts, closing), end="")
    if is_text:
        print("", *closing, sep="\n")
    else:
        tell("\n".join([*([f"wrote {args.output}"] if write else []), *closing]))
    return 0 if is_proved else 1


def _writer(output: str, source: str) -> Writer:
    if source != "-" and os.path.exists(output) and os.path.samefile(output, source):
        raise DataError(f"-o would replace {output}, which holds the problem; take another name")
    suffix = Path(output).suffix.lower()
    if suffix == ".tex":
        return document
    if suffix not in (".html", ".htm"):
        raise DataError(f"-o takes a name that ends in .html or .tex, not {output!r}")
    require_html()
    from svmnum.typeset.page import page

    return page


def _parts(problem: Problem) -> Iterator[Part]:
    yield Part("The problem, as it was read", "", str(problem), problem.rows())
    worked = dual(problem)
    steps = [line for line in worked.steps if isinstance(line, Step)]
    if not steps:
        kind = "cone" if has_cones(problem) else "convex quadratic"
        why = f"It needs no further slacks: this is a {kind} program as it stands."
        yield Part("Slack form", why, "", {}, convexity(problem).check())
    yield from (_rewritten("Slack form" if _only_adds(step) else "Change of variable", step) for step in steps)
    for number, line in enumerate((line for line in worked.steps if not isinstance(line, Step)), 1):
        yield Part("The dual" * (number == 1), f"{number}. {line.why}", line.text(), line.rows(), line.check())
    why = "A point that meets these is optimal, and gives the dual the primal's value."
    yield Part("KKT conditions", why, str(worked.conditions), worked.conditions.rows(), worked.check())
    if regularity := worked.sections(TEXT)["Strong duality"]:
        yield Part("Strong duality", "", "\n".join(regularity), {"": worked.sections(LATEX)["Strong duality"]})
    why = "From a solution of the dual, and the multipliers of its own constraints, to a solution of the primal."
    yield Part("The way back", why, str(worked.back), worked.back.rows(), worked.back.check())
    form = standard_form(problem)
    if form.problem not in (problem, worked.primal):
        yield _rewritten("The form that is solved", lowering_step(problem))
    yield Part("Matrices", "The blocks give the problem back.", str(form), form.rows(), form.check())


def _only_adds(step: Step) -> bool:
    return {*step.first.variables} <= {*step.second.variables}


def _rewritten(heading: str, step: Step) -> Part:
    label, words = ("least slacks", "at best") if _only_adds(step) else ("with", "with")
    new = [name for name in step.second.variables if name not in step.first.variables]
    values = (f"{words:11}{pretty(step.second.reference(name))} = {pretty(step.forward[name])}" for name in new)
    maps = {label: [line for line in step.rows().get("forward", ()) if _moves(line)]}
    return Part(heading, step.why, "\n".join([str(step.second), *values]), step.second.rows() | maps, step.check())


def _moves(line: str) -> bool:
    target, _, value = line.partition(r" \gets ")
    return target != value


def _as_text(part: Part, is_first: bool) -> str:
    heading = [part.heading, "─" * len(part.heading)] if part.heading else []
    body = [indent(part.text, "  ")] if part.text else []
    verdict = [] if part.verdict is None else [indent(str(part.verdict), "  ").replace("  ", "→ ", 1)]
    return "\n" * (not is_first) + "\n".join([*heading, *prose(part.why, _WIDTH), *body, *verdict])


def _is_proved(parts: Sequence[Part]) -> bool:
    return all(part.verdict is None or part.verdict for part in parts)


def _usual_conditions(problem: Problem) -> list[str]:
    """What is commonly assumed of each parameter, and not said here."""
    said = {str(condition) for condition in problem.given}
    found = []
    for name, shape in shapes(problem.objective, *problem.constraints.values()).items():
        if name in (*problem.variables, "x", "y") or shape.length or isinstance(shape.symbol, t.Lookup):
            continue
        is_square = len(shape.sizes) == 2 and shape.sizes[0] == shape.sizes[1]
        found += [f"{problem.reference(name)} > 0", *[f"semidefinite({name})"] * is_square]
    return [condition for condition in found if condition not in said]


def _missing(problem: Problem) -> list[str]:
    """Side conditions with which every part is proved, and of which none can be spared."""

    def suffice(conditions: Sequence[str]) -> bool:
        try:
            stated = Problem(
                **{problem.sense: problem.objective},
                over=problem.variables,
                subject_to=problem.constraints,
                given=[*problem.given, *conditions],
            )
            return all(part.verdict is None or part.verdict for part in _parts(stated))
        except DerivationError:
            return False

    needed = _usual_conditions(problem)
    if not needed or not suffice(needed):
        return []
    for condition in list(needed):
        if (fewer := [other for other in needed if other != condition]) and suffice(fewer):
            needed = fewer
    return needed


def _flags(conditions: Sequence[str]) -> str:
    return " ".join(f'--given "{condition}"' for condition in conditions)


def _explained(error: DerivationError, problem: Problem) -> str:
    if missing := _missing(problem):
        return f"this needs {' and '.join(missing)}, which is not stated; add {_flags(missing)}"
    return re.sub(r"\bgiven=", "--given", str(error))


def _advice(problem: Problem, is_proved: bool) -> Iterator[str]:
    if not is_proved and (missing := _missing(problem)):
        yield f"All are proved if {' and '.join(missing)}; add {_flags(missing)}"
    elif is_proved:
        assumed = shapes(*problem.given)
        scalars = [name for name, shape in problem.shapes.items() if not shape.axes]
        if free := [name for name in scalars if name not in (*problem.variables, *assumed)]:
            flags = _flags([f"{name} > 0" for name in free])
            yield f"Nothing is assumed of {' or '.join(free)}, so there may be no optimum. If it holds, add {flags}"
