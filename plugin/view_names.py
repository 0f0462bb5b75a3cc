"""The names of the views, apart from their code, so that tab completion loads nothing."""

PACKING_VIEWS = ("both", "after", "before", "side_by_side", "flip")
PACKING_COLOURS = ("variance", "probability", "change")
SUPERPOSITION_VIEWS = ("ensemble", "putty", "side_by_side")
SUPERPOSITION_EXTRAS = ("mean", "core", "domains", "motion")
