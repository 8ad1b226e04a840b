"""Clustering by radius."""
