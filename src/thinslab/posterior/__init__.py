"""Draws to answers, in the user's units and names."""
