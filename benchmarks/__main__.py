"""python -m benchmarks SUITE [WORD ...] runs the jobs whose names have one of the words."""

import argparse
import importlib

SUITES = {
    "targets": "the headline jobs against their fastest peers",
    "grid": "every score and selector on every shape, content, input form and interface",
    "scaling": "two cores against one, and ten times the rows or columns",
    "startup": "import, --help, compilation and the report, as whole processes",
    "large": "a 5 GB Parquet file and a 100,000 x 200,000 sparse matrix",
    "quality": "the lists against those of other tools, on held-out rows",
    "kinds": "the Cox score, and select for each kind of target",
    "production": "information value, drift and elimination by SHAP",
    "wrappers": "the linear models on categories, twins, many classes and two cores",
    "pvalues": "the cost of p-values that hold, and their levels",
    "conditional": "conditional tests beside ipss and hidimstat, faint effects, wide tables",
    "booster": "the booster beside LightGBM with the same trees",
    "honesty": "the estimate against the truth, and noise",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "suite", choices=SUITES, help="; ".join(f"{k}: {v}" for k, v in SUITES.items())
    )
    parser.add_argument("words", nargs="*")
    arguments = parser.parse_args()
    importlib.import_module(f"benchmarks.{arguments.suite}").main(arguments.words)
