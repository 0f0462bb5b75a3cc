"""A packing's residues and their alternatives, tied to the viewer."""

from typing import Any

from pymol.Qt import QtGui, QtWidgets

from packpose.plugin import pack_rotamer, pack_undo, pack_view
from packpose.plugin.colours import rows_selection
from packpose.plugin.drawing import dashes, show_preview, sticks
from packpose.plugin.packed_views import binding_effects
from packpose.plugin.reading import whole
from packpose.plugin.records import PackingRecord

from .form import choice
from .panel import Panel
from .table import Table

TRIAL, CLASH, HYDROGEN_BOND = (0.2, 0.9, 0.9), (1.0, 0.15, 0.15), (1.0, 1.0, 0.4)
_VIEWS = [
    ("Before and after", "both"),
    ("After", "after"),
    ("Before", "before"),
    ("Side by side", "side_by_side"),
]
_COLOURS = [("By variance", "variance"), ("By probability", "probability"), ("By change", "change")]
_SHARED = {
    "Rotamer": "The nearest Dunbrack rotamer",
    "χ (°)": "The side chain's torsion angles",
    "P": "The probability that every χ is within 20° of the truth",
}
_RESIDUE_COLUMNS = {
    "Residue": "Chain, type and number",
    **_SHARED,
    "Var. (Å²)": "The variance of the moving atoms",
    "Δ (Å)": "The RMSD from the input's side chain",
    "Clashes": "Overlaps of more than 0.6 Å",
    "Note": "Whether binding moves or locks it, and whether the input's side chain is unlikely",
}
_ALTERNATIVE_COLUMNS = {
    "No.": "As pack_rotamer counts them",
    **_SHARED,
    "Clashes": "With the neighbours as they are now; shown in red",
    "H-bonds": "N or O atoms 2.4 to 3.5 Å apart; shown in yellow",
}


class PackingPanel(Panel):
    record: PackingRecord

    def __init__(self, pymol: Any) -> None:
        super().__init__(pymol)
        self.view = choice(
            _VIEWS, "both", "The input's side chains are thin and grey. F flips between before and after."
        )
        self.colouring = choice(_COLOURS, "variance", "What the packed side chains are coloured by.")
        self.search = QtWidgets.QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.residues, self.alternatives = Table(_RESIDUE_COLUMNS), Table(_ALTERNATIVE_COLUMNS)
        self.accept = self.button(
            "Acce&pt", "Take the chosen alternative, and repack the neighbours.", self._accept
        )
        self.undo = self.button(
            "&Undo", "Take back the last accepted alternative.", lambda: self.ask(pack_undo, name=self.name)
        )
        export = self.button(
            "E&xport…", "Save the table as CSV.", lambda: self.save(".csv", "Tables (*.csv)")
        )
        self.add_row(self.view, self.colouring, self.search)
        self.rows.addWidget(self.residues, 2)
        self.rows.addWidget(QtWidgets.QLabel("Alternatives (← and → step through them)"))
        self.rows.addWidget(self.alternatives, 1)
        self.add_row(self.accept, self.undo, export)

        self._shown: tuple[object, int] = (None, 0)  # the packing, and which of its models
        self._picked: list[int] = []
        self.view.activated.connect(
            lambda *_: self.ask(pack_view, name=self.name, show=self.view.currentData())
        )
        self.colouring.activated.connect(
            lambda *_: self.ask(pack_view, name=self.name, color=self.colouring.currentData())
        )
        self.search.textChanged.connect(self.residues.filter)
        self.residues.chosen.connect(self._show_residue)
        self.alternatives.chosen.connect(self._show_alternative)
        keys = {
            "F": lambda: self.ask(pack_view, name=self.name, show="flip"),
            "Left": lambda: self._step(-1),
            "Right": lambda: self._step(1),
        }
        for key, action in keys.items():
            QtWidgets.QShortcut(QtGui.QKeySequence(key), self).activated.connect(action)

    def refresh(self, name: str, record: PackingRecord) -> None:
        """Follows the result, its current state, and the user's picks in the viewer."""
        is_same, self.name, self.record = name == self.name, name, record
        self.view.setCurrentIndex(self.view.findData(record.view))
        self.colouring.setCurrentIndex(self.colouring.findData(record.colouring))
        self.undo.setEnabled(len(record.history) > 1)
        index = min(max(self.pymol.get_state(), 1), len(record.packing.models)) - 1
        if self._shown[0] is not record.packing or self._shown[1] != index:
            self._shown, row = (record.packing, index), self.residues.row if is_same else -1
            self._fill(index)
            self.residues.choose(row)
            self._show_residue(row)
        self._follow_pick()

    def _fill(self, index: int) -> None:
        review = self.record.review(index)
        measures = review.change.tolist(), review.clashes.tolist(), binding_effects(self.record, index)
        self.residues.fill(
            [
                (
                    str(one.residue),
                    one.rotamer,
                    _angles(one.chi),
                    one.probability,
                    one.variance,
                    change,
                    clashes,
                    _note(effect, one.is_doubted),
                )
                for one, change, clashes, effect in zip(review.packed.residues, *measures, strict=True)
            ]
        )

    def _follow_pick(self) -> None:
        """A click on the input counts too, since its atoms lie where the result's do."""
        picked: list[int] = []
        for selection in self.pymol.get_names("selections", enabled_only=1)[:1]:
            results = " or ".join(map(whole, self._objects()))
            near = f"({results}) within 0.01 of ((byres {whole(selection)}) and name CA)"
            self.pymol.iterate(near, "picked.append(numeric_type - 1)", space={"picked": picked})
        if newly := [row for row in picked if row >= 0 and row not in self._picked]:
            self.search.clear()
            self.residues.choose(newly[-1])
        self._picked = picked

    def _objects(self) -> list[str]:
        return [name for name in self.record.names if name in self.pymol.get_names("objects")]

    def _selection(self, row: int) -> str:
        return " or ".join(rows_selection(name, [row]) for name in self._objects())

    def _show_residue(self, row: int) -> None:
        review = self.record.review(self._shown[1])
        others = review.packed.residues[row].alternatives if row >= 0 else ()
        self._trials = [review.trial(row, other.chi) for other in others]
        self.alternatives.fill(
            [
                (
                    number,
                    other.rotamer,
                    _angles(other.chi),
                    other.probability,
                    len(trial.clashes),
                    len(trial.hydrogen_bonds),
                )
                for number, (other, trial) in enumerate(zip(others, self._trials, strict=True), 1)
            ]
        )
        self._show_alternative(-1)
        if row >= 0:
            self.pymol.zoom(self._selection(row), 4, self._shown[1] + 1, animate=0.3)
            self.log(f"zoom {self._selection(row)}, 4")

    def _show_alternative(self, number: int) -> None:
        self.accept.setEnabled(number >= 0 and len(self.record.packing.models) == 1)
        shapes = []
        if number >= 0:
            trial = self._trials[number]
            shapes = (
                sticks(trial.bonds, 0.15, TRIAL)
                + sticks(trial.clashes, 0.1, CLASH)
                + dashes(trial.hydrogen_bonds, HYDROGEN_BOND)
            )
        show_preview(self.pymol, shapes)

    def _step(self, step: int) -> None:
        if self.residues.row >= 0:
            self.alternatives.choose((self.alternatives.row + step) % len(self._trials))

    def _accept(self) -> None:
        self.ask(pack_rotamer, selection=self._selection(self.residues.row), number=self.alternatives.row + 1)


def _angles(chi: tuple[float, ...]) -> str:
    return " ".join(f"{angle:.0f}" for angle in chi)


def _note(binding: str, is_doubted: bool) -> str:
    return ", ".join(filter(None, [binding, "input unlikely" * is_doubted]))
