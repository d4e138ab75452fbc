"""Which samples show the same physical weld, film or flaw, and splits that keep them together."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from weldlens.core.dataset import Sample
from weldlens.core.errors import WeldlensError, reading
from weldlens.formats.folder import Folder
from weldlens.formats.scans import read_sample
from weldlens.formats.tables import read_table

_FILM = re.compile(r"(.+?)_Img", re.IGNORECASE)
"""RIAWELC names each tile after its film."""
_ROBOFLOW_COPY = re.compile(r"(.+?)\.rf\.[0-9a-z]+", re.IGNORECASE)
"""Roboflow names each augmented copy after its source, and adds a hash."""
_THUMBNAIL = 32
_SAME_PICTURE = 0.95


def assign_groups(samples: list[Sample], folder: Folder) -> tuple[list[Sample], list[str]]:
    """Groups from `groups.csv`, tiles' film names, or else near-duplicates; with notes for the user."""
    tables = folder.all_named("groups.csv")
    films = [_FILM.match(sample.path.name) for sample in samples]
    if not tables and all(films):
        return [
            replace(sample, group=film[1])
            for sample, film in zip(samples, films, strict=True)
            if film
        ], []
    if not tables:
        names = _near_duplicate_groups(samples)
        note = (
            f"No groups.csv: {len(samples)} scans form {len(set(names))} groups by likeness. "
            "Unlike views of one weld cannot be recognised; name them in groups.csv."
        )
        return [replace(sample, group=name) for sample, name in zip(samples, names, strict=True)], [
            note
        ]
    groups = named_groups(folder)
    by_content: dict[str, Sample] = {}
    by_source: dict[tuple[Path, str], Sample] = {}
    for sample in samples:
        if sample.path not in groups:
            raise WeldlensError(f"groups.csv: gives no group for {sample.path.name}. Add its row.")
        twin = by_content.setdefault(sample.sha256, sample)
        if sample.labels and groups[twin.path] != groups[sample.path]:
            raise WeldlensError(
                f"groups.csv: puts {twin.path.name} and {sample.path.name} in different groups, "
                "but they are the same file. Give them one group, or delete one."
            )
        source = _source_name(sample)
        twin = by_source.setdefault((sample.path.parent, source), sample)
        if source and groups[twin.path] != groups[sample.path]:
            raise WeldlensError(
                f"groups.csv: puts {twin.path.name} and {sample.path.name} in different groups, "
                "but they are Roboflow's copies of one picture. Give them one group."
            )
    return [replace(sample, group=groups[sample.path]) for sample in samples], []


def named_groups(folder: Folder) -> dict[Path, str]:
    groups: dict[Path, str] = {}
    for table in folder.all_named("groups.csv"):
        with reading(table, "a table"):
            _read_groups(table, folder, groups)
    return groups


def _read_groups(path: Path, folder: Folder, groups: dict[Path, str]) -> None:
    table = read_table(path, ("file", "group"))
    spelling = {group.casefold(): group for group in groups.values()}
    for line, file, name in zip(
        table.lines, table.cells("file"), table.cells("group"), strict=True
    ):
        scan = folder.scan_in_row(path, line, file)
        if not name:
            continue
        group = spelling.setdefault(name.casefold(), name)
        if groups.setdefault(scan, group) != group:
            raise WeldlensError(
                f'line {line} puts {scan.name} in "{group}", but it is already in "{groups[scan]}".'
            )


def _source_name(sample: Sample) -> str:
    """Of the picture that Roboflow made this one from; empty for any other file."""
    copy = _ROBOFLOW_COPY.match(sample.path.stem)
    return copy[1].casefold() if copy else ""


def _near_duplicate_groups(samples: list[Sample]) -> list[str]:
    """A name per sample, made from a hash so that it cannot collide with another data set's.

    Roboflow's copies take their source's name instead, by which another export of them is known.
    """
    prints = np.stack([_fingerprint(read_sample(sample).data) for sample in samples])
    hashes = np.unique([sample.sha256 for sample in samples], return_inverse=True)[1]
    names = [_source_name(sample) or f"like-{sample.sha256[:12]}" for sample in samples]
    sources = np.unique(names, return_inverse=True)[1]
    group = np.arange(len(samples))
    for start in range(0, len(samples), 256):
        block = slice(start, start + 256)
        alike = (prints[block] @ prints.T > _SAME_PICTURE) | (hashes[block, None] == hashes)
        for row in alike | (sources[block, None] == sources):
            linked = np.unique(group[row])
            if len(linked) > 1:
                group[np.isin(group, linked)] = linked[0]
    return [names[first] for first in group]


def _fingerprint(data: np.ndarray) -> np.ndarray:
    """A unit vector of the picture's layout, less the stripes that all scans of a set share."""
    small = cv2.resize(data, (4 * _THUMBNAIL,) * 2, interpolation=cv2.INTER_AREA)
    small = cv2.resize(small.astype(np.float32), (_THUMBNAIL,) * 2, interpolation=cv2.INTER_AREA)
    small -= small.mean(axis=0, keepdims=True)
    small -= small.mean(axis=1, keepdims=True)
    return small.ravel() / (np.linalg.norm(small) or 1.0)


def split_by_group(
    samples: list[Sample], *, seed: int, share: float = 0.15
) -> tuple[list[Sample], list[Sample]]:
    """Training and validation samples."""
    held = hold_out(_contents(samples), seed=seed, share=share)
    return [sample for sample in samples if sample.group not in held], [
        sample for sample in samples if sample.group in held
    ]


def hold_out(items: list[tuple[str, set[str]]], *, seed: int, share: float = 0.15) -> set[str]:
    """The validation groups, from the group and the classes of each scan or tile.

    Each class that has two groups or more is validated where that leaves every class at least
    half of its groups to train on. A class with one group stays in training.
    """
    classes = _classes_by_group(items)
    sizes = Counter(group for group, _ in items)
    total = Counter(name for names in classes.values() for name in names)
    order = sorted(classes)
    np.random.default_rng(seed).shuffle(order)
    held: set[str] = set()
    held_of: Counter[str] = Counter()

    def hold(group: str) -> None:
        if group not in held and all(
            2 * (held_of[name] + 1) <= total[name] for name in classes[group]
        ):
            held.add(group)
            held_of.update(classes[group])

    for name in sorted(total, key=lambda name: (total[name], name)):
        for group in order:
            if name in classes[group] and not held_of[name]:
                hold(group)
    held_samples = sum(sizes[group] for group in held)
    for group in order:
        if group not in held and held_samples < share * len(items):
            hold(group)
            if group in held:
                held_samples += sizes[group]
    return held


def stratified_folds(samples: list[Sample], count: int, *, seed: int) -> list[set[str]]:
    """The groups of each fold. Each group, rare classes first, goes where its classes are scarcest."""
    classes = _classes_by_group(_contents(samples))
    sizes = Counter(sample.group for sample in samples)
    total = Counter(name for names in classes.values() for name in names)
    order = sorted(classes)
    np.random.default_rng(seed).shuffle(order)
    folds: list[set[str]] = [set() for _ in range(count)]
    held: list[Counter[str]] = [Counter() for _ in range(count)]
    filled = [0] * count
    for group in sorted(order, key=lambda group: min(total[name] for name in classes[group])):
        crowding = [sum(fold[name] / total[name] for name in classes[group]) for fold in held]
        best = min(range(count), key=lambda fold: (crowding[fold], filled[fold]))
        folds[best].add(group)
        held[best].update(classes[group])
        filled[best] += sizes[group]
    return [fold for fold in folds if fold]


def _contents(samples: list[Sample]) -> list[tuple[str, set[str]]]:
    return [(sample.group, {label.name for label in sample.labels}) for sample in samples]


def _classes_by_group(items: list[tuple[str, set[str]]]) -> dict[str, set[str]]:
    """The classes in each group; a flaw-free group holds the class ""."""
    classes: dict[str, set[str]] = defaultdict(set)
    for group, names in items:
        classes[group].update(names)
    return {group: names or {""} for group, names in classes.items()}
