from dataclasses import replace

import numpy as np
import pytest
import torch
from e3nn import o3
from hypothesis import given, settings
from samples import seeds
from scipy.spatial.transform import Rotation

from packpose.engine.packing.decode import decode, window_mass
from packpose.engine.packing.network import WEIGHTS, Network
from packpose.engine.packing.network.harmonics import PATHS, Harmonics
from packpose.engine.packing.network.readout import Readout
from packpose.engine.packing.paper import read_out
from packpose.engine.packing.predictor import Predictor
from packpose.engine.packing.protein import read_protein
from packpose.engine.packing.reach import neighbourhoods, rotamer_atoms
from packpose.engine.packing.search import predict
from packpose.rotamers.amino_acids import CB, CHI_COUNT

TENSOR = o3.Irreps("1o + 2e")


@pytest.fixture(scope="module")
def network():
    return Network.load().requires_grad_(False)


@pytest.fixture(scope="module")
def protein(monomer):
    return read_protein(monomer.models[0])[0]


def turned(protein, seed):
    rng = np.random.default_rng(seed)
    rotation = Rotation.random(random_state=rng).as_matrix()
    return replace(protein, xyz=protein.xyz @ rotation.T + rng.normal(0, 100, 3)), torch.tensor(
        rotation
    ).float()


def test_shipped_coefficients_are_those_of_e3nn(network):
    fresh, shipped = Harmonics(), network.trunk.harmonics
    fresh.fill_from_e3nn()
    torch.testing.assert_close(fresh.state_dict(), shipped.state_dict())
    directions = torch.nn.functional.normalize(torch.randn(20, 3, generator=torch.manual_seed(0)), dim=1)
    expected = o3.spherical_harmonics([0, 1, 2], directions, normalize=True, normalization="component")
    torch.testing.assert_close(shipped.of(directions), expected)
    assert WEIGHTS.stat().st_size < 20e6


def test_the_tensor_product_is_equivariant(network):
    torch.manual_seed(0)
    rotation, direction, tensor = (
        o3.rand_matrix(),
        torch.nn.functional.normalize(torch.randn(3), dim=0),
        torch.randn(8),
    )
    harmonics = network.trunk.harmonics
    before = harmonics.couple(torch.outer(harmonics.of(direction), tensor))
    after = harmonics.couple(
        torch.outer(harmonics.of(rotation @ direction), TENSOR.D_from_matrix(rotation) @ tensor)
    )
    turn = o3.Irreps([(1, (degree, 1)) for _, _, degree in PATHS]).D_from_matrix(rotation)
    torch.testing.assert_close(after, turn @ before, atol=1e-4, rtol=0)


@given(seeds)
@settings(max_examples=5)
def test_the_trunk_and_the_read_out_are_equivariant(network, protein, seed):
    moved, rotation = turned(protein, seed)
    before, after = Predictor(network, protein), Predictor(network, moved)
    size = before.equivariant.tensors.std()
    assert size > 0.1
    expected = before.equivariant.tensors @ TENSOR.D_from_matrix(rotation).T
    torch.testing.assert_close(after.equivariant.tensors, expected, atol=2e-3 * size, rtol=0)
    torch.testing.assert_close(after.features, before.features, atol=2e-3, rtol=0)
    torch.manual_seed(seed)
    readout = Readout()
    torch.testing.assert_close(
        read_out(readout, after), read_out(readout, before) @ rotation.T, atol=5e-3, rtol=0
    )


@given(seeds)
@settings(max_examples=3)
def test_distributions_are_invariant(network, protein, seed):
    everything = np.arange(len(protein))
    before, after = (predict(network, p, everything, 1).modes for p in (protein, turned(protein, seed)[0]))
    assert after.windows[after.first_rows] == pytest.approx(before.windows[before.first_rows], abs=2e-3)


def test_a_residue_never_sees_its_own_side_chain(network, protein):
    """Training relies on this to score every residue in one pass."""
    residue = np.flatnonzero(CHI_COUNT[protein.types] == 4)[:1]
    predictor = Predictor(network, protein)
    scenes = [predictor.scene(residue, np.full((1, 4), chi), np.ones((1, 4))) for chi in (-1.0, 3.0)]
    first, second = (decode(predictor, residue, scene) for scene in scenes)
    assert first.windows == pytest.approx(second.windows, abs=1e-5)


def test_modes_share_out_all_the_mass(network, protein):
    modes = predict(network, protein, np.arange(len(protein)), 1).modes
    assert len(modes) > len(modes.first_rows)
    assert np.add.reduceat(modes.weight, modes.first_rows) == pytest.approx(1, abs=1e-4)
    assert window_mass(modes.windows, modes.chi) == pytest.approx(modes.probability, abs=0.03)


def test_neighbourhoods_match_a_full_search(protein):
    points, owners = rotamer_atoms(protein, np.arange(len(protein)))
    points = np.concatenate([points, protein.xyz[:, :CB].reshape(-1, 3)])
    owners = np.concatenate([owners, np.repeat(np.arange(len(protein)), CB)])
    first, second = np.nonzero(torch.cdist(*[torch.tensor(points)] * 2).numpy() < 5)
    expected = {(a, b) for a, b in zip(owners[first], owners[second], strict=True) if a < b}
    assert set(map(tuple, neighbourhoods(protein))) == expected
