"""Vectors, threads, reading rows, and a tree."""
