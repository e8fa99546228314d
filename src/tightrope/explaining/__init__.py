"""Which words make a model refuse."""
