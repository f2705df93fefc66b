"""Many numbers at one point, with their slopes there. Each generator is put at the point once, not once a number."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flint import fmpq

from verify.exact.numbers import ZERO, Number, Point, derivative, number, substitute

if TYPE_CHECKING:
    from sympy import Symbol

    from verify.exact.ring import Ring


class Placement:
    def __init__(self, point: Point) -> None:
        self.point = point
        self._images: dict[tuple[Ring, int], Number] = {}
        self._rates: dict[tuple[Ring, int], dict[Symbol, Number]] = {}

    def value(self, x: Number) -> Number:
        if isinstance(x, fmpq) or self.point.keys().isdisjoint(x.symbols):
            return x
        images: list[Number] = [ZERO] * len(x.ring.bases)
        for i in x.used:
            if (x.ring, i) not in self._images:
                self._images[x.ring, i] = number(x.ring.power(i, 1), self.point)
            images[i] = self._images[x.ring, i]
        try:
            return x.evaluate(images)
        except ZeroDivisionError:
            return substitute(x, self.point)  # It words the error.

    def slopes(self, x: Number) -> dict[Symbol, Number]:
        """The derivative by each symbol of x, by the chain rule."""
        if isinstance(x, fmpq):
            return {}
        result: dict[Symbol, Number] = dict.fromkeys(sorted(x.symbols, key=lambda symbol: symbol.name), ZERO)
        for i in x.used:
            if rates := self._rates_of(x.ring, i):
                partial = self.value(x.partial(i))
                for symbol, rate in rates.items():
                    result[symbol] += partial * rate
        return result

    def _rates_of(self, ring: Ring, i: int) -> dict[Symbol, Number]:
        if (ring, i) not in self._rates:
            generator, symbols = number(ring.power(i, 1)), ring.bases[i].free_symbols
            self._rates[ring, i] = {symbol: self.value(derivative(generator, symbol)) for symbol in symbols}
        return self._rates[ring, i]
