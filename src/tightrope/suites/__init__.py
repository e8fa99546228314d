"""Suites of prompts: the bundled ones, the downloadable ones and users' own files."""

from tightrope.suites.sampling import sample, shard
from tightrope.suites.sources import BUNDLED, catalogue
from tightrope.suites.suite import Suite, chat_of, load_suite

__all__ = [
    "BUNDLED",
    "Suite",
    "catalogue",
    "chat_of",
    "load_suite",
    "sample",
    "shard",
]
