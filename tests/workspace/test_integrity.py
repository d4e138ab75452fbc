import itertools
import shutil
import sqlite3
import threading
import time
from contextlib import closing

import httpx
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from helpers import pdf_text
from sqlalchemy.exc import IntegrityError
from station import Client, RefusedError, Server, until

import weldlens
from weldlens import WeldlensError
from weldlens.workspace.schema import metadata
from weldlens.workspace.store import Workspace

CLIENTS, KILLS = 8, 5


@pytest.fixture(scope="module")
def made(tmp_path_factory, examples, tofd_model):
    root = tmp_path_factory.mktemp("made") / "ws"
    weldlens.add(root, examples["film"])
    weldlens.add(root, examples["tofd"], model=tofd_model)
    return root


@pytest.fixture
def root(made, tmp_path):
    return shutil.copytree(made, tmp_path / "ws")


def complaints(root, **options):
    return " ".join(error["message"] for error in weldlens.verify(root, **options)["errors"])


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("UPDATE marks SET state = 'rejected' WHERE number = 1", "of marks was altered: state"),
        ("UPDATE welds SET disposition = 'accept'", "altered: disposition"),
        ("UPDATE shots SET scans = '{'", "cannot be read"),
        ("DELETE FROM marks WHERE number = 2", "was deleted"),
        ("INSERT INTO accounts (id, role) VALUES ('eve', 'admin')", "outside the chain"),
        ("UPDATE events SET actor = 'someone' WHERE number = 2", "Event 2"),
        ("DELETE FROM events WHERE number = 2", "are missing"),
        ("DELETE FROM events WHERE number = (SELECT max(number) FROM events)", "cut short"),
    ],
)
def test_an_altered_record_is_found(root, statement, message):
    assert not complaints(root)
    with closing(sqlite3.connect(root / "workspace.sqlite")) as database, database:
        database.execute(statement)
    assert message in complaints(root)


@pytest.mark.parametrize("pattern", ["files/*/*.dcm", "models/*/model.onnx"])
def test_an_altered_file_is_found(root, pattern):
    with next(root.glob(pattern)).open("ab") as stream:
        stream.write(b" ")
    assert "altered" in complaints(root)


def test_a_reports_head_shows_a_workspace_that_was_put_back(made, root, examples, tmp_path):
    weldlens.add(root, examples["pulse-echo"])
    result = weldlens.report(root, out=tmp_path / "out", weld="pulse-echo")
    text = pdf_text(result["reports"][0]["pdf"])
    assert result["head"] in text and "DRAFT" in text
    assert not complaints(root, head=result["head"]) and "cut short or rewritten" in complaints(
        made, head=result["head"]
    )


def test_adding_again_changes_nothing_and_a_namesake_is_another_weld(root, examples, tmp_path):
    before = weldlens.verify(root)["head"]
    assert (
        not weldlens.add(root, examples["film"])["scans"][0]["new"]
        and weldlens.verify(root)["head"] == before
    )
    shutil.copy(examples["pulse-echo"], tmp_path / "tofd.nde")
    (tmp_path / "cut.nde").write_bytes(examples["tofd"].read_bytes()[:999])
    result = weldlens.add(root, [tmp_path / "tofd.nde", tmp_path / "cut.nde"])
    assert result["errors"][0]["message"].startswith("cut.nde") and len(result["scans"]) == 1
    assert len(weldlens.report(root, out=tmp_path / "out")["reports"]) == 4
    with pytest.raises(WeldlensError, match="holds other files"):
        weldlens.add(tmp_path, examples["film"])


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    name = request.function.__name__[:40]
    return None if request.param == "sqlite" else request.getfixturevalue("new_database")(name)


def test_the_migrations_give_the_schema(tmp_path, database):
    with (
        Workspace(tmp_path / "ws", create=True, database=database) as store,
        store.engine.connect() as link,
    ):
        assert compare_metadata(MigrationContext.configure(link), metadata) == []


def test_the_database_refuses_a_row_that_points_at_nothing(tmp_path, database):
    with (
        Workspace(tmp_path / "ws", create=True, database=database) as store,
        pytest.raises(IntegrityError, match=r"(?i)foreign key"),
        store.engine.begin() as link,
    ):
        link.exec_driver_sql("INSERT INTO marks (id, shot) VALUES ('mark', 'no such shot')")


def test_no_acknowledged_decision_is_lost_to_a_kill(tmp_path, examples, database):
    root, stop, acknowledged, failures = tmp_path / "ws", threading.Event(), [], []
    # Two clients to a weld, so that they conflict too.
    added = [
        weldlens.add(root, examples["tofd"], weld=f"W{number}", database=database)["scans"][0]
        for number in range(CLIENTS // 2)
    ]

    def work(client, number):
        weld, shot = (added[number // 2][key] for key in ("weld", "shot"))
        edit = client.read(f"shots/{shot}")["marks"][number % 2]["edit"] | {"state": "confirmed"}
        for count in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            try:
                client.write(
                    f"shots/{shot}/marks",
                    **edit | {"comment": f"<{number}.{count}>"},
                    version=client.version(weld),
                )
                acknowledged.append(f"<{number}.{count}>")
            except httpx.TransportError:
                time.sleep(0.1)
            except RefusedError as error:
                if not str(error).startswith("409"):
                    failures.append(error)

    with Server(root) as server:
        server.admin()
        threads = [
            threading.Thread(target=work, args=(Client(server.address, "Ada"), number))
            for number in range(CLIENTS)
        ]
        for thread in threads:
            thread.start()
        try:
            for kill in range(KILLS):
                wanted = len(acknowledged) + 8 + kill
                until(lambda wanted=wanted: len(acknowledged) >= wanted)
                server.kill()
                server.start()
        finally:
            stop.set()
            for thread in threads:
                thread.join()
    with Workspace(root) as store, store.engine.connect() as link:
        written = " ".join(link.exec_driver_sql("SELECT writes FROM events").scalars())
    assert not failures and len({comment.split(".")[0] for comment in acknowledged}) == CLIENTS
    assert [
        comment for comment in acknowledged if written.count(comment) != 1
    ] == [] and weldlens.verify(root)["ok"]
