"""A molecule as chemists draw it, as a scene whose atoms can be marked."""

from smrf_cli.data.formats.chemistry import depict
from smrf_cli.models.description import DrawnAtom, DrawnBond, DrawnObject, Explanation, Structure


def structure_scene(stored: bytes, title: str) -> Explanation:
    """From an entry of `Graphs.structures`. Its `objects` are the graph's, in their order; give some a `mark`."""
    depiction = depict(stored)
    atoms = [DrawnAtom(**atom) for atom in depiction.atoms.to_dict("records")]
    bonds = [
        DrawnBond.model_validate({**bond, "ring_centre": centre})
        for bond, centre in zip(depiction.bonds.to_dict("records"), depiction.ring_centres, strict=True)
    ]
    objects = [DrawnObject(path=[place]) for place in depiction.places.tolist()]
    return Explanation(
        title=title, conditions=[], axes=[], objects=objects, structure=Structure(atoms=atoms, bonds=bonds)
    )
