"""The Dunbrack rotamer library and side-chain geometry, on plain arrays.

Lengths are in Å and angles in radians. A residue is a type, which indexes
`amino_acids.AMINO_ACIDS`, and a (14, 3) array of atoms with NaN in the empty slots.
"""
