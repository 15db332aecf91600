"""Which columns count as one, and which cannot change alone."""

from collections.abc import Iterable

from explain.inputs.linked import Wave
from explain.wording.words import Words

_MOST_SETS = 4


def linked_note(w: Words) -> str | None:
    linkage = w.problem.columns.linkage
    sets = []
    for name, members in linkage.members.items():
        kind = "wave" if isinstance(linkage.combined_as(name), Wave) else "set"
        sets.append(w(f"linked.{kind}", feature=w.columns.names([name]), members=w.columns.names(members, most=3)))
    return w("linked.one", len(sets), sets=w.join(sets, most=_MOST_SETS)) if sets else None


def tied_note(w: Words, key: str, features: Iterable[str] | None = None) -> str | None:
    """About those of `features`, by default all, that are lags, totals or ratios of others."""
    tied = [name for names in w.problem.columns.linkage.tied for name in names]
    shown = tied if features is None else [name for name in features if name in tied]
    return w(f"linked.tied.{key}", len(shown), features=w.columns.names(shown)) if shown else None
