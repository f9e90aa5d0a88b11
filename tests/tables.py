"""Tables whose truth is known."""

from pathlib import Path

CHURN = Path(__file__).resolve().parents[1] / "examples" / "churn.csv"
MADELON_RELEVANT = {28, 48, 64, 105, 128, 153, 241, 281, 318, 336, 338, 378, 433, 442, 451, 453}
MADELON_RELEVANT |= {455, 472, 475, 493}
