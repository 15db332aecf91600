"""Digests by which a result can later be matched to its model and data."""

import hashlib

from explain.explanation.bound_model import BoundModel
from explain.inputs.overlap import row_hashes
from explain.memo import once

_DIGITS = 16


@once
def fingerprints(bound: BoundModel) -> dict[str, str]:
    """The data's covers the features and outcomes in row order, whatever the order and types of the columns."""
    digest = hashlib.sha256(row_hashes(bound.data.frame, sorted(bound.features)).tobytes())
    digest.update(bound.data.outcomes.tobytes())
    return {"model": bound.model.fingerprint()[:_DIGITS], "data": digest.hexdigest()[:_DIGITS]}
