"""Install the base package outside the checkout, from a wheel and from a git URL, and use it.

python benchmarks/installed.py MODEL   (a TOFD model)

Linux only: the commands run in a network namespace that has nothing but loopback.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from common import report

CHECKOUT, model = Path(__file__).resolve().parents[1], Path(sys.argv[1]).resolve()
USE = """
import fcntl, importlib.util, re, socket, struct, subprocess, sys, urllib.parse, urllib.request
from pathlib import Path
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 0x41))  # Brings loopback up.
assert socket.if_nameindex() == [(1, "lo")] and importlib.util.find_spec("torch") is None
program, scan, model = Path(sys.executable).with_name("weldlens"), "demo/examples/tofd.nde", sys.argv[1]
for words in (
    ["demo", "--out", "demo"],
    ["inspect", scan, "--model", model, "--report"],
    ["explain", scan, "--model", model, "--method", "lime", "--samples", "30"],
    ["add", "ws", scan, "--model", model],
    ["report", "ws", "--out", "reports"],
    ["verify", "ws"],
):
    subprocess.run([program, *words], check=True, stdout=subprocess.DEVNULL)
server = subprocess.Popen([program, "serve", "ws", "--port", "0"], stderr=subprocess.PIPE, text=True)
try:
    address, token = re.search(r"(http\\S+)/sign-in.first=(\\S+)", server.stderr.readline() + server.stderr.readline()).groups()
    browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(), urllib.request.ProxyHandler({}))
    form = urllib.parse.urlencode({"first": token, "name": "a", "password": "0123456789"}).encode()
    assert b"app.js" in browser.open(f"{address}/sign-in", form).read()
    assert b"tofd" in browser.open(f"{address}/api/queue").read() and browser.open(f"{address}/viewer.js").read()
finally:
    server.kill()
"""

with tempfile.TemporaryDirectory() as name:
    folder, results = Path(name), {}
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, CHECKOUT],
        check=True,
    )
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    python = folder / "venv/bin/python"
    for title, source in {
        "wheel": next(folder.glob("*.whl")),
        "git": f"git+{CHECKOUT.as_uri()}",
    }.items():
        subprocess.run(
            [python, "-m", "pip", "uninstall", "-qy", "weldlens"], stderr=subprocess.DEVNULL
        )
        subprocess.run([python, "-m", "pip", "install", "-q", "--no-compile", source], check=True)
        (folder / title).mkdir()
        results[title] = (
            subprocess.run(
                ["unshare", "-rn", python, "-I", "-c", USE, model], cwd=folder / title
            ).returncode
            == 0
        )
    report("installed", results)
