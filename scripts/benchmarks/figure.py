"""A figure with its target, and the rounds that it comes from."""
import math
import statistics
from dataclasses import dataclass
from typing import Callable

MIB = 1 << 20


@dataclass
class Figure:
    name: str
    value: float
    least: float = -math.inf
    most: float = math.inf
    spread: str = ""

    def is_met(self) -> bool:
        return self.least <= self.value <= self.most

    def __str__(self) -> str:
        measured = f"{self.name:62} {self.value:9.3f}  {self.spread:26}"
        if (self.least, self.most) == (-math.inf, math.inf):
            return measured.rstrip()
        target = (f"at least {self.least:g}" if self.most == math.inf else
                  f"at most {self.most:g}" if self.least == -math.inf else
                  f"{self.least:g} to {self.most:g}")
        return f"{measured} {target:14} {'met' if self.is_met() else 'MISSED'}"


def median_figure(name: str, values: list[float], least: float = -math.inf,
                  most: float = math.inf) -> Figure:
    return Figure(name, statistics.median(values), least, most,
                  f"rounds {min(values):.3f} to {max(values):.3f}")


def interleaved(rounds: int, *measures: Callable[[], float]) -> list[list[float]]:
    """Each measure's values. They take turns to go first, so that drift favours none."""
    values: list[list[float]] = [[] for _ in measures]
    for number in range(rounds):
        for turn in range(len(measures)):
            index = (number + turn) % len(measures)
            values[index].append(measures[index]())
    return values


def ratios(tops: list[float], bottoms: list[float]) -> list[float]:
    return [top / bottom for top, bottom in zip(tops, bottoms)]


def range_of(values: list[float]) -> str:
    return f"trials {min(values):.3f} to {max(values):.3f}"
