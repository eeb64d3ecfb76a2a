"""The way to the optimum: locate the margin on rounded kinks, solve the working set, and polish.

Two numbers say how round the kinks are. A multiplier crosses its range while its margin moves by `width`; and `reach`
stands in for that range where it is far larger than any multiplier, as with a hard margin or a huge C.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import linalg

from svmnum.errors import NotSeparableError
from svmnum.numeric import hulls, threads
from svmnum.numeric.accurate import EPS
from svmnum.numeric.inputs import dense
from svmnum.solvers.box import interior, working_set
from svmnum.solvers.box.gram import Listed
from svmnum.solvers.box.hessian import Factor, Hessians, is_iterative
from svmnum.solvers.box.newton import Round, run_round, stiffness_of
from svmnum.solvers.box.ramps import total
from svmnum.solvers.box.rows import Rows
from svmnum.solvers.box.task import Iterate, Task

EXACT = 1e-13  # a disagreement of margins and multipliers that is as good as none
NEAR = 1e-3  # one from which the polish takes only a few steps
ACCURATE = 1e-9  # a relative change of θ that no longer counts
_CLEAN = 1e-10  # rounding noise in the margins up to which doubled precision has nothing to add
_POLISHING = 1e-5  # the width at which the polish starts
_USEFUL, _WARM = 5e-3, 0.1  # the greatest miss from which a start saves steps, and the width that suits it, beside it
_ROUNDS = 60
_LEAST_PIVOT = 1e-22  # kinks that make the Hessian nearer singular than this give steps of mere noise
_SOUND_PIVOT = 1e-3  # from which a Newton step needs no refining
_FEW = 1200  # rows of a narrow table, up to which it is quickest to solve for all at once
_SCREENED_ROWS = 6000  # with fewer rows, leaving some out saves less than it costs
_UNREST = 0.2  # the fraction of the band that may still change sides when a rough round ends
_SEED = 0x5EED_5A3F  # not one that the user's data is likely to have come from
_GROWTH = 8  # from one sample to the next
_ERROR = 2.5  # the margins from a sample of k rows are off by about this times √(p/k)
_MOST_MENDED = 2 * 10**6  # entries of X


class Rounding(NamedTuple):
    width: float
    reach: float


def iterates(task: Task[Rows], start: Iterate | None = None, miss: float = np.inf) -> Iterator[Iterate]:
    """The optimum in float64 and then, if more is asked for, in doubled precision. `start` is off by `miss`."""
    rows = task.rows
    done = polish(task, start, max(_WARM * miss, _POLISHING)) if start is not None and miss < _USEFUL else None
    if done is None or not done.settled:
        if is_iterative(rows):
            done = converge(task, task.origin(), first_rounding(task))
        elif task.size <= working_set.capacity(task) or (task.size <= _FEW and rows.width <= _FEW // 6):
            done = _finish(task, task.origin(), first_rounding(task), whole=True)
        else:
            done = _narrow(task, *_from_sample(task))
    sound = done.settled and is_accurate(rows, done.point.model, done.point.alpha, done.factor)
    if sound and noise_of(rows, done.point) < _CLEAN:
        yield done.point
    careful = Task(rows.carefully(), task.ramps)
    yield polish(careful, careful.at(done.point.model, done.point.multipliers)).point
    yield done.point
    if not is_iterative(rows):  # where θ's last digits decide the gap, another way there may round them better
        yield converge(careful, careful.origin(), first_rounding(careful)).point


def polish(task: Task[Rows], start: Iterate, width: float = _POLISHING) -> Round:
    """From near the optimum to the optimum, with each multiplier that belongs at a bound exactly on it."""
    reach = float(np.abs(start.multipliers).max()) or first_rounding(task).reach
    return converge(task, start, Rounding(width, reach), 12 if width < NEAR / 10 else _ROUNDS)


def is_accurate(rows: Rows, model: np.ndarray, alpha: np.ndarray, factor: Factor | None) -> bool:
    """Whether the rounding of Σ α y x has left θ itself accurate. At a huge C a small gap does not show that."""
    drift, allowed = rows.combination_noise(alpha), ACCURATE * np.linalg.norm(model[:-1])
    if factor and np.linalg.norm(drift) > allowed:
        drift = factor.drift(drift)
    return bool(np.linalg.norm(drift) <= allowed or rows.lengths @ np.abs(drift) + 1 == 1)


def start_from(task: Task[Rows], beta: np.ndarray, listed: Listed | None = None) -> Iterate:
    """The iterate that β = y × multiplier gives, with the intercept that its rows agree on best."""
    listed, y = listed or Listed.of(task), task.rows.y
    theta = np.bincount(listed.row, beta, task.size) @ task.rows.X
    scores = task.rows.X @ theta
    theta0 = sum(listed.limits.levels(beta, listed.wanted(beta, scores)))
    return Iterate(np.append(theta, theta0), y * (scores + theta0), listed.table(beta, y))


def mended(task: Task[Rows], point: Iterate) -> Iterate:
    """With a few free multipliers moved so that Σ α y x is θ. A few round better than many, whose errors add up."""
    multipliers, rows = point.multipliers.copy(), task.rows
    room = np.minimum(np.minimum(multipliers - task.lower, task.upper - multipliers), np.abs(multipliers).max())
    ramp, row = np.nonzero(room > 0)
    if len(task.totals) != 1 or not (
        1 < len(row) <= _MOST_MENDED / rows.width and np.isfinite(room.sum() + point.model.sum())
    ):
        return point
    room, X = room[ramp, row], dense(rows.take(row))
    anchor = room.argmax()
    basis, triangle, order = linalg.qr((X - X[anchor]).T * room, mode="economic", pivoting=True, check_finite=False)
    rank = np.count_nonzero(np.abs(triangle.diagonal()) > EXACT * abs(triangle[0, 0]))
    for _ in range(3 if rank else 0):
        miss, moves = rows.carefully().gradient(point.model, total(multipliers)), np.zeros(len(row))
        inside = (miss[:-1] - miss[-1] * X[anchor]) @ basis[:, :rank]
        moves[order[:rank]] = room[order[:rank]] * linalg.solve_triangular(
            triangle[:rank, :rank], inside, check_finite=False
        )
        moves[anchor] += miss[-1] - moves.sum()
        multipliers[ramp, row] += moves * rows.y[row]
    return point._replace(multipliers=np.clip(multipliers, task.lower, task.upper))


def require_separable(rows: Rows, suspicion: np.ndarray | None, place: Callable[..., np.ndarray] = np.asarray) -> None:
    if (weights := hulls.overlap(rows.X, rows.y, suspicion, rows.shift)) is not None:
        raise not_separable(place(weights))


def not_separable(weights: np.ndarray) -> NotSeparableError:
    return NotSeparableError(
        "no hyperplane separates the classes: to within rounding, their convex hulls share a point, which this "
        "error's `weights` give. Use a finite C for a soft margin",
        weights,
    )


def converge(task: Task[Rows], start: Iterate, rounding: Rounding, rounds: int = _ROUNDS) -> Round:
    """Go on until the KKT conditions hold to rounding error."""
    residual, model, calm, stuck = np.inf, start.model, 0, 0
    for done, _ in islice(_rounds(task, start, rounding, exact=True), rounds):
        noise = min(4 * noise_of(task.rows, done.point), NEAR)
        met = done.residual <= min(noise, EXACT) or residual / 2 < done.residual <= noise
        calm = calm + 1 if met and done.settled else 0
        theta = done.point.model[:-1]
        if calm > 2 or (calm and np.linalg.norm(theta - model[:-1]) <= ACCURATE * np.linalg.norm(theta)):
            return done
        stuck = 0 if done.settled else stuck + 1
        if stuck > 2:
            break
        residual, model = done.residual, done.point.model
    return replace(done, settled=False)


def try_to_separate(task: Task[Rows]) -> Iterate:
    """A few rounds towards a hard margin: they end with the classes apart, or with α high where they are not."""
    for done, _ in islice(_rounds(task, task.origin(), first_rounding(task)), 4):
        if done.point.margins.min() > 0:
            break
    return task.at(done.point.model, done.point.multipliers)


def noise_of(rows: Rows, point: Iterate) -> float:
    """How far rounding can keep the margins off: their own, and that of the steps which a rounded gradient causes."""
    wander = 0 if rows.careful else EPS * float(rows.lengths @ rows.combination_noise(point.alpha))
    return rows.margin_noise(point.model) + wander


def first_rounding(task: Task[Rows]) -> Rounding:
    mean_square = float(task.rows.lengths @ task.rows.lengths) / task.size
    return Rounding(1.5, min(1e6 / (mean_square or 1), float((task.upper - task.lower).max())) or 1.0)


def _narrow(task: Task[Rows], start: Iterate, rounding: Rounding) -> Round:
    """Sharpen the kinks until the band is small enough for a working set, or as small as ties let it become."""
    enough, band, may_screen = (task.rows.width + working_set.capacity(task)) // 2 - 50, np.inf, not task.ramps.curved
    if _is_round_already(task, rounding):
        done, _ = next(_rounds(task, start, rounding._replace(width=_POLISHING), exact=True))
        is_exact = done.settled and done.factor and done.factor.pivot > _SOUND_PIVOT
        if is_exact or (done := polish(task, task.at(done.point.model, done.point.multipliers))).settled:
            return done
    for done, rounding in islice(_rounds(task, start, rounding), _ROUNDS):  # noqa: B020
        before, band = band, int(np.count_nonzero(task.free(done.point) & (task.ramps.give == 0)))
        tied = band > 0.8 * before and done.residual < 0.01 and band <= 2 * working_set.capacity(task)
        if (band <= enough and done.residual < 0.05) or tied or done.residual < ACCURATE:
            break
        if may_screen and done.settled and task.size > max(_SCREENED_ROWS, 10 * band):
            near = np.flatnonzero(task.distance(done.point) < 4 * max(done.residual, rounding.width))
            if task.rows.width < len(near) < task.size / 3:
                if screened := _screen(task, done.point, rounding, near):
                    return screened
                may_screen = False
    return _finish(task, done.point, rounding)


def _is_round_already(task: Task[Rows], rounding: Rounding) -> bool:
    """Whether the costs bend so gently, as Huber's does, that Newton's method can take them as they are."""
    return task.ramps.curved and bool(
        (np.minimum(task.upper - task.lower, rounding.reach) * task.give >= rounding.width).all()
    )


def _screen(task: Task[Rows], start: Iterate, rounding: Rounding, near: np.ndarray) -> Round | None:
    """Go on with the rows near the margin alone. None if too many of the others turn out to matter."""
    for _ in range(3):
        # One round shows cheaply whether a direction, such as a rare feature, is held only by rows that were left out.
        part, inner = task.restrict(near, start)
        probe, sharper = next(_rounds(part, inner, rounding))
        point = task.extend(near, start, probe.point)
        if not len(missed := task.misplaced(point, near, 0)):
            break
        near = np.union1d(near, missed)
        if 2 * len(near) > task.size:
            return None
    else:
        return None
    done = _narrow(part, probe.point, sharper)
    point = task.extend(near, start, done.point)
    if len(missed := task.misplaced(point, near, 0)):
        done = polish(task, point) if len(missed) <= 20 else replace(done, settled=False)
        point = done.point
    return replace(done, point=point) if done.settled else None


def _finish(task: Task[Rows], start: Iterate, rounding: Rounding, whole: bool = False) -> Round:
    guess = interior.solve(task) if whole else working_set.solve_near(task, start)
    if guess is not None and (polished := polish(task, guess)).settled:
        return polished
    # The working set's digits did not reach the margin: sharpen the kinks all the way instead.
    return converge(task, start, rounding)


def _from_sample(task: Task[Rows]) -> tuple[Iterate, Rounding]:
    """A start from the optimum of a random sample, with kinks as narrow as the sample's error allows."""
    rows = task.rows
    size = len(rows.y) // _GROWTH
    if size < max(500, 10 * rows.width):
        return task.origin(), first_rounding(task)
    chosen, stands_for = _sample(rows.y, size)
    part = task.among(chosen, lengths=rows.lengths / _GROWTH**0.5)
    part = replace(part, ramps=part.ramps.times(stands_for))
    error = _ERROR * np.sqrt((rows.width + 1) / len(chosen))
    for done, rounding in islice(_rounds(part, *_from_sample(part)), _ROUNDS):
        if rounding.width <= error and done.residual <= 2 * error:
            break
    # Starting each multiplier halfway puts the band evenly about its kink.
    halfway = sum(np.clip(end, task.lower, task.upper) for end in (-rounding.reach, rounding.reach)) / 2
    multipliers = np.broadcast_to(halfway, (len(task.lower), len(rows.y)))
    return task.at(done.point.model, multipliers), Rounding(error, rounding.reach)


def _sample(y: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """An equal share of `size` from each class, one from each of equal runs, and how many rows each stands for."""
    rng, chosen, stands_for = np.random.default_rng(_SEED), [], []
    classes = [members for members in (np.flatnonzero(y < 0), np.flatnonzero(y > 0)) if len(members)]
    for members in classes:
        count = min(size // len(classes), len(members))
        chosen.append(members[(np.arange(count) * len(members) + rng.integers(len(members), size=count)) // count])
        stands_for.append(np.full(count, len(members) / count))
    return np.concatenate(chosen), np.concatenate(stands_for)


def _rounds(
    task: Task[Rows], point: Iterate, rounding: Rounding, exact: bool = False
) -> Iterator[tuple[Round, Rounding]]:
    """Rounds on ever sharper kinks, each with the next rounding, which is the bolder the fewer steps it took."""
    width, reach = rounding
    widest_range, residual, hessians = float((task.upper - task.lower).max()), 0.0, Hessians(task.rows)
    while True:
        with threads.suited_to(task.rows.work):
            unrest = 0 if exact and width < 10 * _POLISHING else _UNREST
            done = run_round(task, point, stiffness_of(task, width, reach), unrest, hessians)
        factor = 100 if done.steps == 1 and width < 0.01 else 8 if done.steps <= 2 else 4
        largest = float(np.abs(done.point.multipliers).max())
        if largest > (0.6 if done.residual > 0.9 else 1.2) * reach and reach < widest_range:
            reach = min(largest * (100 if done.steps <= 2 else factor), widest_range)
        elif done.residual < 4 * EPS:
            width = min(1000 * width, 1.0)  # the margins are right, and softer kinks leave less noise in α
        elif done.settled and done.residual > residual / 1000:  # sharper kinks are noisier, so only if they are needed
            width = max(width / factor, _narrowest(task.rows, done, width))
            if 0 < largest < reach / 100:
                reach = 10 * largest
        yield done, Rounding(width, reach)
        point = task.at(done.point.model, done.point.multipliers) if exact else done.point
        residual = done.residual


def _narrowest(rows: Rows, done: Round, width: float) -> float:
    """The width below which rounding would decide the band or the step."""
    pivot = done.factor.pivot if done.factor else 1.0
    return min(max(10 * rows.margin_noise(done.point.model), width * _LEAST_PIVOT / pivot, EXACT), 1e-2)
