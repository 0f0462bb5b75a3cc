"""The tab for packing side chains."""

from typing import Any

from pymol import CmdException
from pymol.Qt import QtCore, QtWidgets

from packpose.engine.errors import PackposeError
from packpose.engine.packing.options import MOST_SAMPLES, PackOptions
from packpose.plugin import pack_interface, pack_mutation, pack_sidechains
from packpose.plugin.reading import chain_selection, whole
from packpose.rotamers.amino_acids import AMINO_ACIDS

from .form import Form, choice
from .request import Request

_CHECKED, _UNCHECKED = QtCore.Qt.CheckState.Checked, QtCore.Qt.CheckState.Unchecked
_SCOPES = [
    ("Interfaces between all its chains", "chains"),
    ("The interface between two sides", "sides"),
    ("All its side chains", "residues"),
    ("Mutate it, and repack around it", "mutation"),
]
_METHODS = [("Distribution over χ", "distribution"), ("As published: two atoms", "paper")]
_EFFORTS = [("Draft", 0), ("Fast", 1), ("Standard", 2), ("Thorough", 3)]


class PackForm(Form):
    action = "&Pack"
    remembered = (
        "more",
        "method",
        "effort",
        "relax",
        "with_partner",
        "avoid_waters",
        "binding",
        "check_input",
    )

    def __init__(self, pymol: Any) -> None:
        super().__init__(pymol)
        self.input.setToolTip("An object, or any selection: sele is what you have clicked on.")
        self.scope = choice(
            _SCOPES, "chains", "An interface residue has a heavy atom within 5 Å of the partner."
        )
        self.sides = (QtWidgets.QListWidget(), QtWidgets.QListWidget())
        self._side_lists = QtWidgets.QWidget()
        columns = QtWidgets.QGridLayout(self._side_lists)
        columns.setContentsMargins(0, 0, 0, 0)
        for column, (title, side) in enumerate(zip(("One side", "The other side"), self.sides, strict=True)):
            side.setMaximumHeight(130)
            side.itemChanged.connect(self._keep_sides_apart)
            columns.addWidget(QtWidgets.QLabel(title), 0, column)
            columns.addWidget(side, 1, column)
        self.main.addRow("&Structure", self.input)
        self.main.addRow("&Residues", self.scope)
        self.main.addRow(self._side_lists)
        self.mutant = choice(
            [(acid.name, acid.name) for acid in AMINO_ACIDS[:20]], "ALA", "The new amino acid."
        )
        self.main.addRow("Mutate t&o", self.mutant)
        self.hint = QtWidgets.QLabel(wordWrap=True, textFormat=QtCore.Qt.TextFormat.PlainText)
        self.main.addRow(self.hint)

        self.context = QtWidgets.QLineEdit(
            placeholderText="none", toolTip="Atoms of other objects, such as a ligand."
        )
        self.effort = choice(_EFFORTS, PackOptions.effort, "How many times the network looks at the atoms.")
        self.method = choice(_METHODS, PackOptions.method, "The published read-out is less accurate.")
        self.samples = QtWidgets.QSpinBox(
            maximum=MOST_SAMPLES, specialValueText="None: the likeliest packing"
        )
        self.samples.setToolTip("Draw this many packings, as the states of the result.")
        self.relax = QtWidgets.QCheckBox("Relax rotamers and resolve clashes", checked=True)
        self.relax.setToolTip("Off gives the Dunbrack library's exact angles.")
        self.with_partner = QtWidgets.QCheckBox("Let each side see its partner", checked=True)
        self.with_partner.setToolTip("Off packs each side of the interface as if it were alone.")
        self.avoid_waters = QtWidgets.QCheckBox(
            "Avoid waters", checked=True, toolTip="Waters are kept either way."
        )
        self.binding = QtWidgets.QCheckBox("Compare with and without the partner")
        self.binding.setToolTip("Finds the side chains that binding moves or locks.")
        self.check_input = QtWidgets.QCheckBox("Check the input's side chains")
        self.check_input.setToolTip(
            "Finds those that the network thinks unlikely: candidates for modelling errors."
        )
        self.options.addRow("&Context", self.context)
        self.options.addRow("Me&thod", self.method)
        self.options.addRow("&Effort", self.effort)
        self.options.addRow("Sa&mples", self.samples)
        for box in (self.check_input, self.binding, self.with_partner, self.relax, self.avoid_waters):
            self.options.addRow("", box)

        self._unreadable: str | None = None
        self._chains: list[tuple[str, str]] = []
        self.scope.currentIndexChanged.connect(self._show_scope)
        self.input.currentIndexChanged.connect(self.refresh)
        self.input.lineEdit().editingFinished.connect(self.refresh)
        self._show_scope()

    def suits(self, name: str) -> bool:
        return len(self.pymol.get_chains(f"{whole(name)} and polymer")) > 1

    def refresh(self) -> None:
        super().refresh()
        chains = self._chains_of_input()
        if chains != self._chains:
            self._chains = chains
            self._list_chains()
            if self.scope.currentData() != "mutation":
                self.scope.setCurrentIndex(self.scope.findData("residues" if len(chains) == 1 else "chains"))

    def request(self) -> Request:
        arguments = {
            "selection": self.input.currentText(),
            "name": self.result_name.text().strip(),
            "context": self.context.text().strip(),
            "relax": int(self.relax.isChecked()),
            "method": self.method.currentData(),
            "effort": self.effort.currentData(),
            "samples": self.samples.value(),
            "waters": "avoid" if self.avoid_waters.isChecked() else "ignore",
        }
        if self.scope.currentData() == "mutation":
            return Request(pack_mutation, arguments | {"residue": self.mutant.currentData()})
        arguments["check_input"] = int(self.check_input.isChecked())
        if self.scope.currentData() == "residues":
            return Request(pack_sidechains, arguments)
        if self.scope.currentData() == "sides":
            first, second = map(self._side_selection, self.sides)
            arguments |= {"selection": first, "partner": second}
        return Request(
            pack_interface,
            arguments | {name: int(getattr(self, name).isChecked()) for name in ("with_partner", "binding")},
        )

    def _chains_of_input(self) -> list[tuple[str, str]]:
        """(object, chain). Text that is not a name may be half typed, so it waits until the focus leaves."""
        text = self.input.currentText()
        if self.is_being_typed:
            return self._chains
        if text == self._unreadable:
            return []
        try:
            objects = self.pymol.get_object_list(f"({text})") if text.strip() else []
            return [
                (name, c)
                for name in objects or ()
                for c in self.pymol.get_chains(f"({text}) and {whole(name)} and polymer")
            ]
        except CmdException:
            self._unreadable = text  # PyMOL prints an error at every try
            return []

    def _list_chains(self) -> None:
        """To begin with, the last chain against the others, as in an antibody and its antigen."""
        several = len({name for name, _ in self._chains}) > 1
        for side in self.sides:
            side.clear()
            for index, (name, chain) in enumerate(self._chains):
                item = QtWidgets.QListWidgetItem(
                    (f"{name}, " if several else "") + f"chain {chain or '(blank)'}"
                )
                is_last = index == len(self._chains) - 1
                item.setCheckState(_CHECKED if is_last == (side is self.sides[1]) else _UNCHECKED)
                side.addItem(item)

    def _keep_sides_apart(self, item: QtWidgets.QListWidgetItem) -> None:
        ours, theirs = self.sides if item.listWidget() is self.sides[0] else self.sides[::-1]
        if item.checkState() == _CHECKED:
            theirs.item(ours.row(item)).setCheckState(_UNCHECKED)

    def _side_selection(self, side: QtWidgets.QListWidget) -> str:
        chosen = [chain for row, chain in enumerate(self._chains) if side.item(row).checkState() == _CHECKED]
        if not chosen:
            raise PackposeError("Tick at least one chain on each side.")
        chains = " or ".join(chain_selection(*chain) for chain in chosen)
        text = self.input.currentText()
        return chains if text == chosen[0][0] else f"({text}) and ({chains})"

    def _show_scope(self) -> None:
        self._side_lists.setVisible(self.scope.currentData() == "sides")
        for widget in (self.mutant, self.main.labelForField(self.mutant)):
            widget.setVisible(self.scope.currentData() == "mutation")
        for box in (self.with_partner, self.binding):
            box.setEnabled(self.scope.currentData() in ("chains", "sides"))
        self.check_input.setEnabled(self.scope.currentData() != "mutation")
