import base64
import io
import re

import numpy as np
import sweeps
from helpers import pdf_text
from PIL import Image

import weldlens
from weldlens.formats.writers import write_nde
from weldlens.reporting.report import groups
from weldlens.reporting.views.palette import Palette


def test_each_view_of_a_close_up_shows_the_peak_and_their_number_is_bounded(tmp_path, monkeypatch):
    fan = sweeps.fan()
    write_nde(fan, tmp_path / "fan.nde")
    monkeypatch.setattr(groups, "MOST_ULTRASONIC_CLOSE_UPS", 1)
    weldlens.inspect(tmp_path / "fan.nde", report=True, out=tmp_path / "out", workers=1)
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "Close-ups of the 1 strongest" in page
    assert (
        "1 echo: the cursor is on its peak, at 300.0 mm in array beam 3, 50°. Soft gain +2.5 dB."
        in page
    )
    _, close_up = re.findall(r"data:image/jpeg;base64,([^\"]+)", page)
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(close_up))), int)
    # The gain puts the peak at 80 % of the palette, and nothing else on the sheet is that orange.
    is_peak = np.abs(pixels - Palette.of(fan[0]).colours[198]).max(axis=2) < 25
    s_scan, b_scan, c_scan = is_peak[:, :700], is_peak[220:445, 700:1400], is_peak[450:, 700:1400]
    assert s_scan.any() and b_scan.any() and c_scan.any() and not is_peak[:215, 700:1400].any()
    # The B-scan and the C-scan are centred on the indication, and share their axis.
    middles = [np.argwhere(view)[:, 1].mean() for view in (b_scan, c_scan)]
    assert abs(middles[0] - middles[1]) < 5 and abs(middles[0] - 377) < 25


def test_the_report_of_a_real_linear_scan_lists_its_unreached_root(public, tmp_path):
    weldlens.inspect(public / "nde/Plate_Escan.nde", report=True, out=tmp_path)
    text = pdf_text(tmp_path / "report.pdf")
    assert (
        "no beam reached the weld here, at its root" in text and "Not inspected nothing" not in text
    )
    assert "the cursor is on its peak" in text
