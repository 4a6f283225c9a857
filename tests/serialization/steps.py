"""Tasks that the oracle's tests wire in any shape. None is ever run."""

from collections.abc import Callable

from dagwire import Builder, wiring
from tests.serialization.steps_ref import AnyShapeRef, DocumentedRef, StepsRef

Wire = Callable[[StepsRef], object]


class Steps:
    @Builder.Task
    def number(self) -> int:
        return 1

    @Builder.Task
    def numbers(self) -> list[int]:
        return [1, 2]

    @Builder.Task
    def table(self) -> dict[str, list[int]]:
        return {"rows": [1, 2]}

    @Builder.Task
    def flag(self) -> bool:
        return True

    @Builder.Task
    def add(self, a: int = 0, b: int = 0) -> int:
        return a + b

    @Builder.Task
    def total(self, values: list[int]) -> int:
        return sum(values)

    @Builder.Task
    def keep(self, record: dict[str, str]) -> None:
        pass

    @Builder.Task
    def documented(self) -> None:
        """Loads the *orders*.

        Twice, if need be.
        """


@Builder.Dag(id="oracle")
class AnyShape(Steps):
    @wiring
    def flow(f: AnyShapeRef, wire: Wire) -> None:
        wire(f)


@Builder.Dag
class Documented(Steps):
    """Sales, *daily*."""

    @wiring
    def flow(f: DocumentedRef) -> None:
        f.number()
