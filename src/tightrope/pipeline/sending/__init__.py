"""Gets requests to a model: scheduling, throttling and batches."""
