"""What was compiled, and what stays in PyTorch."""

import collections
import dataclasses


@dataclasses.dataclass(frozen=True)
class Leftover:
    """An operator that stays in PyTorch."""

    operator: str
    node: str
    reason: str


@dataclasses.dataclass(frozen=True)
class GraphReport:
    """One graph: `kind` is "inference", "forward" or "backward"."""

    kind: str
    target: str
    lowered: int
    # The compiled pieces that the leftovers cut the graph into, and the calls that they make.
    models: int
    calls: int
    leftovers: tuple[Leftover, ...]

    def __str__(self) -> str:
        lines = [
            f"{self.kind} on {self.target}: {self.lowered} operators in {self.calls} calls, "
            f"{len(self.leftovers)} left in PyTorch"
        ]
        counts = collections.Counter((each.operator, each.reason) for each in self.leftovers)
        lines += [f"  {n} x {operator}: {reason}" for (operator, reason), n in counts.items()]
        return "\n".join(lines)


@dataclasses.dataclass
class Report:
    """A backend's graphs, in the order compiled. A backward graph is compiled when first run."""

    graphs: list[GraphReport] = dataclasses.field(default_factory=list)

    @property
    def leftovers(self) -> list[Leftover]:
        return [each for graph in self.graphs for each in graph.leftovers]

    def __str__(self) -> str:
        return "\n".join(map(str, self.graphs)) or "nothing has been compiled"
