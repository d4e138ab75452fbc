"""A real server, a signed-in client, and a real PostgreSQL, all on loopback."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

PASSWORD = "correct horse battery"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


class Server:
    def __init__(self, workspace, *options):
        self.port = free_port()
        self.address, self.link = f"http://127.0.0.1:{self.port}", None
        self._command = [
            sys.executable,
            "-m",
            "weldlens",
            "serve",
            workspace,
            "--port",
            str(self.port),
            *options,
        ]
        self.start()

    def start(self):
        self.log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self.process = subprocess.Popen(self._command, stderr=self.log)
        until(self._answers)
        self.link = self.link or next(iter(re.findall(r"http\S+first=\S+", self.said())), None)

    def _answers(self):
        assert self.process.poll() is None, self.said()
        try:
            return httpx.get(f"{self.address}/sign-in", trust_env=False).is_success
        except httpx.TransportError:
            return False

    def said(self):
        self.log.seek(0)
        return self.log.read()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()

    def admin(self):
        return Client(self.address, "Ada", first=self.link.split("=")[1], level="Level III")


class Client(httpx.Client):
    def __init__(self, address, name, **form):
        super().__init__(base_url=address, trust_env=False, timeout=60)
        assert (
            self.post("/sign-in", data={"name": name, "password": PASSWORD} | form).status_code
            == 303
        )
        self.headers["x-csrf-token"] = self.read("me")["csrf"]

    def read(self, path, **parameters):
        return _checked(self.get(f"/api/{path}", params=parameters))

    def write(self, path, **body):
        return _checked(self.post(f"/api/{path}", json=body))

    def colleague(self, name, role="inspector"):
        self.write("accounts", name=name, role=role, level="Level II", password=PASSWORD)
        return Client(self.base_url, name)

    def upload(self, path, name=None, settings=None, **weld):
        details = {
            "name": name or path.name,
            "weld": json.dumps(weld),
            "settings": json.dumps(settings or {}),
        }
        added = _checked(self.post("/api/files", params=details, content=path.read_bytes()))
        until(lambda: self.read(f"shots/{added['shot']}")["shot"]["state"] != "waiting")
        return added

    def version(self, weld):
        return self.read(f"welds/{weld}")["weld"]["version"]

    def review(self, weld, disposition="reject", state="confirmed", comment=""):
        """Decide every open call, and sign."""
        seen = [shot["id"] for shot in self.read(f"welds/{weld}")["shots"]]
        for shot in seen:
            for mark in self.read(f"shots/{shot}")["marks"]:
                if mark["edit"]["state"] == "proposed" and mark["edit"]["name"] != "geometry":
                    self.write(
                        f"shots/{shot}/marks",
                        **mark["edit"] | {"state": state},
                        version=self.version(weld),
                    )
        signing = {
            "disposition": disposition,
            "seen": seen,
            "password": PASSWORD,
            "comment": comment,
        }
        return self.write(f"welds/{weld}/sign", version=self.version(weld), **signing)


def sign_in(page, client):
    """Give a browser the client's session."""
    address, cookies = str(client.base_url), client.cookies.items()
    page.context.add_cookies(
        [{"name": name, "value": own, "url": address} for name, own in cookies]
    )


def look(page, name):
    if folder := os.environ.get("WELDLENS_SCREENS"):
        page.wait_for_timeout(400)
        page.screenshot(path=Path(folder, f"{name}.png"))


def settle(page):
    """Wait until every view that is on the screen has painted all that it should."""
    page.evaluate(
        """async () => {
          const isWhole = () => document.querySelector("canvas[data-whole=true]")
            && !document.querySelector("canvas[data-whole=false]");
          const deadline = performance.now() + 60000;
          do {
            await new Promise(requestAnimationFrame);
            if (performance.now() > deadline) throw new Error("The views were never painted.");
          } while (!isWhole());
        }"""
    )


def screen_point(page, view, point):
    """Where a point of a view is on the page. The rulers are 46 pixels wide and 22 high."""
    canvas = page.get_by_label(view, exact=True)
    box = canvas.bounding_box()
    left, top, right, bottom = map(float, canvas.get_attribute("data-window").split(","))
    return (
        box["x"] + 46 + (point[0] - left) / (right - left) * (round(box["width"]) - 46),
        box["y"] + 22 + (point[1] - top) / (bottom - top) * (round(box["height"]) - 22),
    )


class RefusedError(Exception):
    pass


def _checked(response):
    if not response.is_success:
        raise RefusedError(f"{response.status_code} {response.text}")
    return response.json()


def postgresql_programs():
    found = [
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")),
        *filter(None, [shutil.which("initdb")]),
    ]
    return Path(found[0]).resolve().parent if found else None


@contextmanager
def postgresql():
    """Yields a function that makes an empty database and returns its URL."""
    import psycopg

    programs, port = postgresql_programs(), free_port()
    # PostgreSQL refuses to run as root.
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            subprocess.run(
                [programs / program, "-D", folder, *arguments],
                user=user,
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        def database(name):
            with psycopg.connect(
                f"postgresql://weld@127.0.0.1:{port}/postgres", autocommit=True
            ) as link:
                link.execute(f"CREATE DATABASE {name}")
            return f"postgresql://weld@127.0.0.1:{port}/{name}"

        run("initdb", "-U", "weld", "-A", "trust", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "-w", "-o", f"-p {port} -h 127.0.0.1 -k {folder}", "start")
        try:
            yield database
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
