"""What is believed before the data: a file per prior, and the distributions of their hyperparameters."""
