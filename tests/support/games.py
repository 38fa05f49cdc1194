"""Games from outside the package."""

from pathlib import Path

KUHN = Path(__file__).parents[2] / "examples" / "kuhn_poker.py"
