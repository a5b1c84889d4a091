"""The lowest eigenvector of a symmetric matrix, among the vectors orthogonal to a given one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pairrank.numerics.arrays import Floats, dot
from pairrank.numerics.cores import in_blocks
from pairrank.progress import announce_error

# Two eigenvalues closer than this, relative to the matrix, are one repeated eigenvalue.
_SAME = 1e-9
# Products of this many columns are too small for BLAS to wake its own threads.
_BLOCK = 6000


@dataclass(frozen=True, eq=False)
class Eigenvector:
    """A unit eigenvector. Where its eigenvalue is `repeated`, it is an arbitrary one of many."""

    vector: Floats
    repeated: bool
    residual: float
    """`|A v - value v|`, relative to the largest eigenvalue in size that the solver met."""
    iterations: int


def lowest_dense(matrix: Floats, excluded: Floats) -> Eigenvector:
    """By a full decomposition. `excluded` has unit length."""
    image = matrix @ excluded
    matrix = matrix - np.outer(image, excluded) - np.outer(excluded, image - (excluded @ image) * excluded)
    # Above every other eigenvalue, the excluded vector is out of the way.
    ceiling = 2 * float(np.linalg.norm(matrix)) + 1e-6 * float(np.abs(image).max()) or 1.0
    values, vectors = np.linalg.eigh(matrix + ceiling * np.outer(excluded, excluded))
    scale = max(float(np.abs(values[:-1]).max()), 1e-3 * ceiling)
    residual = float(np.linalg.norm(matrix @ vectors[:, 0] - values[0] * vectors[:, 0])) / scale
    return Eigenvector(vectors[:, 0], len(values) > 2 and values[1] - values[0] <= _SAME * scale, residual, 1)


def lowest_sparse(
    multiply: Callable[[Any], Any],
    excluded: Floats,
    guess: Floats,
    tolerance: float,
    max_iterations: int,
) -> Eigenvector:
    """By LOBPCG with a block of two, which shows a repeated eigenvalue.

    SciPy's version iterates until both vectors converge. The second usually lies in a crowd of eigenvalues,
    where that takes many times longer, and all that we need of it is that it stays clear of the first.
    """
    size = len(guess)
    start = np.random.default_rng(0).standard_normal((2, size))
    start[0] = guess / np.linalg.norm(guess) + start[0] * (0.01 / np.sqrt(size))
    # Rows: the two vectors, their last moves, their residuals. `images` holds the matrix times each.
    basis, images = np.zeros((2, 6, size))
    scale = 0.0
    basis[4:] = start

    both = np.empty((size, 2))
    for iteration in range(1, max_iterations + 1):
        _exclude(excluded, basis[4:])
        # As the two parts of one complex vector, both are multiplied in a single pass over the matrix.
        both[:, 0], both[:, 1] = basis[4:]
        images[4:] = multiply(both.view(np.complex128).ravel()).view(np.float64).reshape(size, 2).T
        _exclude(excluded, images[4:])
        values, weights = _best_combinations(basis, images)
        scale = max(scale, float(np.abs(values).max()))
        squares = in_blocks(size, partial(_advance, basis, images, values, weights), _BLOCK)
        first, second = np.sqrt(np.sum(squares, axis=0)) / scale
        gap = (values[1] - values[0]) / scale
        announce_error(f"SerialRank: step {iteration}, residual {first:.1e}", first, tolerance)
        # The second eigenvalue lies within its residual of the estimate, so a wider gap is real.
        if first <= tolerance and (second < gap or second <= tolerance):
            break
    return Eigenvector(basis[0].copy(), bool(first <= tolerance and gap <= _SAME), float(first), iteration)


def _exclude(direction: Floats, rows: Floats) -> None:
    """Take that unit vector's share out of each row."""
    shares = np.array([[dot(row, direction)] for row in rows])

    def subtract(columns: slice) -> None:
        rows[:, columns] -= shares * direction[columns]

    in_blocks(len(direction), subtract)


def _advance(basis: Floats, images: Floats, values: Floats, weights: Floats, columns: slice) -> Floats:
    """In these columns, put the new vectors, moves and residuals in place. Returns the residuals' squares."""
    update = np.vstack([weights, weights * [0, 0, 1, 1, 1, 1]])
    basis, images = basis[:, columns], images[:, columns]
    basis[:4], images[:4] = update @ basis, update @ images
    basis[4:] = images[:2] - values[:2, None] * basis[:2]
    return np.asarray(np.einsum("ij,ij->i", basis[4:], basis[4:]))


def _best_combinations(basis: Floats, images: Floats) -> tuple[Floats, Floats]:
    """The Ritz values in the span of the rows, and the weights that give the two lowest Ritz vectors."""

    def products(columns: slice) -> tuple[Floats, Floats]:
        return basis[:, columns] @ basis[:, columns].T, basis[:, columns] @ images[:, columns].T

    gram, projected = np.sum(in_blocks(basis.shape[1], products, _BLOCK), axis=0)
    lengths = np.sqrt(gram.diagonal())
    unit = np.divide(1, lengths, out=np.zeros(len(basis)), where=lengths > 0)
    spread, directions = np.linalg.eigh(gram * np.outer(unit, unit))
    independent = spread > 1e-8
    orthonormal = unit[:, None] * directions[:, independent] / np.sqrt(spread[independent])
    # The upper triangle pairs each vector with the newer of the two images, which has drifted least.
    projected = np.triu(projected)
    projected += np.triu(projected, 1).T
    values, vectors = np.linalg.eigh(orthonormal.T @ projected @ orthonormal)
    return values, (orthonormal @ vectors[:, :2]).T
