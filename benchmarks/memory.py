"""Peak memory, in one unit on every system."""

import resource
import sys


def peak_megabytes(usage: resource.struct_rusage | None = None) -> float:
    """Of a finished child process, or by default of this one."""
    peak = (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)
