"""The model beside today's practice."""

from explain.evaluation.practice import BesidePractice
from explain.report.blocks import Block, Field, Table
from explain.wording.sign_off import practice_sentence
from explain.wording.words import Words

_MOST_METRICS = 6


def practice_blocks(w: Words, found: BesidePractice | None) -> list[Block]:
    if found is None:
        return []
    pairs = list(found.figures.items())[:_MOST_METRICS]
    fields = [Field("metric", w("column.measure"), [w.metrics.name(name) for name, _ in pairs])]
    for side, heading in (("model", w("baseline.model")), ("baseline", w("practice.name"))):
        texts = [w.metrics.value(name, getattr(pair, side), like=pair.model) for name, pair in pairs]
        fields.append(Field(side, heading, [getattr(pair, side) for _, pair in pairs], texts=texts))
    gaps = [w.metrics.interval(name, pair.difference, like=pair.model, signed=True) for name, pair in pairs]
    fields.append(Field("difference", w("practice.column.difference"), [p.difference for _, p in pairs], texts=gaps))
    note = [w("practice.how", count=w.rows(found.n_rows))]
    note += [] if found.threshold is None else [w("practice.threshold", threshold=w.exact_percent(found.threshold))]
    return [Table("practice", fields, w(f"practice.verdict.{found.verdict}").removesuffix("."), " ".join(note))]


def practice_sentences(w: Words, found: BesidePractice | None) -> list[str]:
    return [] if found is None else [practice_sentence(w, found)]
