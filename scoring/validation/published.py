"""The values printed in Patel, "Measuring Constructive Creativity in AI-Augmented Work"."""

from typing import Any

# By embedding model and pair of measures. Pass rates are proportions of all 42 cells.
ORTHOGONALITY: dict[str, dict[str, dict[str, Any]]] = {
    "OpenAI": {
        "divergence-alignment": {
            "r": (-0.218, -0.249, -0.187), "pass_rate": 0.476, "q": 28.67, "chi_squared": 9.48,
        },
        "divergence-parsimony": {
            "r": (0.070, 0.038, 0.103), "pass_rate": 0.952, "q": 10.0, "chi_squared": 0.43,
        },
        "alignment-parsimony": {"r": (0.004, -0.029, 0.036), "pass_rate": 0.976, "q": 5.0},
        "divergence-recovery": {"pass_rate": 0.810, "q": 24.44},
        "recovery-parsimony": {"pass_rate": 1.0, "q": 0.0},
        "alignment-recovery": {"pass_rate": 0.214},
    },
    "GloVe": {
        "divergence-alignment": {
            "r": (-0.058, -0.090, -0.025), "pass_rate": 0.810, "q": 18.12, "chi_squared": 6.78,
        },
        "divergence-parsimony": {
            "r": (0.230, 0.199, 0.261), "pass_rate": 0.929, "q": 3.0, "chi_squared": 0.01,
        },
        "alignment-parsimony": {"r": (-0.009, -0.041, 0.024), "pass_rate": 1.0, "q": 0.0},
        "divergence-recovery": {"pass_rate": 0.833, "q": 14.26},
        "recovery-parsimony": {"pass_rate": 1.0, "q": 0.0},
        "alignment-recovery": {"pass_rate": 0.190},
    },
}  # fmt: skip

# With OpenAI embeddings, at the 15 s limit.
RAT: dict[str, dict[str, float]] = {
    "h1": {"pearson": 0.016, "spearman": -0.039},
    "h2": {"pearson": -0.071},
    "h3": {"mean": 0.356, "minimum": 0.246, "maximum": 0.498},
}

# One reply for each of 50 items.
JUDGES: dict[str, dict[str, float]] = {
    "GPT-4o-mini": {
        "rating_alignment": 0.495,
        "paired_accuracy": 0.88,
        "solved_exact": 0.32,
        "solved_people": 0.559,
        "solved_alignment": 0.156,
    },
    "Claude Haiku 4.5": {
        "rating_alignment": 0.147,
        "paired_accuracy": 0.84,
        "solved_exact": 0.64,
        "solved_people": 0.428,
        "solved_alignment": 0.052,
    },
}
JUDGES_RATING_AGREEMENT = 0.443
