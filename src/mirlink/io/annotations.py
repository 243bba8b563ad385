"""Takes an ontology or miRBase as a path or as the loaded object."""

from mirlink._types import StrPath
from mirlink.io.mirbase import read_mirbase
from mirlink.io.ontologies import read_ontology
from mirlink.mirbase import MirBase
from mirlink.ontology import Ontology


def as_ontology(ontology: Ontology | StrPath | None) -> Ontology | None:
    return ontology if ontology is None or isinstance(ontology, Ontology) else read_ontology(ontology)


def as_mirbase(mirbase: MirBase | StrPath | None) -> MirBase | None:
    return mirbase if mirbase is None or isinstance(mirbase, MirBase) else read_mirbase(mirbase)
