"""Cuts a modular operation into parts, between which Python sees Ctrl-C."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from . import _core
from ._devices import CPU
from ._limbs import LIMB_BITS, from_limbs
from ._operands import Operand

# About as long as a part takes.
PART_SECONDS = 0.4
# Until a part has been timed: products of two limbs a second, on a modest GPU and on one core.
GPU_RATE, CORE_RATE = 1e12, 5e8
FEWEST_ON_A_GPU = 2048
# Lengths are read for a stretch of so many items at a time. Longer parts would be no faster.
GPU_STRETCH, CORE_STRETCH = 2**20, 512
# For a GPU they are sampled. The step is a prime, so that it does not follow a batch's pattern.
GPU_STEP = 251


def products_for(exponent_bits: Any, modulus_bits: Any) -> Any:
    """An item's products of two limbs. The added terms are what short numbers still cost."""
    return 2.5 * (exponent_bits + 1) * (modulus_bits / LIMB_BITS + 8) ** 2


def lengths_of(operand: Operand, items: slice) -> Any:
    """In bits. An array in host memory gives the bits below each row's highest limb that is set."""
    import numpy as np

    if operand.is_shared or len(operand.ints) == 1:
        items = slice(1)
    if operand.array is not None and operand.device == CPU:
        rows = np.from_dlpack(operand.array)[items]
        is_set = np.ones(
            (len(rows), rows.shape[1] + 1), bool
        )  # the last column ends a row of zeros
        np.not_equal(rows[:, ::-1], 0, out=is_set[:, :-1])
        return np.maximum(rows.shape[1] - 1 - is_set.argmax(axis=1), 0) * 8 * rows.itemsize
    ints = operand.ints[items] if operand.array is None else from_limbs(operand.array[items])
    return np.fromiter(map(int.bit_length, ints), np.int64, len(ints))


def products_in_a_part(device: int) -> float:
    """Before any has been timed."""
    return PART_SECONDS * (CORE_RATE * _core.cpu_threads() if device == CPU else GPU_RATE)


def parts_of(
    count: int,
    most_products: float,
    products_of: Callable[[slice], Any],
    device: int,
    most_growth: float,
) -> Iterator[tuple[int, int]]:
    """Yields each part's first item and size. No item costs more than `most_products`.

    However quick the earlier parts were, none is over `most_growth` times as long as the first.
    """
    import numpy as np

    if device == CPU:
        fewest = _core.cpu_threads()
        stretch, step = CORE_STRETCH * fewest, 1
    else:
        fewest, stretch, step = FEWEST_ON_A_GPU, GPU_STRETCH, GPU_STEP

    budget = products_in_a_part(device)
    size = min(max(int(budget / most_products), fewest), 2**30)
    if size >= min(count, stretch // 2):  # long enough, and safe whatever the lengths are
        yield from ((first, min(size, count - first)) for first in range(0, count, size))
        return

    most_budget = most_growth * budget
    # The last part's time says little about items of other lengths, so it limits products too.
    for start in range(0, count, stretch):
        items = min(stretch, count - start)
        sampled = products_of(slice(start, start + items, step))
        edges = np.append(np.arange(0, items, step), items)
        products_before = np.append(0, np.cumsum(sampled * np.diff(edges)))
        first, spent = 0, 0.0
        while first < items:
            affordable = int(np.interp(spent + budget, products_before, edges)) - first
            taken = min(max(min(size, affordable), fewest), items - first)
            began = time.perf_counter()
            yield start + first, taken
            growth = min(PART_SECONDS / (time.perf_counter() - began), 16)
            first += taken
            products = float(np.interp(first, edges, products_before)) - spent
            spent += products
            size, budget = int(taken * growth), min(products * growth, most_budget)
