"""What release 0.1.0 stored still serves: its report.toml opens, and the JSON has only gained keys."""

import json
from collections import defaultdict
from pathlib import Path

from explain import Costs, Explainer, compare
from explain.report.config import read_config
from tests.samples import explainer, fitted, splits

RELEASE = Path(__file__).parent / "release_0_1"


def reports():
    """With a planted fault, since only then is there a table of segments."""
    boosting, rows = explainer(costs=Costs(miss=3)), splits()[2]
    faulty = rows.assign(busy=rows["busy"].where(rows["price"] < 8, 1))
    return [
        boosting.report(cases="examples"),
        explainer("regression").report(),
        explainer("multiclass").report(),
        Explainer(fitted("boosting")[0], faulty, "busy").report(sections=["errors"]),
        boosting.trace(rows.index[10]).report(),
        compare({"a": boosting, "b": explainer("forest", costs=Costs(miss=3))}).report(),
    ]


def keys_by_path(content, path, found):
    if isinstance(content, dict):
        found[path].update(content)
        for key, part in content.items():
            keys_by_path(part, f"{path}/{key}", found)
    elif isinstance(content, list):
        for part in content:
            keys_by_path(part, f"{path}/*", found)
    return found


def test_the_json_has_only_gained_keys():
    """keys.json is what `keys_by_path` gave for these reports in 0.1.0."""
    now = keys_by_path([json.loads(report.json()) for report in reports()], "", defaultdict(set))
    then = json.loads((RELEASE / "keys.json").read_text("utf-8"))
    assert {path: lost for path, keys in then.items() if (lost := set(keys.split(",")) - now[path])} == {}


def test_a_configuration_opens():
    config = read_config(RELEASE / "report.toml")
    ex = Explainer(fitted("boosting")[0], splits()[2], config.target, **config.explainer)
    report = ex.report(**config.report)
    content = report.to_dict()
    assert (content["format"], content["title"], ex.threshold) == (1, "Horas punta", 0.3)
    assert (content["costs"]["miss"], content["errors"]["by"], "importance" in content) == (3, "hour", False)
    assert "abrir una caja" in report.text()
