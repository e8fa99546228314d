"""A system prompt that refuses less and is as safe, shown on prompts that the search never saw."""
