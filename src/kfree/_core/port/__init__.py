"""The original's functions, and the helpers that make them fast."""
