"""Large inputs: cut space into tiles, search each, and mend the seams."""
