"""The official archive's layout, and a user's own recordings and images."""

import json
import os
import zipfile

import numpy as np
import pandas as pd
import soundfile
import yaml
from PIL import Image
from support.checkout import SETTING, solvers_in

from sparsenmf.data.demo import compose, demo_digits, synthesise
from sparsenmf.data.notes import Notes, write_midi, write_notes
from sparsenmf.files import load_arrays

ODD_NAME = "Étude {no} 1; it's $(here)"


def record(stem, notes, seconds, rate, labels=".txt"):
    stem.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(f"{stem}.wav", synthesise(notes, seconds, rate), rate)
    (write_midi if labels == ".mid" else write_notes)(notes, f"{stem}{labels}")


def test_own_recordings_and_images_run_from_a_config_file_alone(fresh, tmp_path):
    music, pictures = tmp_path / "my music", tmp_path / "my images"
    record(music / ODD_NAME, compose(2, np.random.default_rng(1)), 2, 16_000, ".mid")
    record(music / "second", compose(2, np.random.default_rng(2)), 2, 22_050)
    images, labels = demo_digits()
    for digit, name in enumerate(("zero", "one", "two")):
        (pictures / name).mkdir(parents=True)
        for number, image in enumerate(images[labels == digit][:12]):
            Image.fromarray(np.uint8(255 * image)).save(pictures / name / f"{number}.png")
    config = {
        "run": "mine",
        "synthetic": {"seeds": 0},
        "digits": {
            **{"edition": "own", "path": str(pictures), "solvers": ["opl"]},
            **{"runs": 2, "train": 8, "test": 4, "figures": {"settings": []}},
            "table": {"constraints": [0], "settings": [SETTING]},
        },
        "piano": {
            **{"edition": "own", "path": str(music), "solvers": ["kl", "supervised"]},
            **{"joint_atoms": [12], "piece_atoms": [], "timing": {"repeats": 0}},
        },
    }
    (fresh.root / "mine.yaml").write_text(yaml.safe_dump(config))
    results = fresh.root / "results/mine"
    targets = [
        f"results/mine/{name}" for name in ("tables/digits.tsv", "tables/piano.tsv", "run.json")
    ]

    assert "Leaving out the solver supervised" in fresh.run(*targets, config="mine.yaml")
    assert pd.read_csv(results / "tables/digits.tsv", sep="\t")["error_pct"].item() < 34
    assert pd.read_csv(results / "tables/piano.tsv", sep="\t")["f_pct"].item() > 40
    counts = pd.read_csv(results / "measurements/piano_counts.tsv", sep="\t")
    assert set(counts["piece"]) == {ODD_NAME, "second"}
    text = (results / "run.json").read_text()
    assert "recordings/second.wav" in json.loads(text)["data"] and str(tmp_path) not in text

    # Corrected labels, and another image, that both claim to be older than the results. The
    # recordings then move.
    write_notes(compose(2, np.random.default_rng(3)), music / "second.txt")
    Image.fromarray(np.uint8(255 * images[30])).save(pictures / "one" / "0.png")
    for path in (music / "second.txt", pictures / "one" / "0.png"):
        os.utime(path, (1e9, 1e9))
    config["piano"]["path"] = str(music.rename(tmp_path / "elsewhere"))
    (fresh.root / "mine.yaml").write_text(yaml.safe_dump(config))
    jobs = fresh.planned(*targets, config="mine.yaml")
    assert {"piano_truth", "piano_score", "digits_images", "digits_factorize"} <= jobs.keys()
    assert not {"piano_spectrogram", "piano_factorize", "piano_refit"} & jobs.keys()


def test_the_official_config_runs_on_a_small_archive_of_the_same_layout(fresh, tmp_path):
    top = tmp_path / "unpacked" / "ENSTDkCl"
    for seed, piece in enumerate(("alb_se2", "chpn-e01")):
        notes = compose(2, np.random.default_rng(seed))
        record(top / "MUS" / f"MAPS_MUS-{piece}_ENSTDkCl", notes, 2, 44_100)
    for key in range(21, 109):
        note = Notes.from_rows([(0.02, 0.12, key, 80)])
        record(top / "ISOL/NO" / f"MAPS_ISOL_NO_M_S0_M{key}_ENSTDkCl", note, 0.15, 44_100)
    archive = tmp_path / "ENSTDkCl.zip"
    with zipfile.ZipFile(archive, "w") as packed:
        for path in top.rglob("*.*"):
            packed.write(path, path.relative_to(top.parent))

    official = {"config": "config/official.yaml"}
    jobs = fresh.planned("factorize", **official)
    assert len(jobs["official_download"]) == 1 and len(jobs["official_piece"]) == 30
    assert len(jobs["piano_refit"]) == 29 and len(solvers_in(jobs["piano_refit"])) == 10

    table = "results/official/only/supervised/tables/piano.tsv"
    fresh.run(table, "--config", f"piano={{path: {archive}}}", "solvers=supervised", **official)
    assert len(load_arrays(fresh.root / "results/official/piano/matrix.npz")["data"]) == 512
    assert pd.read_csv(fresh.root / table, sep="\t")["f_pct"].item() > 50
    assert not (fresh.root / "data").exists()
