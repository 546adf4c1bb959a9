"""prodmod."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _core
from ._compilation import never_compiled
from ._frameworks import concrete, framework_of
from ._limbs import LIMB_BITS, as_words
from ._modular_call import Call, NoInverseError, Rows
from ._modular_parts import products_for, products_in_a_part
from ._operands import Operand, width_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@never_compiled
def prodmod(
    values: Any,
    modulus: Any,
    exponents: Any = None,
    offsets: Any = None,
    *,
    device: object = None,
    signed: bool = False,
) -> Any:
    """Returns the product of the values, or of their powers, modulo the modulus.

    Args:
        values, exponents: a number for each term, or one for all, in any form that `powmod` takes.
            If the segments are equally long, either may have just one segment's, which all use.
        modulus: one number, or one for each segment.
        offsets: where each segment starts, and then where the last ends. They rise from 0 to the
            number of terms. By default there is one segment.
        device, signed: as for `powmod`.

    Returns:
        A number, or with offsets a list of them; or else an array of limbs, as `powmod` does. An
        empty product is 1.

    Raises:
        NoInverseError: if a value with a negative exponent has no inverse. Its index is the
            segment's.
    """
    x, moduli = Operand(values, "values"), Operand(modulus, "modulus")
    y = None if exponents is None else Operand.of_exponents(exponents, signed)
    call = Call("prodmod", [x], y, moduli, device)
    edges = _edges_of(offsets, call.operands[:-1])
    segments = len(edges) - 1
    if not moduli.is_shared and moduli.count != segments:
        raise ValueError(f"the lengths differ: modulus has {moduli.count}, for {segments} segments")
    if not call.arrays and x.is_out_of_range():
        _reduce_values(x, moduli, edges)

    inputs = call.inputs()
    rows, view = call.new_rows(segments, width_of(inputs[-1]))
    _Product(call, inputs, edges).run(view)
    results = call.answer(rows, offsets is None)
    if (index := call.first_failure) >= 0:
        where = "" if offsets is None else f" in segment {index}"
        raise NoInverseError(
            f"a value{where} with a negative exponent has no inverse", index, results
        )
    return results


def _edges_of(offsets: Any, factors: list[Operand]) -> NDArray[np.int64]:
    import numpy as np

    counts = {x.name: x.count for x in factors if not x.is_shared}
    terms = max(counts.values(), default=1)
    edges = as_words([0, terms] if offsets is None else concrete(offsets, "offsets"), "offsets")
    if len(edges) == 0 or edges[0] != 0 or edges[-1] != terms:
        raise ValueError(f"offsets must start with 0 and end with the number of terms, {terms}")
    lengths = np.diff(edges)
    if (lengths < 0).any():
        raise ValueError(f"offsets[{int((lengths < 0).argmax()) + 1}] is less than the one before")
    if any(count != terms and (lengths != count).any() for count in counts.values()):
        listed = " and ".join(f"{name} has {count}" for name, count in counts.items())
        raise ValueError(f"the lengths differ: {listed}")
    return edges


def _reduce_values(values: Operand, moduli: Operand, edges: NDArray[np.int64]) -> None:
    if len(moduli.ints) == 1:
        values.ints = [value % moduli.ints[0] for value in values.ints]
        return
    values.ints = [
        values.ints[term % len(values.ints)] % modulus
        for segment, modulus in enumerate(moduli.ints)
        for term in range(edges[segment], edges[segment + 1])
    ]


class _Product:
    """Goes in parts of whole segments. A segment that is too long for one goes in slices."""

    def __init__(self, call: Call, inputs: list[_core.Array], edges: NDArray[np.int64]) -> None:
        *self.factors, self.moduli = inputs
        self.call, self.edges = call, edges
        bits = width_of(inputs[1]) * LIMB_BITS if len(self.factors) == 2 else 0
        each = products_for(bits / 3, width_of(self.moduli) * LIMB_BITS)
        self.most_terms = max(int(products_in_a_part(call.device) / each), 1)

    def run(self, results: _core.Array) -> None:
        import numpy as np

        work = self.edges + np.arange(len(self.edges))  # an empty segment costs something too
        first = 0
        while first < results.shape[0]:
            end = int(work.searchsorted(work[first] + self.most_terms, "right")) - 1
            if end > first:
                self._run_segments(first, end, (results, first, end - first))
            else:
                self._run_slices(first, (results, first, 1))
            first = max(end, first + 1)

    def _terms(self, first: int, count: int) -> list[Rows]:
        """Of an operand that the segments share, at most one segment's."""
        return [
            (x, first % x.shape[0], min(count, x.shape[0]))
            if 1 < x.shape[0] < self.edges[-1]
            else (x, first, count)
            for x in self.factors
        ]

    def _run_segments(self, first: int, end: int, results: Rows) -> None:
        import numpy as np

        edges = self.edges[first : end + 1] - self.edges[first]
        is_even = (np.diff(edges) == edges[1]).all()
        offsets = None if is_even else framework_of(type(edges)).view(edges, "offsets")
        terms = self._terms(int(self.edges[first]), int(edges[-1]))
        self.call.run([*terms, (self.moduli, first, end - first), results], offsets)

    def _run_slices(self, segment: int, result: Rows) -> None:
        end = int(self.edges[segment + 1])
        starts = range(self.edges[segment], end, self.most_terms)
        modulus = self.moduli, segment, 1
        _, products = self.call.new_rows(len(starts), width_of(self.moduli))
        for index, start in enumerate(starts):
            terms = self._terms(start, min(self.most_terms, end - start))
            self.call.run([*terms, modulus, (products, index, 1)])
        self.call.run([(products, 0, len(starts)), modulus, result])
