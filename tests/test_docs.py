"""Run the examples that the docs mark with <!-- tested -->, on made-up files."""

import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
import rdata
import scipy.io
import soundfile

from sparsenmf.cli.main import main
from sparsenmf.data.demo import RATE, compose, demo_digits, synthesise
from sparsenmf.data.notes import write_midi, write_notes

ROOT = Path(__file__).resolve().parents[1]
MARK = "<!-- tested -->"
BLOCK = re.compile(rf"^{MARK}\n+```(python|sh|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)
AUDIO = re.compile(r"[\w*/.-]+\.(?:flac|wav|ogg|mp3)\b")
MUST_HAVE_EXAMPLES = ["README.md", "docs/library.md", "docs/command-line.md", "docs/transcribe.md"]
MARKED = [f"docs/{p.name}" for p in ROOT.glob("docs/*.md") if MARK in p.read_text("utf-8")]
SECONDS = 3


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.gamma(0.5, size=(30, 4)) @ rng.gamma(1, 9, size=(4, 40)))
    genes, cells = [f"gene {i}" for i in range(30)], [f"cell {i}" for i in range(40)]
    pd.DataFrame(counts, genes, cells).to_csv(folder / "counts.csv")
    images = demo_digits()[0][:200]
    scipy.io.savemat(folder / "digits.mat", {"data": images.T.reshape(-1, 20, 10, order="F")})
    write_stand_ins(folder, rng)
    notes = compose(SECONDS, rng)
    soundfile.write(folder / "piece.flac", synthesise(notes, SECONDS), RATE)
    write_notes(notes, folder / "piece.tsv")
    write_midi(notes, folder / "piece.mid")
    return folder


def write_stand_ins(folder, rng):
    """Small files with the layouts of the public ones that the walk-throughs name."""
    counts = rng.poisson(rng.gamma(0.3, size=(50, 10)) @ rng.gamma(0.3, 9, size=(10, 40))) * 1.0
    genes = pd.DataFrame({"symbol": [f"gene {i}" for i in range(40)]}, dtype=object)
    rdata.write_rda(folder / "pbmc.RData", {"pbmc_facs": {"counts": counts, "genes": genes}})
    scipy.io.savemat(folder / "tdt2.mat", {"fea": rng.poisson(0.5, (60, 60))})
    pixels = rng.random((12, 3)) @ rng.dirichlet([0.3] * 3, 95 * 95).T
    scipy.io.savemat(folder / "samson.mat", {"V": pixels})


def make_named_audio(code):
    """Copy the demo piece to every audio name in an example; a pattern gets two files."""
    audio, rate = soundfile.read("piece.flac")
    for pattern in AUDIO.findall(code):
        for path in {Path(pattern.replace("*", stem)) for stem in ("first", "second")}:
            if not path.exists():
                path.parent.mkdir(exist_ok=True)
                soundfile.write(path, audio, rate)


def run_commands(code):
    for line in code.replace("\\\n", " ").splitlines():
        if words := shlex.split(line, comments=True):
            assert words[0] == "sparsenmf", f"only sparsenmf commands can be tested: {line}"
            expanded = [sorted(Path().glob(word)) if "*" in word else [word] for word in words[1:]]
            assert main([str(word) for group in expanded for word in group]) == 0, line


@pytest.mark.parametrize("page", sorted({*MUST_HAVE_EXAMPLES, *MARKED}))
def test_examples_run(page, inputs, tmp_path, monkeypatch):
    text = (ROOT / page).read_text("utf-8")
    blocks = BLOCK.findall(text)
    assert blocks, f"{page} marks no example with {MARK}"
    assert len(blocks) == text.splitlines().count(MARK), "a mark stands above no python or sh block"
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))
    matplotlib.use("agg")
    namespace = {}
    for language, code in blocks:
        make_named_audio(code)
        if language == "python":
            exec(compile(code, page, "exec"), namespace)
        else:
            run_commands(code)
