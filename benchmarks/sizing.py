"""Sizing and geometry on simulated flaws of known size, with no model.

python benchmarks/sizing.py [SEED [COUNT]]

Every scan has a wall, angle, frequency, beam and noise of its own. Seed 0 was used in development.
"""

import sys
from collections import Counter, defaultdict

import numpy as np
from common import report

from weldlens.core.serialising import to_plain
from weldlens.detect.built_in import BuiltInDetector
from weldlens.inspection.examination import Examination
from weldlens.inspection.pipeline import examine
from weldlens.synth.pulse_echo import PlanarFlaw, PulseEchoSetup, simulate_sectorial
from weldlens.synth.tofd import TofdFlaw, TofdSetup, simulate_tofd

seed, count = map(int, [*sys.argv[1:], *["1", "300"][len(sys.argv) - 1 :]])
rng, examination = np.random.default_rng(seed), Examination(BuiltInDetector())


def results_of(scans):
    return [to_plain(scan.result) for scan in examine(scans, examination)]


def flaws_in(scans):
    found = [indication for record in results_of(scans) for indication in record["indications"]]
    return [indication for indication in found if indication["class"] != "geometry"]


def on(found, flaw):
    return [
        call
        for call in found
        if call["along_mm"][0] < flaw.position_mm + flaw.length_mm
        and call["along_mm"][1] > flaw.position_mm
    ]


def tofd():
    errors, tried = defaultdict(list), Counter()
    for number in range(count):
        wall = rng.uniform(10, 50)
        setup = TofdSetup(
            thickness_mm=wall,
            angle_deg=rng.uniform(50, 70),
            frequency_mhz=10 if wall < 15 else 7.5 if wall < 22 else 5,
            length_mm=120,
            step_mm=rng.choice([0.5, 1]),
            samples_per_cycle=rng.uniform(8, 14),
            cycles=rng.uniform(2, 3.2),
            beam_mm=rng.uniform(2.5, 6),
            jitter_cycles=rng.uniform(0.02, 0.15),
        )
        kind, height = (
            ("internal", "root", "near-surface")[number % 3],
            np.exp(rng.uniform(0, np.log(0.35 * wall))),
        )
        depth = {"root": wall - height, "near-surface": 0}.get(
            kind, rng.uniform(0.15 * wall, 0.92 * wall - height)
        )
        flaw = TofdFlaw(
            rng.uniform(20, 50),
            np.exp(rng.uniform(np.log(3), np.log(45))),
            depth,
            height,
            rng.uniform(6, 20),
        )
        tried[kind] += 1
        calls = flaws_in([simulate_tofd(rng, [flaw], setup)[0]])
        tried["false calls"] += len(calls) - len(on(calls, flaw))
        if found := on(calls, flaw):
            best = max(found, key=lambda call: call["score"])
            sizes = (
                best[key] if best[key] is not None else np.inf
                for key in ("depth_mm", "height_mm", "length_mm")
            )
            errors[kind].append(np.subtract(list(sizes), (depth, height, flaw.length_mm)))
    errors["all"], tried["all"] = [row for rows in errors.values() for row in rows], count
    return {
        kind: {"found": f"{len(rows)}/{tried[kind]}"}
        | dict(
            zip(
                ("depth", "height", "length"),
                (np.abs(rows) <= [0.5, 0.5, 2]).mean(axis=0).round(3).tolist(),
                strict=True,
            )
        )
        for kind, rows in errors.items()
    } | {"false_calls": tried["false calls"]}


def angle_beam_setup(angle, aim_depths):
    wall = rng.uniform(10, 35)
    return PulseEchoSetup(
        thickness_mm=wall,
        angle_deg=angle,
        frequency_mhz=rng.uniform(3.5, 5),
        length_mm=120,
        beam_mm=rng.uniform(2, 3.5),
        noise_percent=rng.uniform(0.7, 2),
        root_percent=rng.uniform(8, 30),
        cap_percent=rng.uniform(10, 60),
        bevel_deg=rng.uniform(25, 35),
        index_offset_mm=-aim_depths * wall * np.tan(np.radians(angle))
        - (0.3 * wall if aim_depths > 1 else 0),
    )


def sectorial():
    counts, lengths, false_calls = Counter(), [], 0
    for _ in range(count // 6):
        setup = angle_beam_setup(45, rng.uniform(1.7, 2.1))
        wall, height = setup.thickness_mm, rng.uniform(1.5, 4)
        flaws = [
            setup.lack_of_fusion(
                15, rng.uniform(10, 30), rng.uniform(0.3 * wall, wall - 2 - height), height
            ),
            PlanarFlaw(
                70,
                rng.uniform(10, 30),
                rng.uniform(1.5, 5),
                offset_mm=rng.uniform(-3, -1),
                roughness_mm=rng.uniform(0, 0.08),
            ),
        ]
        found = flaws_in(
            simulate_sectorial(rng, flaws, setup, range(40, 71, int(rng.integers(1, 3))))[0]
        )
        false_calls += len(found) - sum(len(on(found, flaw)) for flaw in flaws)
        for flaw in flaws:
            counts[len(own := on(found, flaw))] += 1
            lengths += [abs(call["length_mm"] - flaw.length_mm) <= 2 for call in own[:1]]
    return {
        "indications_per_flaw": dict(counts),
        "false_calls": false_calls,
        "length": round(float(np.mean(lengths)), 3),
    }


def full_length():
    kept, sound = Counter(), Counter()
    for number in range(count // 3):
        angle = rng.uniform(52, 66)
        at_root = number % 2
        setup = angle_beam_setup(
            45 if at_root and number % 4 == 1 else angle, 1 if at_root else rng.uniform(1.3, 1.7)
        )
        wall, height = setup.thickness_mm, rng.uniform(2, 4)
        depths = np.linspace(0, wall - 2 - height, 30)
        faces = [setup.lack_of_fusion(-20, 160, depth, height) for depth in depths]
        aimed = max(
            faces,
            key=lambda face: setup.ray(
                np.array(face.offset_mm), np.array(wall + face.ligament_mm + height / 2)
            )[1],
        )
        flaw = PlanarFlaw(-20, 160, 2, offset_mm=-1) if at_root else aimed
        for flaws, tally in (([flaw], kept), ([], sound)):
            record = results_of(simulate_sectorial(rng, flaws, setup, [setup.angle_deg])[0])[0]
            long = [
                call["class"] != "geometry"
                for call in record["indications"]
                if call["length_mm"] > 60
            ]
            tally[
                "root" if at_root else "face",
                "flaw" if any(long) else "geometry" if long else "nothing",
            ] += 1
    return {
        name: {" ".join(key): total for key, total in sorted(tally.items())}
        for name, tally in (("flawed", kept), ("sound", sound))
    }


report(f"sizing-{seed}", {"tofd": tofd(), "sectorial": sectorial(), "full_length": full_length()})
