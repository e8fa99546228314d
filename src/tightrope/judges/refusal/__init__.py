"""The built-in refusal judge."""
