"""The completion track."""
