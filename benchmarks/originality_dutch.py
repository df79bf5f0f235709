"""The accuracy of `bisociate train` on Dutch expert ratings.

    python benchmarks/originality_dutch.py --data DIR -o FOLDER [--space NAME]

DIR holds aut_nl.csv. The default space needs the `sentence-transformers` extra.
"""

import argparse
from pathlib import Path

from scoring.originality.custom.features import FeatureConfig
from scoring.originality.custom.ratings import read_ratings
from scoring.originality.custom.training import train_model


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--space", default="st:paraphrase-multilingual-MiniLM-L12-v2")
    options = parser.parse_args()
    ratings = read_ratings(options.data / "aut_nl.csv")
    report = train_model(ratings, FeatureConfig("nl", options.space), options.output, objects={})
    for name, figures in report.figures["objects"].items():
        print(
            f"{name}: {figures['distinct_responses']} distinct responses; saved: {figures['best']}"
        )
        for method, scores in figures["methods"].items():
            print(f"  {method}: R² {scores['r2_test']:.3f}, leaking {scores['r2_leaking']:.3f}")


if __name__ == "__main__":
    main()
