"""Column arithmetic, problems, and equations found in text. Standard library only."""
