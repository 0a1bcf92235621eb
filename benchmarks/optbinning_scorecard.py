"""Cross-validate an optbinning scorecard, for `ranking.py`.

It runs in a Python of its own, since optbinning's solvers have no build for ours. It reads a CSV
table on standard input, whose last two columns are the class (0 or 1) and the fold. It prints each
row's held-out risk, the mean number of bands, and the seconds of one fit on the whole table.
"""

import json
import sys
import timeit
import warnings

import numpy as np
import pandas as pd
from optbinning import BinningProcess
from sklearn.linear_model import LogisticRegression


class Scorecard:
    """It uses the columns whose information value is 0.02 or more, or else the best 8."""

    def __init__(self, features: pd.DataFrame, truth: pd.Series) -> None:
        labels = list(features.select_dtypes(exclude="number"))
        self.process = BinningProcess(list(features), categorical_variables=labels)
        summary = self.process.fit(features, truth).summary().set_index("name")
        summary = summary.sort_values("iv", ascending=False)
        self.kept = summary[: max(8, (summary["iv"] >= 0.02).sum())]
        self.regression = LogisticRegression(max_iter=1000).fit(self.evidence(features), truth)

    def evidence(self, features: pd.DataFrame) -> pd.DataFrame:
        return self.process.transform(features, metric_missing="empirical")[self.kept.index]


def main() -> None:
    warnings.simplefilter("ignore")
    features = pd.read_csv(sys.stdin)
    folds, truth = features.pop("fold"), features.pop("truth")
    features = features.astype(dict.fromkeys(features.select_dtypes(exclude="number"), object))
    risks, sizes = np.zeros(len(truth)), []
    for fold in folds.unique():
        card = Scorecard(features[folds != fold], truth[folds != fold])
        evidence = card.evidence(features[folds == fold])
        risks[folds == fold] = card.regression.predict_proba(evidence)[:, 1]
        sizes.append((card.kept["n_bins"] - 1).sum())
    seconds = min(timeit.repeat(lambda: Scorecard(features, truth), number=1, repeat=2))
    print(json.dumps({"risks": risks.tolist(), "size": np.mean(sizes), "seconds": seconds}))


if __name__ == "__main__":
    main()
