"""The Gaussian kernel's inner loops, compiled so that they take several values at once on any processor."""

from __future__ import annotations

import math

import numpy as np

from svmnum.numeric.compiled import compiled

_TILE = 128  # rows whose exponents stay in the nearest cache
_TAYLOR = np.array([1 / math.factorial(power) for power in range(14)])
_ROUNDER = 1.5 * 2**52 + 1023  # adding it rounds to a whole number k, and leaves the exponent of 2**k in the last bits
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10


def exponentiate(exponents: np.ndarray) -> None:
    """exp(min(x, 0)), in place."""
    compiled(_exp_in_place, calls=_exp)(exponents.reshape(-1))


def tiled(left: np.ndarray) -> np.ndarray:
    """Rows as `weighted_sums` takes them."""
    return _in_blocks(left, _TILE, (0, 2, 3, 1))


def weighted_sums(tiles: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """exp(min(left @ right.T, 0)) @ weights, with no matrix in between, and then the rows that fill the last tile."""
    sums, shares = _aligned(len(tiles) * _TILE), np.append(weights, np.zeros(-len(weights) % 4)).reshape(-1, 4)
    add = compiled(_add_sums, calls=_exp)
    add(tiles, _in_blocks(right, 4, (0, 2, 1, 3)), shares, sums.reshape(-1, _TILE), _aligned(4 * _TILE))
    return sums


def _in_blocks(table: np.ndarray, height: int, order: tuple[int, ...]) -> np.ndarray:
    """Blocks of so many rows and four columns, filled up with zeros, each in one piece."""
    down, across = -(-len(table) // height), -(-table.shape[1] // 4)
    padded, blocks = np.zeros((down * height, across * 4)), _aligned(down * height * across * 4)
    padded[: len(table), : table.shape[1]] = table
    blocks[:] = padded.reshape(down, height, across, 4).transpose(order).ravel()
    return blocks.reshape(down, across, -1)


def _aligned(size: int) -> np.ndarray:
    """Zeros that start with a line of the cache, so that no load needs two lines."""
    room = np.zeros(size + 8)
    return room[-room.ctypes.data % 64 // 8 :][:size]


def _exp(power: float) -> float:
    """exp(min(x, 0)) to one rounding, as 2**k × exp(rest)."""
    x = min(max(power, -600.0), 0.0)
    rounded = x * (1 / math.log(2)) + _ROUNDER
    k = rounded - _ROUNDER
    rest = x - k * _LN2_HIGH - k * _LN2_LOW
    c, square = _TAYLOR, rest * rest
    fourth = square * square  # in groups that do not wait for each other
    low = c[2] + c[3] * rest + (c[4] + c[5] * rest) * square
    middle = c[6] + c[7] * rest + (c[8] + c[9] * rest) * square
    high = c[10] + c[11] * rest + (c[12] + c[13] * rest) * square
    series = 1 + (rest + (low + (middle + high * fourth) * fourth) * square)
    scale = np.int64(np.float64(rounded).view(np.int64) << 52).view(np.float64)
    return series * scale if x > -600.0 else 0.0


def _exp_in_place(values: np.ndarray) -> None:
    for place in range(len(values)):
        values[place] = _exp(values[place])


def _add_sums(tiles: np.ndarray, right: np.ndarray, weights: np.ndarray, sums: np.ndarray, p: np.ndarray) -> None:
    """Four columns by four features at a time, so that each number that is loaded serves four products."""
    for tile in range(len(tiles)):
        x, total = tiles[tile], sums[tile]
        for j in range(len(right)):
            for k in range(len(x)):
                a0, a1, a2, a3 = right[j, k, 0], right[j, k, 1], right[j, k, 2], right[j, k, 3]
                b0, b1, b2, b3 = right[j, k, 4], right[j, k, 5], right[j, k, 6], right[j, k, 7]
                c0, c1, c2, c3 = right[j, k, 8], right[j, k, 9], right[j, k, 10], right[j, k, 11]
                d0, d1, d2, d3 = right[j, k, 12], right[j, k, 13], right[j, k, 14], right[j, k, 15]
                for i in range(_TILE):
                    x0, x1, x2, x3 = x[k, i], x[k, i + _TILE], x[k, i + 2 * _TILE], x[k, i + 3 * _TILE]
                    p[i] = p[i] + a0 * x0 + a1 * x1 + a2 * x2 + a3 * x3
                    p[i + _TILE] = p[i + _TILE] + b0 * x0 + b1 * x1 + b2 * x2 + b3 * x3
                    p[i + 2 * _TILE] = p[i + 2 * _TILE] + c0 * x0 + c1 * x1 + c2 * x2 + c3 * x3
                    p[i + 3 * _TILE] = p[i + 3 * _TILE] + d0 * x0 + d1 * x1 + d2 * x2 + d3 * x3
            for column in range(4):
                weight, start = weights[j, column], np.uint64(column * _TILE)
                for i in range(_TILE):
                    total[i] += weight * _exp(p[start + np.uint64(i)])
                    p[start + np.uint64(i)] = 0
