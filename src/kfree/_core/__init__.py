"""The Cython engine: one job a module, and no Python policy."""
