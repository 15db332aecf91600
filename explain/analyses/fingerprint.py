"""Digests by which a result can later be matched to its model and data."""

import hashlib

from explain.analyses.study import Study, once
from explain.inputs.overlap import row_hashes

_DIGITS = 16


@once
def fingerprints(study: Study) -> dict[str, str]:
    """The data's covers the features and outcomes in row order, whatever the order and types of the columns."""
    digest = hashlib.sha256(row_hashes(study.data.frame, sorted(study.features)).tobytes())
    digest.update(study.data.outcomes.tobytes())
    return {"model": study.model.fingerprint()[:_DIGITS], "data": digest.hexdigest()[:_DIGITS]}
