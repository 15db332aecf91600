"""A peer's whole script, from a saved model to a report: `python -m benchmarks.report_script TOOL CASE OUTPUT`

With `fit` as the tool it saves the case instead, since a peer's scikit-learn may not open ours. With `files` it
writes the model and rows that our command line takes.
"""

import pickle
import sys
from pathlib import Path

from benchmarks.shapes import SHAPES, Case


def files(case: Case, model: str, rows: str, train: str) -> None:
    Path(model).write_bytes(pickle.dumps(case.model))
    case.X.assign(y=case.y).to_csv(rows, index=False)
    case.X_train.assign(y=case.y_train).to_csv(train, index=False)


def shapash(case: Case, output: str) -> None:
    from shapash import SmartExplainer

    explainer = SmartExplainer(model=case.model)
    explainer.compile(x=case.X, y_target=case.y)
    explainer.generate_report(output, x_train=case.X_train, y_train=case.y_train, y_test=case.y)


def explainerdashboard(case: Case, output: str) -> None:
    from explainerdashboard import ClassifierExplainer, ExplainerDashboard

    # Its two slowest tabs are off, to its advantage. Our report keeps its interactions and its tree.
    explainer = ClassifierExplainer(case.model, case.X, case.y)
    ExplainerDashboard(explainer, shap_interaction=False, decision_trees=False).save_html(output)


if __name__ == "__main__":
    tool, path, *rest = sys.argv[1:]
    if tool == "fit":
        SHAPES[rest[0]].fit().save(Path(path))
    else:
        tools = {"files": files, "shapash": shapash, "explainerdashboard": explainerdashboard}
        tools[tool](Case.load(Path(path)), *rest)
