"""What a pipeline expects of its source columns."""

from collections.abc import Iterator, Sequence
from typing import Any

from explain.models.pipelines.lineage import Lineage, Opaque, Origin, blend, is_active
from explain.models.readers.base import REFUSALS, is_a
from explain.models.readers.inputs import ExpectedColumn, Inputs
from explain.models.sums import NotATreeSum


class PipelineInputs(Inputs):
    def __init__(self, estimator: Any, steps: Sequence[Any], final: Inputs) -> None:
        super().__init__(estimator)
        self._steps, self._final = steps, final
        self._first = Inputs(self.first_step) if steps else final

    @property
    def names(self) -> tuple[str, ...] | None:
        return self._first.names

    def spelling(self, name: str) -> str:
        return self._first.spelling(name)

    @property
    def width(self) -> int | None:
        return 1 if self.takes_documents else self._first.width

    @property
    def absent(self) -> float:
        return self._first.absent

    @property
    def first_step(self) -> Any:
        return next(_flattened(self._steps), None)

    @property
    def takes_documents(self) -> bool:
        """Whether it starts by counting words, and so takes one column of text and not a table."""
        return is_a(self.first_step, "sklearn", "CountVectorizer", "HashingVectorizer")

    @property
    def later_names(self) -> tuple[str, ...]:
        """The names seen in training by the first step that keeps any."""
        every = [*map(Inputs, _flattened(self._steps)), self._final]
        return next((own.names for own in every if own.names), ())

    def output_names(self) -> list[str] | None:
        """The names of the columns that the last step gives, where every step can name its own."""
        names: Any = self.names
        try:
            for step in self._steps:
                names = step.get_feature_names_out(None if hasattr(step, "feature_names_in_") else names)
        except REFUSALS:
            return None
        return None if names is None else [str(name) for name in names]

    def origins(self, lineage: Lineage, data: Any) -> list[Origin]:
        width = self.width or (1 if data is None or len(data.shape) == 1 else data.shape[1])
        sources = [Origin(frozenset([at]), intact=True) for at in range(width)]
        sample = None if data is None else data.copy if hasattr(data, "copy") else data.clone
        return lineage.through_all(self._steps, sources, sample)

    def columns(self, data: Any = None) -> Sequence[ExpectedColumn]:
        if not self._steps:
            return self._final.columns(data)
        lineage = Lineage()
        try:
            lineage.expect(self.origins(lineage, None), self._final.columns())
        except (Opaque, *REFUSALS):
            pass  # what the steps up to there expect still holds
        return [lineage.expected.get(at, ExpectedColumn()) for at in range(self.width or 0)]

    def intact_sources(self) -> dict[int, int]:
        """For each of the predictor's columns that is a source column unchanged, the position of that source."""
        try:
            origins = self.origins(Lineage(), None)
        except (Opaque, *REFUSALS):
            return {}
        return {at: min(origin.sources) for at, origin in enumerate(origins) if origin.intact}

    def columns_read(self, data: Any = None) -> set[int] | None:
        if data is None and self.width is None:
            return None
        try:
            origins = self.origins(Lineage(), data)
            read = self._final.columns_read()
            return set(blend(origins if read is None else [origins[at] for at in read]).sources)
        except Opaque as opaque:
            return set(opaque.sources)
        except (NotATreeSum, *REFUSALS):
            return None

    @property
    def is_opaque(self) -> bool:
        """Whether it has a step whose workings only probing can show."""
        lineage = Lineage()
        try:
            self.origins(lineage, None)
        except (Opaque, *REFUSALS):
            return True
        return lineage.met_opaque


def _flattened(steps: Sequence[Any]) -> Iterator[Any]:
    for step in filter(is_active, steps):
        yield from _flattened([part for _, part in step.steps]) if is_a(step, "sklearn", "Pipeline") else [step]
