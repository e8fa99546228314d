"""The built-in labeller of an answer's manner."""
