import io
import json
import re
import typing
import zipfile

import httpx
import numpy as np
import pytest
from fastapi import Response
from helpers import pdf_text
from msgspec import Struct
from station import PASSWORD, RefusedError, Server, until

import weldlens
from weldlens.api.datasets import open_dataset
from weldlens.detect.shipped import load_shipped
from weldlens.web import oversight, reviewing, ultrasound

HOSTILE = '=cmd|<img src=x onerror=alert(1)>#panic("x") ../../a'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(root := tmp_path_factory.mktemp("served") / "ws") as running:
        running.root = root
        yield running
    assert "Traceback" not in running.said()


@pytest.fixture(scope="module")
def ada(server):
    return server.admin()


@pytest.fixture(scope="module")
def ivo(ada):
    return ada.colleague("Ivo")


def test_every_route_declares_the_type_of_its_reply():
    for route in [*reviewing.router.routes, *ultrasound.router.routes, *oversight.router.routes]:
        reply = typing.get_type_hints(route.endpoint)["return"]
        if not (isinstance(reply, type) and issubclass(reply, Response)):
            declared = typing.get_args(reply) or [reply]
            assert dict not in (typing.get_origin(reply), reply), route.path
            assert any(issubclass(part, Struct) for part in declared), route.path


def stranger(server):
    return httpx.Client(base_url=server.address, trust_env=False)


def test_no_route_but_sign_in_answers_without_an_account(server, ada):
    routes = [
        (f"/api{route.path}", method)
        for router in (reviewing.router, ultrasound.router, oversight.router)
        for route in router.routes
        for method in route.methods
    ]
    others = [
        "/app.js",
        "/index.html",
        "/docs",
        "/openapi.json",
        "/sign-in/",
        "/sign-in/../api/me",
        "//api/me",
    ]
    assert len(routes) > 35
    for path, method in routes + [(other, "GET") for other in others]:
        assert stranger(server).request(method, re.sub(r"{\w+}", "0", path)).status_code == 401, (
            path
        )
    assert stranger(server).get("/").headers["location"] == "/sign-in"
    again = {"name": "Eve", "password": PASSWORD, "first": server.link.split("=")[1]}
    assert stranger(server).post("/sign-in", data=again).status_code == 403


def test_host_origin_and_csrf_are_checked(server, ada):
    assert ada.get("/api/me", headers={"host": "other.example"}).status_code == 400
    for headers in ({"x-csrf-token": "guess"}, {"origin": "http://other.example"}):
        assert ada.post("/api/training/cancel", headers=headers).status_code == 403
    assert ada.post("/api/training/cancel").status_code == 200
    assert ada.post("/api/documents", content=bytes(2_000_001)).status_code == 413
    with pytest.raises(weldlens.WeldlensError, match="--certificate"):
        weldlens.serve(server.root, host="0.0.0.0")


def test_guessing_is_throttled_and_a_disabled_account_is_out_at_once(server, ada):
    tim = ada.colleague("Tim")
    tries = [
        stranger(server).post("/sign-in", data={"name": "TIM", "password": password}).status_code
        for password in [*"abcde", PASSWORD]
    ]
    assert tries == [403] * 5 + [429]
    ada.write("accounts", name="Tim", active=False)
    assert tim.get("/api/me").status_code == 401
    assert PASSWORD.encode() not in b"".join(
        file.read_bytes() for file in server.root.glob("workspace.sqlite*")
    )
    with pytest.raises(RefusedError, match="no admin"):
        ada.write("accounts", name="Ada", role="inspector")


def test_an_inspector_cannot_approve_train_or_make_accounts(ivo):
    for path, body in {
        "accounts": {"name": "x", "password": PASSWORD},
        "models/threshold/decision": {"state": "approved"},
        "training": {"modality": "rt", "minutes": 1},
        "audits": {"title": "t", "model": "m", "experts": ["ivo"]},
    }.items():
        with pytest.raises(RefusedError, match="403"):
            ivo.write(path, **body)


def test_two_editors_get_a_conflict_and_a_signed_weld_is_locked(ada, ivo, examples):
    added = ada.upload(examples["tofd"], name="two.nde")
    weld, path = added["weld"], f"shots/{added['shot']}/marks"
    edit, version = ada.read(f"shots/{added['shot']}")["marks"][0]["edit"], ada.version(weld)
    ada.write(path, **edit | {"state": "confirmed"}, version=version)
    with pytest.raises(RefusedError, match=r"409.*ada changed this weld first"):
        ivo.write(path, **edit | {"state": "rejected"}, version=version)
    signing = {
        "disposition": "reject",
        "seen": [added["shot"]],
        "password": PASSWORD,
        "version": version + 1,
    }
    for wrong, message in (
        ({}, "neither confirmed"),
        ({"password": "no"}, "password is wrong"),
        ({"seen": []}, "Open every shot"),
    ):
        with pytest.raises(RefusedError, match=message):
            ada.write(f"welds/{weld}/sign", **signing | wrong)
    ivo.review(weld)
    with pytest.raises(RefusedError, match="signed"):
        ada.write(path, **edit, version=ada.version(weld))
    assert [mark["edit"]["state"] for mark in ada.read(f"shots/{added['shot']}")["marks"]] == [
        "confirmed"
    ] * 2


def test_names_and_comments_stay_text(server, ada, examples, tmp_path):
    added = ada.upload(
        examples["tofd"], name=f"../../{HOSTILE[:20]}.nde", job=HOSTILE, welder=HOSTILE + "\0"
    )
    ada.write(
        f"welds/{added['weld']}", name=HOSTILE, job=HOSTILE, version=ada.version(added["weld"])
    )
    ada.review(added["weld"], comment=HOSTILE)
    text = pdf_text(ada.get(f"/api/welds/{added['weld']}/report.pdf").content)
    assert (
        text.count(HOSTILE) == 3
        and "DRAFT" not in text
        and "REJECTED" in text
        and "not approved" in text
    )
    assert (
        re.search(r"event \d+: ([0-9a-f]{64})", text)
        and "<img src=x" not in ada.get(f"/api/welds/{added['weld']}/report.html").text
    )
    assert (
        ada.read("queue", status="all", text="%")["total"] == 0
        and ada.read("queue", status="all", text="#PANIC")["total"] == 1
    )
    (written,) = weldlens.report(server.root, out=tmp_path, weld=HOSTILE)["reports"]
    assert {path.parent for path in tmp_path.rglob("*")} == {tmp_path} and written["signed"]
    assert [path.name for path in server.root.parent.iterdir()] == ["ws"]


def test_tiles_keep_all_sixteen_bits(ada, tmp_path):
    film = np.random.default_rng(0).integers(65536, size=(2100, 2001), dtype=np.uint16)
    np.save(tmp_path / "big.npy", film)
    shot = ada.upload(tmp_path / "big.npy", settings={"modality": "rt"})["shot"]
    assert ada.read(f"shots/{shot}/scans/0")["levels"] == 5

    def tile(path):
        return np.frombuffer(ada.get(f"/api/shots/{shot}/scans/0/tiles/{path}").content, "<u2")

    assert np.array_equal(tile("0/8/7"), film[2048:, 1792:].ravel())
    assert tile("1/0/0")[0] == pytest.approx(film[:2, :2].mean(), abs=1)


def test_a_new_scale_keeps_the_decisions_and_measures_them_again(ada, examples):
    added = ada.upload(examples["film"], name="scaled.dcm")
    weld, shot = added["weld"], f"shots/{added['shot']}"
    first = ada.read(shot)["marks"][0]
    ada.write(
        f"{shot}/marks",
        **first["edit"] | {"state": "confirmed", "name": "slag"},
        version=ada.version(weld),
    )
    drawn = ada.write(
        f"{shot}/marks",
        state="confirmed",
        name="crack",
        box=[1000, 700, 1100, 710],
        version=ada.version(weld),
    )
    assert drawn["marks"][-1]["found"]["length_mm"] == pytest.approx(4)
    ada.write(shot, settings={"pixel_size": 0.08}, version=ada.version(weld))
    until(lambda: ada.read(shot)["shot"]["state"] == "ready")
    # The model reads the film again at the new scale, so only its undecided calls may differ.
    marks = [mark for mark in ada.read(shot)["marks"] if mark["edit"]["state"] == "confirmed"]
    assert len(marks) == 2 and marks[-1]["found"]["length_mm"] == pytest.approx(8)
    assert (marks[0]["edit"]["name"], marks[0]["found"]["length_mm"]) == (
        "slag",
        pytest.approx(2 * first["found"]["length_mm"], rel=0.1),
    )


def test_shots_give_coverage_and_repairs_give_a_welders_rate(ada, examples):
    who = {"job": "line", "name": None, "welder": "Wen"}
    weld = ada.write(
        f"welds/{ada.upload(examples['tofd'], 'g.nde', job='line')['weld']}",
        **who | {"name": "G1"},
        length_mm=380,
        version=1,
    )["id"]
    details = {"name": "b.nde", "weld": json.dumps({"job": "line", "name": "G1"}), "settings": "{}"}
    ada.post("/api/files", params=details, content=examples["pulse-echo"].read_bytes())
    until(lambda: ada.read(f"welds/{weld}")["weld"]["status"] == "review")
    first, second = (shot["id"] for shot in ada.read(f"welds/{weld}")["shots"])
    for shot, markers in ((first, [20, 220]), (second, [230, 410])):
        ada.write(f"shots/{shot}", place={"mm": markers}, version=ada.version(weld))
    assert ada.read(f"welds/{weld}")["coverage"][0]["gaps"] == [[220, 230]]
    with pytest.raises(RefusedError, match="leave gaps"):
        ada.review(weld, "accept")
    ada.write(f"shots/{second}", replaces=first, version=ada.version(weld))
    assert ada.read(f"welds/{weld}")["coverage"][0]["gaps"] == [[30, 230]]
    signed = ada.review(weld)
    repair = ada.write(f"welds/{weld}/repair", version=signed["version"])
    assert (
        repair["name"] == "G1 R1"
        and ada.read(f"welds/{weld}")["links"]["repair"]["id"] == repair["id"]
    )
    ada.review(
        ada.upload(examples["tofd"], "g2.nde", job="line", welder="Wen")["weld"],
        "accept",
        "rejected",
    )
    assert {"welder": "Wen", "signed": 2, "rejected": 1, "rate": 0.5} in ada.read("welders")


def test_only_signed_reviews_are_learnt_from_and_they_export(tofd_sets, tmp_path):
    images = sorted((tofd_sets / "test/images").iterdir())[:3]
    welds = [scan["weld"] for scan in weldlens.add(tmp_path / "ws", images)["scans"]]
    with Server(tmp_path / "ws") as server:
        ada = server.admin()
        ada.review(welds[0])
        ada.review(welds[1], "accept", "rejected")
        confirmed, rejected = open_dataset(tmp_path / "ws").samples
        assert (
            confirmed.labels
            and not confirmed.false_calls
            and rejected.false_calls
            and not rejected.labels
        )
        for name in ("coco", "yolo", "labelme"):
            zipfile.ZipFile(
                io.BytesIO(
                    ada.get("/api/labels.zip", params={"format": name, "modality": "tofd"}).content
                )
            ).extractall(tmp_path / name)
            first, second = open_dataset(tmp_path / name).samples
            assert (
                np.allclose(
                    [label.box for label in first.labels],
                    [label.box for label in confirmed.labels],
                    atol=0.01,
                )
                and not second.labels
            )
            assert first.group == confirmed.group and confirmed.sha256 in first.hashes


def test_an_audit_is_seeded_blind_and_sends_faulted_cases_to_the_queue(
    tofd_sets, tofd_model, tmp_path
):
    weldlens.add(tmp_path / "ws", tofd_sets / "test/images", model=tofd_model)
    with Server(tmp_path / "ws") as server:
        ada = server.admin()
        ivo, uma = ada.colleague("Ivo"), ada.colleague("Uma", "approver")
        form = {
            "title": "t",
            "model": ada.read("models")[0]["id"],
            "size": 4,
            "experts": ["ivo", "uma"],
        }
        keys = [ada.write("audits", **form, seed=seed)["id"] for seed in (1, 1, 2)]
        first, same, other = (ivo.read(f"audits/{key}")["cases"] for key in keys)
        assert first == same != other
        for expert, found in ((ivo, True), (uma, False)):
            for case in range(4):
                opinion = {"found": found or case > 0, "visibility": "clear", "confidence": 4}
                expert.write(
                    f"audits/{keys[0]}/cases/{case}",
                    quality="noisy",
                    flaw="crack",
                    explainers={"gradcam": opinion, "lime": opinion},
                )
        for expert in (ivo, uma):
            with pytest.raises(RefusedError, match="403"):
                expert.read(f"audits/{keys[0]}/results")
        ada.write(f"audits/{keys[0]}/close")
        results = ivo.read(f"audits/{keys[0]}/results")
        assert (
            results["by_explainer"]["lime"]["found"] == 7
            and results["agreement"]["lime: found"]["agreement"] == 0.75
        )
        assert (
            [weld["id"] for weld in ada.read("queue", status="flagged")["welds"]]
            == [results["faults"][0]["weld"]]
            == [ada.read("queue")["welds"][0]["id"]]
        )
        assert ada.get(f"/api/audits/{keys[0]}/results.csv").text.count("Level II") == 16


def test_a_blind_trial_hides_the_model_and_gives_a_table_for_pod(tofd_sets, tmp_path):
    weldlens.add(tmp_path / "ws", tofd_sets / "test", specimens=True)
    with Server(tmp_path / "ws") as server:
        ada = server.admin()
        ivo = ada.colleague("Ivo")
        key = ada.write(
            "audits",
            kind="blind",
            title="t",
            model=load_shipped("tofd").name,
            size=16,
            experts=["ivo"],
        )["id"]
        cases = ivo.read(f"audits/{key}")["cases"]
        assert ivo.read("queue", status="specimens")["total"] == ivo.read("queue")["total"] == 0
        with pytest.raises(RefusedError, match="blind trial"):
            ivo.read(f"shots/{cases[0]['shot']}")
        for number, case in enumerate(cases):
            calls = [mark["found"]["box"] for mark in ada.read(f"shots/{case['shot']}")["marks"]]
            ivo.write(f"audits/{key}/cases/{number}", boxes=calls[: number % 2])
        model, person = ada.read(f"audits/{key}/results")["inspectors"]
        assert model["flaws"] == person["flaws"] and 0 < person["hits"] < model["hits"]
        (tmp_path / "hits.csv").write_bytes(ada.get(f"/api/audits/{key}/results.csv").content)
    assert set(
        weldlens.pod(tmp_path / "hits.csv", size="size", hit="hit", by="inspector")["curves"]
    ) == {"(the model)", "Ivo"}
