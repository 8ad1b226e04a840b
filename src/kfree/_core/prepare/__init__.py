"""Sorting, folding and embedding rows."""
