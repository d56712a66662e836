"""From answers to decisions: what to measure next, how much, and whether to trust the model."""
