"""THESEUS-PP. `model.py` states the mathematics, and `superpose.py` shows the whole path."""
