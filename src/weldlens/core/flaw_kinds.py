"""The kinds of flaw that weldlens names, their other names, and their numbers in ISO 6520-1."""

import re
from functools import lru_cache

ISO_6520 = {
    "crack": "100",
    "lack-of-fusion": "401",
    "lack-of-penetration": "402",
    "pore": "2011",
    "cluster": "2013",
    "slag": "301",
    "metallic-inclusion": "304",
    "undercut": "501",
    "root-concavity": "515",
    "burn-through": "510",
}
PLANAR = ("crack", "lack-of-fusion", "lack-of-penetration")

_OTHER_NAMES = {
    "lack-of-fusion": ("lof", "lf", "unfused", "incomplete-fusion"),
    "lack-of-penetration": ("lop", "lp", "incomplete-penetration"),
    "pore": ("porosity", "gas-pore", "air-hole", "blowhole"),
    "cluster": ("clustered-porosity", "cluster-porosity"),
    "slag": ("slag-inclusion",),
    "metallic-inclusion": ("tungsten", "tungsten-inclusion"),
    "undercut": ("bite-edge",),
    "root-concavity": ("concavity", "suck-back"),
    "burn-through": ("burnthrough",),
}
_KIND_BY_NAME = {name: kind for kind in ISO_6520 for name in (kind, *_OTHER_NAMES.get(kind, ()))}


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """A class name in one letter case, with hyphens between its words."""
    return re.sub(r"[\s_-]+", "-", name.casefold()).strip("-")


def kind_of(name: str) -> str | None:
    """The kind of flaw that a class name stands for, however it is spelt; None if it names none."""
    plain = plain_name(name)
    return _KIND_BY_NAME.get(plain) or _KIND_BY_NAME.get(plain.removesuffix("s"))


def iso_6520(name: str) -> str | None:
    return ISO_6520.get(kind_of(name) or "")
