"""A superposition's plot and models, tied to the viewer."""

from typing import Any

import numpy as np
from pymol.Qt import QtGui, QtWidgets

from packpose.plugin import theseus_view
from packpose.plugin.colours import rows_selection
from packpose.plugin.records import SuperpositionRecord
from packpose.plugin.results import PICKED, companion_name

from .form import choice
from .panel import Panel
from .table import Table

_VIEWS = [("Ensemble", "ensemble"), ("Putty", "putty"), ("Beside least squares", "side_by_side")]
_EXTRAS = {
    "mean": ("&Mean", "Add the mean structure."),
    "core": ("C&ore", "Select the well-defined core."),
    "domains": ("&Domains", "Add a fit on each rigid domain."),
    "motion": ("Mo&tions", "Add the principal motions, as morphs."),
}
_MODEL_COLUMNS = {
    "Model": "Choose one to see it alone",
    "RMSD (Å)": "To the mean structure",
    "Outlier score": "1 is ordinary; above 2, look at it",
    "Note": "",
}


class SuperpositionPanel(Panel):
    def __init__(self, pymol: Any) -> None:
        super().__init__(pymol)
        self.view = choice(
            _VIEWS, "ensemble", "Putty shows the most typical model, thicker where it varies more."
        )
        self.extras = {
            extra: self.button(*texts, lambda extra=extra: self.ask(theseus_view, name=self.name, show=extra))  # type: ignore[misc]
            for extra, texts in _EXTRAS.items()
        }
        self.canvas: Any = QtWidgets.QWidget()
        self.models = Table(_MODEL_COLUMNS)
        self.add_row(self.view, *self.extras.values())
        self.rows.addWidget(self.canvas, 3)
        self.rows.addWidget(self.models, 2)
        self.add_row(
            self.button("Save &plot…", "As PNG or SVG.", lambda: self.save(".png", "Pictures (*.png *.svg)")),
            self.button(
                "E&xport…", "Save the residues' table as CSV.", lambda: self.save(".csv", "Tables (*.csv)")
            ),
        )
        self._record: SuperpositionRecord | None = None
        self.view.activated.connect(
            lambda *_: self.ask(theseus_view, name=self.name, show=self.view.currentData())
        )
        self.models.chosen.connect(self._show_model)

    def refresh(self, name: str, record: SuperpositionRecord) -> None:
        if record is self._record:
            return
        self.name, self._record, result = name, record, record.result
        self.view.setCurrentIndex(0)
        scores = zip(result.model_rmsd.tolist(), result.outlier_scores.tolist(), strict=True)
        self.models.fill(
            [
                (result.label(i), *own, "most typical" * (i == result.typical_model))
                for i, own in enumerate(scores)
            ]
        )
        self._plot(record)

    def _plot(self, record: SuperpositionRecord) -> None:
        from matplotlib import rc_context
        from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
        from matplotlib.widgets import SpanSelector

        from packpose.engine.plots import spread_plot

        paper, ink = (
            self.palette().color(role).name()
            for role in (QtGui.QPalette.ColorRole.Base, QtGui.QPalette.ColorRole.Text)
        )
        inked = ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color")
        theme: Any = {"figure.facecolor": paper, "axes.facecolor": paper, "font.size": 9}
        with rc_context(theme | dict.fromkeys(inked, ink)):
            figure = spread_plot(record.result)
        old, self.canvas = self.canvas, FigureCanvasQTAgg(figure)
        self.canvas.setToolTip("Click or drag to select residues.")
        self.canvas.setMinimumHeight(180)
        self.rows.replaceWidget(old, self.canvas)
        old.deleteLater()
        self._selector = SpanSelector(
            figure.axes[0], self._select, "horizontal", minspan=-1, props={"alpha": 0.2}
        )

    def _select(self, low: float, high: float) -> None:
        atoms = rows_selection(self.name, np.arange(max(round(low), 0), round(high) + 1))
        picked = companion_name(self.pymol, self.name, PICKED)
        self.pymol.select(picked, atoms, enable=1)
        self.log(f"select {picked}, {atoms}")

    def _show_model(self, index: int) -> None:
        if index >= 0:
            for setting, value in (("all_states", 0), ("state", index + 1)):
                self.pymol.set(setting, value, self.name)
                self.log(f"set {setting}, {value}, {self.name}")
