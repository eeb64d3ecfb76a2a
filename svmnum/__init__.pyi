from . import plots as plots
from .errors import AccuracyWarning as AccuracyWarning
from .errors import DataError as DataError
from .errors import NotSeparableError as NotSeparableError
from .errors import SvmError as SvmError
from .estimators import KernelSVM as KernelSVM
from .estimators import LinearSVM as LinearSVM
from .estimators.formula.models import FormulaClassifier as FormulaClassifier
from .estimators.formula.models import FormulaOutlierDetector as FormulaOutlierDetector
from .estimators.formula.models import FormulaRegressor as FormulaRegressor
from .fitting.certify import certify as certify
from .fitting.exact.fit import fit_exact as fit_exact
from .fitting.exact.path import exact_path as exact_path
from .fitting.fit import fit as fit
from .fitting.fit import fit_kernel as fit_kernel
from .fitting.subgradient import subgradient_descent as subgradient_descent
from .qp.assembly import assemble as assemble
from .qp.audit.compare import audit as audit
from .qp.program import load_qp as load_qp
from .solvers.general.solution import solve as solve

__version__: str
