"""The built-in reader of clinical advice."""
