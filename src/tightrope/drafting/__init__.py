"""From a product's policy to a suite about it."""
