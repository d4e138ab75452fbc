"""One weld's report, from its record."""

from weldlens.core.errors import WeldlensError
from weldlens.core.files import file_hash
from weldlens.core.parts import parts_of
from weldlens.inspection.acceptance.rules import RuleSet
from weldlens.reporting.report.assembly import add_file, add_rules, new_report
from weldlens.reporting.report.blocks import SUMMARY_HEADER, Report, summary_row
from weldlens.review.findings import coverage, marks_of, models_of, reviewed, shots_of
from weldlens.review.setups import Setup
from weldlens.review.views import model_standing
from weldlens.workspace.ledger import Reader, Row
from weldlens.workspace.schema import models, shots, welds
from weldlens.workspace.store import Workspace

_DISPOSITIONS = {"accept": "ACCEPTED", "reject": "REJECTED"}


def weld_report(workspace: Workspace, reader: Reader, key: str) -> tuple[Report, list[Row]]:
    """The report, and the records that it shows."""
    weld, own, head = reader.get(welds, key), shots_of(reader, key), reader.head()
    signature = weld["signature"]
    footer = f"Chain head at event {head['number']}: {head['hash']}"
    report = new_report("Weld inspection report", draft=not signature, footer=footer)
    replaced = reader.find(welds, weld["replaces"])
    report.facts(
        [
            *(
                (name.capitalize(), weld[key] or "not given")
                for name, key in (
                    ("job", "job"),
                    ("weld", "name"),
                    ("welder", "welder"),
                    ("procedure", "procedure"),
                )
            ),
            ("Repair of", replaced and replaced["name"]),
            ("Disposition", _DISPOSITIONS.get(weld["disposition"])),
            *(
                (f"Coverage {side['side']}", _coverage_text(side, weld["length_mm"]))
                for side in coverage(weld, own)
            ),
            (
                "Not used",
                "; ".join(
                    f"{k['name']} ({'withdrawn' if k['withdrawn'] else 'shot again'})"
                    for k in own
                    if not k["active"]
                ),
            ),
        ]
    )
    used = {key: reader.get(models, key) for key in weld["summary"]["models"]}
    notices = [
        weld["flag"],
        not signature
        and "Not signed. Whatever is not marked as confirmed is only the software's proposal.",
    ]
    notices += [
        f"The indications were proposed by {k['name']}, which is not approved."
        for k in used.values()
        if k["state"] != "approved"
    ]
    for notice in filter(None, notices):
        report.notice(str(notice))
    shown = [_shot(workspace, reader, reader.get(shots, k["id"])) for k in own if k["active"]]
    report.table(
        SUMMARY_HEADER, [summary_row(part) for *_, records in shown for part in parts_of(records)]
    )
    rules: dict[str, RuleSet] = {}
    for shot, setup, rejected, records in shown:
        if shot["error"] or not records:
            report.notice(
                f"NOT READ. {shot['error']}"
                if shot["error"]
                else f"NOT INSPECTED YET: {shot['name']}"
            )
        place = shot["place"]
        more = [
            *(
                (
                    "Classifier approval" if used[key]["kind"] == "classifier" else "Approval",
                    model_standing(used[key]),
                )
                for key in models_of(shot)
            ),
            (
                "Markers",
                place
                and " to ".join(
                    f"{name} at {mm:g} mm".strip()
                    for name, mm in zip(place["names"], place["mm"], strict=True)
                )
                + f", side {place['side']}" * bool(place["side"]),
            ),
            ("IQI wire seen", shot["iqi_wire"]),
            ("Rejected calls", rejected),
        ]
        add_file(report, records, setup.path, setup.settings, more)
        rules |= {
            k.title: k
            for modality, k in setup.rules.items()
            if any(record["modality"] == modality for record in records)
        }
    add_rules(report, list(rules.values()))
    report.signature(_signed(weld) if signature else [])
    return report, [record for *_, records in shown for record in records]


def _shot(workspace: Workspace, reader: Reader, shot: Row) -> tuple[Row, Setup, str, list[Row]]:
    setup, own = Setup.of(workspace, reader, shot), marks_of(reader, shot)
    if not setup.path.is_file() or file_hash(setup.path) != shot["file"][:64]:
        raise WeldlensError(
            f"The stored copy of {shot['name']} is altered or missing. Run `weldlens verify`."
        )
    records, by_id = (
        reviewed(shot, own, setup) if shot["state"] == "ready" else [],
        {k["id"]: k for k in own},
    )
    for found in (k for record in records for k in record["indications"]):
        mark = by_id[found["mark"]]
        said = (
            "Drawn by the reviewer."
            if not mark["called"]
            else "Confirmed." * (mark["state"] == "confirmed")
        )
        found["note"] = " ".join(filter(None, [said, mark["comment"], found["note"]])) or None
    rejected = [
        f"{k['number']} {k['name']}" + f" ({k['comment']})" * bool(k["comment"])
        for k in own
        if k["state"] == "rejected"
    ]
    return shot, setup, "; ".join(rejected), records


def _coverage_text(side: Row, length_mm: float) -> str:
    gaps = ", ".join(f"{start:.0f} to {stop:.0f} mm" for start, stop in side["gaps"])
    return f"NOT SHOWN of {length_mm:g} mm: {gaps}" if gaps else f"all {length_mm:g} mm"


def _signed(weld: Row) -> list[tuple[str, str]]:
    signature = weld["signature"]
    rows = [
        ("Disposition", _DISPOSITIONS[weld["disposition"]]),
        ("Comment", signature["comment"]),
        ("Inspector and level", ", ".join(filter(None, (signature["name"], signature["level"])))),
        ("Date", signature["at"].replace("T", " ").replace("+00:00", " UTC")),
        (
            "Signature",
            f"Signed with the inspector's password, as event {signature['event']} of the chain.",
        ),
    ]
    return [row for row in rows if row[1]]
