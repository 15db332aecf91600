"""How did training go?"""

from dataclasses import dataclass

import pandas as pd

from explain.analyses.result import Result
from explain.analyses.study import Study, once


@dataclass(frozen=True, eq=False)
class Diagnostics(Result):
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame()


@once
def diagnose(study: Study) -> Diagnostics:
    return Diagnostics(study)
