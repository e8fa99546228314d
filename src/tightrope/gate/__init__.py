"""Whether a run may be released."""
