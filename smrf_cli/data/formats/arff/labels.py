"""Which attributes of a multi-label file are the labels: Mulan lists them in XML, and MEKA counts them."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from smrf_cli.data.formats.arff.file import Arff
from smrf_cli.data.formats.text import read_text
from smrf_cli.errors import InputError


class DeclaredLabels(NamedTuple):
    names: list[str]
    edges: list[tuple[str, str]]  # parent and child, where the XML nests its labels


def declared_labels(arff: Arff, xml: Path | None) -> DeclaredLabels:
    if xml := xml or _xml_beside(Path(str(arff.path))):
        return _listed_in(xml, arff)
    match = re.search(r"(?:^|[\s:])-[Cc]\s+(-?\d{1,9})", arff.relation)
    count = int(match[1]) if match else 0
    names = list(arff.attributes)
    return DeclaredLabels(names[:count] if count >= 0 else names[count:], [])


def _listed_in(xml: Path, arff: Arff) -> DeclaredLabels:
    try:
        elements = list(ElementTree.fromstring(read_text(xml, 2**26)).iterfind(".//{*}label"))
    except ElementTree.ParseError as error:
        raise InputError(f"{xml}: this is not valid XML ({error}). Correct it.") from error
    names = {each: arff.require(each.get("name", ""), f"{xml} lists it as a label.") for each in elements}
    edges = [(names[parent], names[child]) for parent in elements for child in parent.iterfind("{*}label")]
    listed = set(names.values())
    return DeclaredLabels([name for name in arff.names if name in listed], edges)


def _xml_beside(path: Path) -> Path | None:
    stem = re.sub(r"(?i)\.arff(\.\w+)?$", "", path.name)
    stems = stem, re.sub(r"(?i)[-_.](train|test|valid)$", "", stem)
    return next(filter(Path.is_file, (path.with_name(f"{each}.xml") for each in stems)), None)
