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


def dense(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    return X, labels(X @ rng.standard_normal(p), rng)


def one_hot(n, p, unscaled=False, seed=0):
    """16 categorical columns of equal width; with `unscaled`, also an age and an income."""
    rng = np.random.default_rng(seed)
    codes = (rng.integers(p // 16, size=(n, 16)) + np.arange(16) * (p // 16)).astype(np.int32)
    X = sparse.csr_array((np.ones(codes.size), codes.ravel(), np.arange(n + 1, dtype=np.int32) * 16), (n, p))
    y = labels(X @ rng.standard_normal(p), rng)
    if unscaled:
        extra = np.column_stack([rng.integers(18, 80, n), np.round(rng.lognormal(10.5, 0.7, n))])
        X = sparse.hstack([X, sparse.csr_array(extra)], format="csr")
    return X, y


def scattered(n, p, density, seed=0):
    """Standard normal entries at random places."""
    rng = np.random.default_rng(seed)
    X = sparse.random_array((n, p), density=density, format="csr", rng=rng, data_sampler=rng.standard_normal)
    return X, labels(X @ rng.standard_normal(p), rng)


def linear_targets(n, p, seed=0):
    """Gaussian columns, and a linear function of them plus noise with heavy tails."""
    X, rng = gaussians(n, p, seed=seed)[0], np.random.default_rng(seed + 1)
    return X, X @ rng.standard_normal(p) + rng.standard_t(3, n)


def curved_targets(n, p, seed=0):
    """Gaussian columns, and a smooth function of the first three plus normal noise."""
    X, rng = gaussians(n, p, seed=seed)[0], np.random.default_rng(seed + 1)
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] / 2 + 0.3 * rng.standard_normal(n)
