"""Rows and people's labels in, items and figures out."""
