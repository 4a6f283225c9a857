from dagwire import Builder, wiring

from . import named
from .shapes import EVERYTHING, Everything
from .typed_values_ref import TypedValuesRef


@Builder.Dag(id=named("typed_values"))
class TypedValues:
    @Builder.Task
    def make(self) -> Everything:
        return EVERYTHING

    @Builder.Task
    def show(self, result: Everything, literal: Everything) -> list[str]:
        return [repr(result), repr(literal)]

    @wiring
    def flow(f: TypedValuesRef) -> None:
        f.show(f.make(), EVERYTHING)
