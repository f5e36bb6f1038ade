from pathlib import Path

EDITORS = Path(__file__).parents[2] / "editors"
