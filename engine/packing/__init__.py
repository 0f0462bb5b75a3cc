"""Side-chain packing. `pack.py` shows the whole path from a structure to a result."""
