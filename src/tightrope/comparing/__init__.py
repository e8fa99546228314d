"""Two runs, paired prompt by prompt."""
