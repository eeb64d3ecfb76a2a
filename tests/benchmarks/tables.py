"""Seeded data for the benchmarks."""

import numpy as np
from scipy import sparse


def labels(score, rng, wrong=0.1):
    """The sign of a score about its median, with a share of the labels flipped."""
    signs = np.where(score > np.median(score), 1.0, -1.0)
    return np.where(rng.random(len(signs)) < wrong, -signs, signs)


def gaussians(n, p, wrong=0.1, seed=0):
    """Unit-variance columns, of which neighbours have correlation 0.5."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    for j in range(1, p):
        X[:, j] = 0.5 * X[:, j - 1] + 0.75**0.5 * X[:, j]
    return X, labels(X @ rng.standard_normal(p), rng, wrong)


def scaled_columns(n, p):
    X, y = gaussians(n, p)
    return X * np.logspace(-1, 3, p), y


def skewed(n, p, zeros=0.0, seed=0):
    """Like an unscaled table of measurements or counts: log-normal, correlated, of many sizes, with many zeros."""
    rng = np.random.default_rng(seed)
    causes = rng.standard_normal((n, 3)) @ rng.standard_normal((3, p)) / 2 + rng.standard_normal((n, p)) / 2
    X = np.exp(causes * rng.uniform(0.4, 1.2, p)) * (rng.random((n, p)) >= zeros)
    y = labels(np.log1p(X) @ rng.standard_normal(p), rng)
    return np.round(X * np.logspace(-1, 2.5, p), 3), y


def tf_idf(n, p, words, seed=0):
    """Rows of unit length, each with about `words` different words drawn by Zipf's law."""
    rng = np.random.default_rng(seed)
    frequency = 1 / (np.arange(p) + 20)
    drawn = rng.choice(p, (n, words + 3), p=frequency / frequency.sum()).astype(np.int32)
    X = sparse.csr_array(
        (np.ones(drawn.size), drawn.ravel(), np.arange(n + 1, dtype=np.int32) * drawn.shape[1]), (n, p)
    )
    X.sum_duplicates()
    X.data *= 1 + np.log((1 + n) / (1 + np.bincount(X.indices, minlength=p)))[X.indices]
    X.data /= np.repeat(np.sqrt(np.add.reduceat(X.data**2, X.indptr[:-1])), np.diff(X.indptr))
    return X, labels(X @ rng.standard_normal(p), rng)
