"""Mehrotra's interior-point method on the ramps. It needs some twenty Hessians, however large C and the columns are."""

from __future__ import annotations

import numpy as np

from svmnum.numeric import progress
from svmnum.solvers.box.hessian import factorise
from svmnum.solvers.box.ramps import total
from svmnum.solvers.box.rows import Rows
from svmnum.solvers.box.task import Iterate, Task

_STEPS = 60
_CLOSE = 1e-8  # the mean of room × price, beside the mean multiplier, from which the polish takes over
_FAR = 1e4  # a first multiplier times a typical row's squared length, where its range is larger still
_INSIDE = 0.99  # the share of the way to the nearest bound that a step may go
_WAYS = np.array([1.0, -1.0])[:, None, None]  # how the room above the lower bound and below the upper one follows α


def solve(task: Task[Rows]) -> Iterate | None:
    """Near the optimum, or None."""
    rows, everyone = task.rows, np.arange(task.size)
    reach = _FAR * task.size / (np.median(rows.lengths) ** 2 * rows.width or 1)
    ends = np.stack(np.broadcast_arrays(task.lower, task.upper, rows.y)[:2])
    movable = ends[0] < ends[1]
    bounded, start = np.isfinite(ends) & movable, task.origin()
    point = start._replace(multipliers=np.clip(ends, start.multipliers - reach, start.multipliers + reach).mean(axis=0))
    room, price = np.where(bounded, _WAYS * (point.multipliers - ends), 1), 1.0 * bounded
    price *= room.min(axis=0) / room
    for _ in range(_STEPS):
        progress.step()
        yielding = np.where(movable, 1 / (task.give + (price / room).sum(axis=0)), 0)
        factor, shortfall = factorise(rows, everyone, total(yielding), False), task.shortfall(point)
        slack, aim = np.vdot(room, price), 0.0
        for is_predictor in (True, False):
            push = yielding * (shortfall + (_WAYS * aim / room).sum(axis=0))
            step = factor.solve(-rows.gradient(point.model, total(point.multipliers + push)))
            change = rows.margins(step)
            move = push - yielding * change
            room_move = _WAYS * move * bounded
            price_move = (aim - price * room_move) / room - price
            steepest = -min((room_move / room).min(), (price_move / (price + ~bounded)).min())
            length = _INSIDE / max(steepest, _INSIDE)
            if is_predictor:
                left = np.vdot(room + length * room_move, price + length * price_move)
                # After a short predictor the full second-order term overshoots, which can double the steps needed.
                bend = min(3 * length, 1) * room_move * price_move
                aim = ((left / (slack or 1)) ** 3 * slack / (bounded.sum() or 1) - bend) * bounded
        if not np.isfinite(length * step).all():
            return None
        point = Iterate(point.model + length * step, point.margins + length * change, point.multipliers + length * move)
        room, price = room + length * room_move, price + length * price_move
        if length > 0.5 and np.vdot(room, price) <= _CLOSE * np.abs(point.multipliers).sum():
            return point._replace(multipliers=np.clip(point.multipliers, task.lower, task.upper))
    return None
