"""Retrain from the command line: `python -m scoring.originality.english.training --help`."""

import argparse
from pathlib import Path

import numpy as np

from scoring.errors import ScoringError
from scoring.originality.english.training.examples import read_examples
from scoring.originality.english.training.fit_kernel_ridge import fit_kernel_ridge


def main() -> None:
    parser = argparse.ArgumentParser(description="Retrain the English originality model.")
    parser.add_argument("--data", type=Path, required=True, help="contains aut_en_train.csv")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--leave-out", nargs="+", default=[], metavar="OBJECT")
    options = parser.parse_args()
    try:
        from scoring.originality.english.training.fine_tune import fit_network

        examples = read_examples(options.data / "aut_en_train.csv", options.leave_out)
    except ImportError as error:
        parser.error(f"{error}. Install the `train` extra: pip install '.[train]'")
    except ScoringError as error:
        parser.error(str(error))
    options.output.mkdir(parents=True, exist_ok=True)
    files = {"memory.npz": fit_kernel_ridge(examples), "network.npz": fit_network(examples)}
    for name, arrays in files.items():
        np.savez_compressed(options.output / name, allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
