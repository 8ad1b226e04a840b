"""Lloyd's algorithm, and the nearest centre."""
