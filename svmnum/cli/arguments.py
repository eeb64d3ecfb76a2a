"""The commands, their flags and their help. Nothing heavy is imported here."""

from __future__ import annotations

import argparse
import math
from contextlib import suppress
from fractions import Fraction
from typing import Any, NoReturn

from derivations.printable import printable
from svmnum import __version__
from svmnum.cli.formulas import add_reading_options

# Each kernel, with the flags that it reads.
KERNELS = {
    "linear": (),
    "rbf": ("gamma",),
    "poly": ("gamma", "degree", "coef0"),
    "sigmoid": ("gamma", "coef0"),
    "laplacian": ("gamma",),
}

_EXAMPLES = {
    None: """\
  svmnum demo                            check two derivations, then fit real data
  svmnum derive problem.tex              the dual, KKT conditions and matrices of your formula
  svmnum check homework.tex              the first wrong line of a derivation
  svmnum fit train.csv -o model.json     fit, and save the model
  svmnum predict model.json test.csv     print a label a line
  svmnum qp train.csv -o qp.npz          write the matrices for another solver

exit status: 0 done; 1 a failed check, or data that cannot be separated; 2 bad input""",
    "demo": "  svmnum demo",
    "verify": "  svmnum verify\n  svmnum verify margin_derivation hinge_equivalence",
    "show": "  svmnum show margin_derivation\n  svmnum show hinge_equivalence --latex",
    "derive": """\
  svmnum derive lecture.tex --given "C > 0"
  svmnum derive paper.tex --over "w, b, xi" --latex > derivation.tex
  svmnum derive - -o derivation.html < homework.tex

exit status: 0 every part proved; 1 some part not proved; 2 bad input, no convex QP, or a missing side condition""",
    "compare": """\
  svmnum compare lecture.tex mine.tex --given "C > 0" --given "2*lambda*n*C == 1"
  svmnum compare primal.tex my_dual.tex

exit status: 0 proved; 1 different on the data that is shown, or undecided; 2 bad input""",
    "check": """\
  svmnum check homework.md
  svmnum check slides.tex --macros preamble.tex --given "C > 0" -o marked.html
  svmnum check class/*.tex --json > marks.jsonl

exit status: 0 every formula is stated or proved; 1 some formula is not; 2 a file cannot be read""",
    "fit": """\
  svmnum fit train.csv -o model.json --plot fit.png
  svmnum fit survey.xlsx --label outcome --positive yes --drop-missing
  svmnum fit letters.arff --ignore date --kernel rbf --gamma 0.1 -C 10
  svmnum fit exercise.csv -C inf --exact --latex
  svmnum fit train.libsvm.gz -C 0.1 --loss "max(0, 1 - m)**2" --json""",
    "predict": "  svmnum predict model.json test.csv > labels.txt",
    "qp": "  svmnum qp train.csv -C 10 -o qp.npz\n  svmnum qp train.csv --loss squared_hinge --dual",
}


class _ArgumentParser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def build_parser() -> argparse.ArgumentParser:
    """The parser. Command `c` is run by the function `c(args)` of the module `svmnum.cli.<args.module>`."""
    parser = _ArgumentParser(
        prog="svmnum",
        description="Support vector machines from formula to certified optimum.",
        epilog=f"examples:\n{_EXAMPLES[None]}",
    )
    parser.add_argument("--version", action="version", version=f"svmnum {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands", metavar="COMMAND")

    def command(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}."
        added = commands.add_parser(name, help=summary, description=description, epilog=f"examples:\n{_EXAMPLES[name]}")
        added.set_defaults(module=module)
        return added

    command("demo", "lecture", "check the two main derivations and fit real data")

    verify = command("verify", "lecture", "check the catalog of claims and derivations")
    verify.add_argument("names", nargs="*", metavar="NAME", help="entries to check (default: all)")

    show = command("show", "lecture", "print one entry of the catalog")
    show.add_argument("name", metavar="NAME", help="an entry, as `svmnum verify` lists them")
    show.add_argument("--latex", action="store_true", help="print LaTeX source")

    derive = command(
        "derive", "deriving", "work out the dual, the KKT conditions and the matrices of a problem in LaTeX"
    )
    derive.add_argument("file", metavar="FILE", help="a file with one problem in LaTeX, or - for standard input")
    add_reading_options(derive)
    derive.add_argument("--latex", action="store_true", help="print a LaTeX document")
    derive.add_argument(
        "-o", "--output", metavar="PAGE", help="write one .html page that works offline, or a .tex file"
    )

    compare = command("compare", "comparing", "derive one problem in LaTeX from another, or show how they differ")
    compare.add_argument("first", metavar="A", help="a file with a problem in LaTeX, or - for standard input")
    compare.add_argument("second", metavar="B", help="another, which may be the first one's dual")
    add_reading_options(compare)

    check = command("check", "checking", "check each formula of a derivation in LaTeX or Markdown")
    check.add_argument("files", nargs="+", metavar="FILE", help="a homework, a paper or slides, as .tex or .md")
    add_reading_options(check)
    check.add_argument("--json", action="store_true", help="print a line of JSON for each file")
    check.add_argument("-o", "--output", metavar="PAGE", help="write an .html page, with each verdict by its formula")

    fit = command("fit", "fitting", "fit an SVM to a data file of two classes or more")
    _add_problem(fit)
    fit.add_argument("--exact", action="store_true", help="solve in fractions and print a worked solution (hinge only)")
    fit.add_argument("--latex", action="store_true", help="with --exact, print the worked solution as LaTeX")
    fit.add_argument("--json", action="store_true", help="print the result as one JSON object")
    fit.add_argument("-o", "--output", metavar="MODEL", help="save the model as JSON")
    fit.add_argument("--plot", metavar="FILE", help="draw the fit into a .png, .svg or .pdf file")
    _add_kernel(fit)
    _add_data(fit, positive=True)

    predict = command("predict", "predicting", "print a saved model's label for each row of a data file")
    predict.add_argument("model", metavar="MODEL", help="a model from `svmnum fit -o`")
    _add_data(predict, positive=False)

    qp = command("qp", "matrices", "generate the matrices of the quadratic program for a data file")
    _add_problem(qp)
    qp.add_argument("--dual", action="store_true", help="give the dual's matrices")
    qp.add_argument("-o", "--output", metavar="FILE", help="save the matrices as .npz")
    _add_data(qp, positive=True)
    return parser


def _add_problem(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-C", type=_cost, default=Fraction(1), help="the weight of the loss, or inf for a hard margin (default: 1)"
    )
    parser.add_argument(
        "--loss",
        default="hinge",
        metavar="L",
        help="hinge (default), squared_hinge, least_squares, huber, log, or a convex formula in the margin m",
    )


def _add_kernel(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("kernels")
    group.add_argument("--kernel", choices=KERNELS, metavar="K", help=f"{', '.join(KERNELS)} (default: linear)")
    group.add_argument("--gamma", type=_gamma, metavar="G", help="a positive number, scale (default) or auto")
    group.add_argument("--degree", type=_degree, metavar="D", help="the degree of poly (default: 3)")
    group.add_argument("--coef0", type=_number, metavar="R", help="the constant of poly and sigmoid (default: 0)")


def _add_data(parser: argparse.ArgumentParser, positive: bool) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        help="a CSV, TSV, xlsx, ARFF or LIBSVM file, which may be packed by gzip, bzip2, xz or zip",
    )
    group = parser.add_argument_group("reading DATA")
    usual = "the last" if positive else "as in the training file"
    group.add_argument(
        "--label", metavar="COLUMN", help=f"the label's header name or position from 1 (default: {usual})"
    )
    if positive:
        group.add_argument(
            "--positive", metavar="LABEL", help="the class that counts as +1, against all others (default: the greater)"
        )
    columns: dict[str, Any] = {"action": "append", "default": [], "metavar": "COLUMN"}
    group.add_argument("--ignore", help="leave out this column, such as an identifier; may be repeated", **columns)
    if positive:
        group.add_argument("--keep", help="fit this column although it is an identifier; may be repeated", **columns)
        group.add_argument("--categorical", help="read this column's codes as categories; may be repeated", **columns)
    group.add_argument("--drop-missing", action="store_true", help="drop rows with missing cells, and say how many")
    group.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether the table has a header (default: detected)"
    )
    group.add_argument("--decimal", choices=["point", "comma"], help="the decimal mark (default: detected)")


def _number(text: str) -> Fraction | float:
    try:
        if math.isfinite(number := Fraction(text) if "/" in text else float(text)):
            return number
    except (ValueError, ArithmeticError):
        pass
    raise argparse.ArgumentTypeError(f"must be a finite number, not {text!r}")


def _gamma(text: str) -> Fraction | float | str:
    if text in ("scale", "auto"):
        return text
    with suppress(argparse.ArgumentTypeError):
        if float(gamma := _number(text)) > 0:
            return gamma
    raise argparse.ArgumentTypeError(f"must be a positive number, scale or auto, not {text!r}")


def _degree(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10):
        raise argparse.ArgumentTypeError(f"must be a whole number of 0 or more, not {text!r}")
    return int(text)


def _cost(text: str) -> Fraction | float:
    """C as it was typed, so that --exact reads 0.1 and 1/3 exactly."""
    if text.lower().lstrip("+") in ("inf", "infinity"):
        return math.inf
    try:
        cost = Fraction(text) if "/" in text else Fraction(repr(float(text)))
        if float(cost) > 0:
            return cost
    except (ValueError, ArithmeticError):
        pass
    raise argparse.ArgumentTypeError(f"must be a positive number or inf, not {text!r}")
