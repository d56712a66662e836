"""The moves of a sweep. Each leaves the posterior invariant by itself."""
