"""``report.html`` shows the fit, stands alone, and keeps names as text."""

import html
import io
import json
import re
import shutil
import subprocess
from base64 import b64decode
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from PIL import Image

from sparsenmf import Factorization
from sparsenmf.cli.main import main

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HOSTILE = "</style><script>alert(1)</script><img src=x>\"'&amp;" + "w" * 90

# The page runs no script, so frames around it do the looking.
PROBE = """<script>onload = () => {
  document.body.textContent = JSON.stringify([0, 1].map((n) => {
    const page = frames[n].document, all = (selector) => [...page.querySelectorAll(selector)];
    return {
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      broken: all("img").filter((image) => !(image.naturalWidth && image.alt)).length,
      scripts: all("script").length,
      fetched: frames[n].performance.getEntriesByType("resource").length,
      sections: all("nav a").map((a) => page.getElementById(a.hash.slice(1)).firstChild.innerText),
      features: all("article").map((card) => card.querySelector("li").textContent),
      atoms: all("h3").map((heading) => heading.textContent),
      figures: all(".figure").length,
    };
  }));
};</script>"""


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sparsenmf.cli.factor_files.draw_factors", lambda *_, **__: None)
    monkeypatch.setattr(
        "sparsenmf.cli.factor_files.save_figure",
        lambda figure, path: figure and figure.savefig(path),
    )


def page_of(words):
    assert main(f"factorize {words} --out out".split()) == 0
    return Path("out/report.html").read_text("utf-8")


def pictures(page, description):
    found = re.findall(rf'src="data:image/png;base64,([^"]*)" alt="{description}"', page)
    return [np.asarray(Image.open(io.BytesIO(b64decode(text))).convert("L")) for text in found]


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
@pytest.mark.parametrize("samples", [30, 90])  # a table of usages, and strips
def test_in_a_browser_names_stay_text_and_nothing_is_fetched_or_too_wide(samples):
    rng = np.random.default_rng(0)
    atoms = pd.DataFrame(rng.gamma(0.3, size=(20, 3)), [f"{HOSTILE}{i}" for i in range(20)])
    data = atoms @ rng.gamma(0.5, size=(3, samples))
    data.add_prefix(HOSTILE).assign(note="x").rename(columns={"note": HOSTILE}).to_csv("<b>.csv")
    atoms[[0]].add_prefix(HOSTILE).to_csv("known.csv")
    page = page_of("<b>.csv --dictionary known.csv --rank 2-5 --restarts 2")
    assert "<b>" not in page and "left out the labels" in page
    frames = (
        f'<iframe width="{width}" srcdoc="{html.escape(page)}"></iframe>' for width in (360, 1280)
    )
    Path("probe.html").write_text("".join(frames) + PROBE, "utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command = [CHROMIUM, *flags, "--user-data-dir=profile", Path("probe.html").absolute().as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    fit = Factorization.load("out/factors.npz")
    by_usage = np.argsort(-fit.usages.to_numpy().mean(axis=0))
    expected = {
        **dict.fromkeys(["overflow", "broken", "scripts", "fetched"], 0),
        "sections": ["Atoms", "Usages", "Stability", "Rank"],
        "features": list(fit.top_features(1).feature[by_usage]),
        "atoms": [[f"{HOSTILE}0", "atom_2", "atom_3"][atom] for atom in by_usage],
        "figures": 2,
    }
    assert json.loads(html.unescape(re.search("<body>(.*)</body>", shown)[1])) == [expected] * 2


def test_the_maps_of_a_scene_show_where_each_material_lies():
    spectra = np.array([np.linspace(1, 0, 20), np.linspace(0, 1, 20)])
    is_second = np.arange(7) > np.arange(5)[:, None]
    np.save("cube.npy", spectra[is_second.astype(int)])
    page = page_of("cube.npy --samples pixels --rank 2")
    maps = sorted((each > 128).tolist() for each in pictures(page, "Its usage"))
    assert maps == [is_second.tolist(), (~is_second).tolist()]
    assert page.count("<polyline") == 2


def test_an_image_is_shown_the_right_way_up():
    letter = np.array([[1, 0, 0], [1, 0, 0], [1, 0, 0], [1, 1, 1]])
    np.save("images.npy", np.arange(1, 6)[:, None, None] * letter)
    (shown,) = pictures(page_of("images.npy --samples rows --rank 1"), "The atom")
    np.testing.assert_array_equal(shown > 128, letter)


def test_mutations_stand_in_the_order_of_their_substitutions():
    names = ["A[T>G]A", "A[C>T]G", "T[C>A]A", "A[C>A]C"]
    pd.DataFrame(np.outer([1, 4, 2, 3], [1, 2, 5]), names, list("abc")).to_csv("m.csv")
    page = page_of("m.csv --rank 1")
    bars = re.findall(r'height="([\d.]+)"[^>]*><title>(.*?)<', html.unescape(page))
    assert bars == [("75.0", names[3]), ("50.0", names[2]), ("100.0", names[1]), ("25.0", names[0])]


def test_the_page_does_not_grow_with_the_data_and_noise_is_called_unstable():
    noise = scipy.sparse.random_array((300, 3000), density=0.02, rng=0, format="csr")
    scipy.sparse.save_npz("noise.npz", noise)
    page = page_of("noise.npz --rank 3 --no-search --restarts 2")
    assert "1,000 evenly picked samples" in page and "Unstable atoms: 3 of the 3" in page
    assert page.count("<li") == 30 and len(page) < 400_000
