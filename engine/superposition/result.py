"""What `superpose` returns. Statistics are worked out when they are first asked for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike

import numpy as np

from packpose.engine.errors import require_size
from packpose.engine.files import ModelEdit, write_edited
from packpose.engine.structure import Atoms, Model, Residue, Structure
from packpose.engine.tables import Row, residue_columns

from . import domains, motion
from .em import find_mode, least_squares, log_student_t
from .ensemble import Ensemble
from .fit import Fit
from .options import SuperposeOptions
from .rigid import Poses, squared_distances, weighted_mean

CREDIBLE_MASS = 0.9
MOST_CORRELATED_RESIDUES = 10_000


@dataclass(frozen=True)
class Superposition:
    """Per-residue arrays follow `residues`, and per-model arrays follow `members`."""

    name: str
    members: list[tuple[Structure, int]]  # each model's input, and its index there
    reference: int  # the member that stays in place
    options: SuperposeOptions
    columns: dict[Atoms, np.ndarray]  # each atom's residue column
    ensemble: Ensemble
    fit: Fit

    # Models

    @cached_property
    def transforms(self) -> np.ndarray:
        """(models, 4, 4) matrices that take input coordinates, as columns, to superposed ones."""
        return self._into_place.after(self.fit.poses).matrices()

    @property
    def structure(self) -> Structure:
        """All models, with every atom moved."""
        models = [structure.models[index] for structure, index in self.members]
        moved = zip(models, self.transforms, strict=True)
        return Structure(self.name, [Model(m.atoms, m.xyz @ t[:3, :3].T + t[:3, 3]) for m, t in moved])

    @cached_property
    def model_rmsd(self) -> np.ndarray:
        """To the mean structure, over the fitted atoms."""
        return np.sqrt(self._squares.sum(axis=1) / self.ensemble.present.sum(axis=1))

    @cached_property
    def outlier_scores(self) -> np.ndarray:
        """A model's distance from the mean in units of each atom's scale, over that of the median model."""
        distances = np.sqrt(self._surprise.sum(axis=1) / self.ensemble.present.sum(axis=1) + 1e-6)
        return distances / np.median(distances)

    @property
    def typical_model(self) -> int:
        """The index of the model that is nearest to the mean, in those units."""
        return int(self.outlier_scores.argmin())

    @cached_property
    def pose_radii(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The turn (degrees) and shift (Å) that hold each model's true pose with 90% credibility."""
        if not (posterior := self.fit.posterior):
            return None
        turn, shift = (
            np.quantile(np.linalg.norm(d, axis=2), CREDIBLE_MASS, axis=0)
            for d in (posterior.turns, posterior.shifts)
        )
        return np.degrees(turn), shift

    # Residues

    @cached_property
    def residues(self) -> list[Residue]:
        return self.ensemble.atoms.residues(self.ensemble.residue_starts)

    @cached_property
    def variance(self) -> np.ndarray:
        """Å², as observed after the fit: the mean squared distance of an atom from its mean position."""
        return domains.residue_variances(self.ensemble, self._moved)

    @property
    def rmsf(self) -> np.ndarray:
        return np.sqrt(self.variance)

    @cached_property
    def scale(self) -> np.ndarray:
        """Å per coordinate: the model's σ, which discounts outliers."""
        return self._residue_scale(self.fit.variances)

    @cached_property
    def scale_interval(self) -> np.ndarray | None:
        """(2, residues) the 90% credible interval of `scale`."""
        if not self.fit.posterior:
            return None
        tails = [(1 - CREDIBLE_MASS) / 2, (1 + CREDIBLE_MASS) / 2]
        return np.quantile(self._residue_scale(self.fit.posterior.variances), tails, axis=0)

    @cached_property
    def core(self) -> np.ndarray:
        """Which residues are well defined."""
        return domains.well_defined(self.rmsf)

    @cached_property
    def domain(self) -> np.ndarray:
        """Each residue's rigid domain, from 1; 0 for none."""
        return domains.rigid_domains(self.ensemble, self.rmsf)

    def on_domain(self, number: int) -> Superposition:
        """The ensemble fitted on one domain, and described on that domain's residues."""
        ensemble = self.ensemble[self.domain[self.ensemble.residue_row] == number]
        solve = least_squares if self.options.method == "least_squares" else find_mode
        return replace(self, ensemble=ensemble, fit=solve(ensemble.xyz, ensemble.present))

    def by_least_squares(self) -> Superposition:
        fit = least_squares(self.ensemble.xyz, self.ensemble.present)
        return replace(self, options=replace(self.options, method="least_squares"), fit=fit)

    def residue_of_atom(self, atoms: Atoms) -> np.ndarray:
        """For each atom of an input model, an index into `residues`; -1 outside the fit."""
        columns = self.columns[atoms]
        of_column = np.full(max(columns.max(), self.ensemble.residue[-1]) + 2, -1)
        of_column[self.ensemble.residue[self.ensemble.residue_starts]] = np.arange(len(self.residues))
        return of_column[columns]

    # The whole

    @property
    def rmsd(self) -> float:
        """The classical figure: the root mean square distance between two models."""
        return self._pairwise_rmsd(np.ones_like(self.fit.variances))

    @property
    def weighted_rmsd(self) -> float:
        """The same, with each atom weighted by 1/σ²."""
        return self._pairwise_rmsd(1 / self.fit.variances)

    @property
    def log_likelihood(self) -> float:
        scales = 1.5 * float(self.ensemble.present.sum(axis=0) @ np.log(self.fit.variances))
        return log_student_t(self._surprise[self.ensemble.present], self.fit.nu) - scales

    @cached_property
    def mean(self) -> Model:
        """The mean position of each fitted atom."""
        return Model(self.ensemble.atoms, self._into_place.apply(self._mean)[0].T)

    def correlation(self) -> np.ndarray:
        """(residues, residues): 1 where two residues move together, -1 where against each other."""
        require_size("residues for a correlation matrix", len(self.residues), MOST_CORRELATED_RESIDUES)
        return motion.correlation(self._displacements, self.ensemble.residue_starts)

    def components(self, count: int = 3) -> list[motion.Component]:
        return motion.principal_components(self._displacements, self.ensemble.residue_starts, count)

    # Output

    def write(self, path: str | PathLike[str], variance_as_b: bool = False) -> None:
        """Write all models as one PDB or mmCIF file, by the suffix."""
        b_factors = (
            {atoms: np.append(self.variance, np.nan)[self.residue_of_atom(atoms)] for atoms in self.columns}
            if variance_as_b
            else {}
        )
        edits = [
            ModelEdit(structure, index, model, transform=transform, values=b_factors.get(model.atoms))
            for (structure, index), model, transform in zip(
                self.members, self.structure.models, self.transforms, strict=True
            )
        ]
        write_edited(edits, path)

    def rows(self) -> Iterator[Row]:
        """One per superposed residue."""
        columns = {"variance": self.variance, "rmsf": self.rmsf, "scale": self.scale}
        if self.scale_interval is not None:
            columns |= {"scale_low": self.scale_interval[0], "scale_high": self.scale_interval[1]}
        counts = np.maximum.reduceat(self.ensemble.present.sum(axis=0), self.ensemble.residue_starts)
        columns |= {"core": self.core * 1, "domain": self.domain, "models": counts}
        for index, residue in enumerate(self.residues):
            yield {"structure": self.name, **residue_columns(residue)} | {
                k: v[index].item() for k, v in columns.items()
            }

    def model_rows(self) -> Iterator[Row]:
        """One per model. The transform is the first three rows of its matrix."""
        columns = {"rmsd": self.model_rmsd, "outlier_score": self.outlier_scores}
        if self.pose_radii:
            columns |= {"turn_radius": self.pose_radii[0], "shift_radius": self.pose_radii[1]}
        for row, (structure, index) in enumerate(self.members):
            transform = " ".join(f"{value:.6f}" for value in self.transforms[row, :3].ravel())
            measures = {name: values[row].item() for name, values in columns.items()}
            yield {"structure": structure.name, "model": index + 1, **measures, "transform": f"[{transform}]"}

    def label(self, member: int) -> str:
        structure, index = self.members[member]
        if all(other is structure for other, _ in self.members):
            return f"model {index + 1}"
        return structure.name + (f" model {index + 1}" if len(structure.models) > 1 else "")

    def summary(self) -> list[str]:
        typical, worst = self.typical_model, int(self.outlier_scores.argmax())
        state = "converged" if self.fit.converged else "DID NOT CONVERGE"
        return [
            f"superposed {len(self.members)} models on {len(self.ensemble.residue)} atoms of "
            f"{len(self.residues)} residues; {self.options.method} {state}",
            f"median RMSF {np.median(self.rmsf):.2f} Å; pairwise RMSD {self.rmsd:.2f} Å, weighted "
            f"{self.weighted_rmsd:.2f} Å; log-likelihood {self.log_likelihood:.1f}; nu {self.fit.nu:.1f}",
            f"core of {self.core.sum()} residues; most typical is {self.label(typical)}, "
            f"least is {self.label(worst)} (outlier score {self.outlier_scores[worst]:.1f})",
        ]

    # These are in the frame of the fit; `_into_place` leads from there to the reference's.

    @cached_property
    def _into_place(self) -> Poses:
        return self.fit.poses.undoing(self.reference)

    @cached_property
    def _moved(self) -> np.ndarray:
        return self.fit.poses.apply(self.ensemble.xyz)

    @cached_property
    def _mean(self) -> np.ndarray:
        return weighted_mean(self._moved, self.ensemble.present * 1.0)

    @cached_property
    def _squares(self) -> np.ndarray:
        return squared_distances(self._moved, self._mean) * self.ensemble.present

    @cached_property
    def _surprise(self) -> np.ndarray:
        return squared_distances(self._moved, self.fit.mean) / self.fit.variances * self.ensemble.present

    @property
    def _displacements(self) -> np.ndarray:
        return self._into_place.rotations @ ((self._moved - self._mean) * self.ensemble.present[:, None])

    def _pairwise_rmsd(self, weights: np.ndarray) -> float:
        counts = self.ensemble.present.sum(axis=0)
        return float(np.sqrt(np.average(2 * self._squares.sum(axis=0) / (counts - 1), weights=weights)))

    def _residue_scale(self, variances: np.ndarray) -> np.ndarray:
        sums = np.add.reduceat(variances, self.ensemble.residue_starts, axis=-1)
        return np.sqrt(sums / np.bincount(self.ensemble.residue_row))
