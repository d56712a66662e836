"""From a user's file or frame to numbers."""
