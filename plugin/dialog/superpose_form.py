"""The tab for superposing states."""

from typing import Any

from pymol.Qt import QtWidgets

from packpose.plugin import theseus_pp
from packpose.plugin.reading import whole

from .form import Form, choice
from .request import Request

_ATOMS = [
    ("CA (C1' in nucleic acids)", "ca"),
    ("Backbone", "backbone"),
    ("Heavy atoms", "heavy"),
    ("All atoms", "all"),
]
_METHODS = [
    ("THESEUS-PP", "map"),
    ("THESEUS-PP with credible intervals", "posterior"),
    ("Least squares", "least_squares"),
    ("As published (two states)", "paper"),
]
_EXTRAS = {
    "mean": "Mean structure",
    "core": "Well-defined core",
    "domains": "Rigid domains",
    "motion": "Principal motions",
}


class SuperposeForm(Form):
    action = "&Superpose"
    remembered = ("more", "atoms", "method")

    def __init__(self, pymol: Any) -> None:
        super().__init__(pymol)
        self.input.setToolTip(
            "An object with several states, a selection of several objects, or a PDB code to fetch."
        )
        self.input.lineEdit().setPlaceholderText("object, selection or PDB code")
        self.atoms = choice(
            _ATOMS, "ca", "Which of the selected atoms to fit. All atoms move with their state."
        )
        self.method = choice(_METHODS, "map", "THESEUS-PP discounts floppy parts and bad models.")
        self.main.addRow("&Ensemble", self.input)
        self.main.addRow("&Fit", self.atoms)
        self.main.addRow("&Method", self.method)

        self.reference = QtWidgets.QLineEdit(
            placeholderText="the first", toolTip="The state's number, or the object, that stays in place."
        )
        self.states = QtWidgets.QLineEdit(placeholderText="all", toolTip="Such as 1+3+5-10.")
        self.alignment = QtWidgets.QLineEdit(placeholderText="by sequence")
        self.alignment.setToolTip("An alignment object, or a FASTA, A2M or Clustal file.")
        self.report = QtWidgets.QLineEdit(
            placeholderText="none", toolTip="A folder for tables, statistics and plots."
        )
        self.extras = {extra: QtWidgets.QCheckBox(label) for extra, label in _EXTRAS.items()}
        self.options.addRow("S&tates", self.states)
        self.options.addRow("&Reference", self.reference)
        self.options.addRow("A&lignment", self.alignment)
        self.options.addRow("Rep&ort folder", self.report)
        for row, box in enumerate(self.extras.values()):
            self.options.addRow("" if row else "Also show", box)

    def suits(self, name: str) -> bool:
        return self.pymol.count_states(whole(name)) > 1

    def request(self) -> Request:
        reference = self.reference.text().strip() or "0"
        arguments = {
            "selection": self.input.currentText(),
            "name": self.result_name.text().strip(),
            "method": self.method.currentData(),
            "atoms": self.atoms.currentData(),
            "states": self.states.text().replace(",", "+").strip(),
            "reference": int(reference) if reference.isdecimal() else reference,
            "alignment": self.alignment.text().strip(),
            "extras": "+".join(extra for extra, box in self.extras.items() if box.isChecked()),
            "report": self.report.text().strip(),
        }
        return Request(theseus_pp, arguments)
