import mido
import numpy as np
import pytest
import soundfile
from PIL import Image

from sparsenmf.cli.main import main
from sparsenmf.data.audio import read_audio
from sparsenmf.data.demo import compose, synthesise
from sparsenmf.data.notes import Notes, read_notes
from sparsenmf.files import save_arrays
from sparsenmf.piano.comparison import frame_counts, note_counts

PITCHES = [48, 55, 60, 64, 69, 77]
TUNE = Notes.from_rows([(0.1 + 0.5 * i, 0.5 + 0.5 * i, key, 90) for i, key in enumerate(PITCHES)])
SECONDS = 3.2


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(name, rate=16_000, tuning=440, change=lambda audio: audio, **options):
    soundfile.write(name, change(synthesise(TUNE, SECONDS, rate, tuning)), rate, **options)
    return str(name)


def run(*arguments):
    return main(["transcribe", *map(str, arguments), "--out", "out"])


def assert_is_the_tune(path, extra=2):
    """In so short a clip, the two top notes' second partials may pass for octaves."""
    counts = note_counts(TUNE, read_notes(path))
    assert counts.missed == 0 and counts.extra <= extra


def test_writes_midi_notes_and_picture_and_is_quiet_in_a_pipe(capsys):
    assert run(record("a $b_$ 曲.wav")) == 0
    listed, played = (read_notes(f"out/a $b_$ 曲.{suffix}") for suffix in ("tsv", "mid"))
    assert_is_the_tune("out/a $b_$ 曲.tsv")
    np.testing.assert_allclose(played.rows(), listed.rows(), atol=1e-3)
    with Image.open("out/a $b_$ 曲.png") as picture:
        assert picture.width > 1000
    printed = capsys.readouterr()
    assert printed.err == "" and f"{len(listed)} notes" in printed.out


def test_formats_rates_channels_and_tunings_are_learnt_together():
    def opposed(audio):
        return np.column_stack([audio, -audio])

    files = [
        record("a.flac", 96_000, 432, opposed),
        record("b.mp3", 44_100, 446),
        record("c.ogg", 22_050),
        record("d.wav", 8_000),
    ]
    assert run(*files) == 0
    for name in "abcd":
        assert_is_the_tune(f"out/{name}.tsv")


@pytest.mark.parametrize(("options", "tempo"), [((), 75), (("--tempo", 150), 150)])
def test_the_midi_file_has_the_tempo_and_the_same_seconds(options, tempo):
    rows = [(0.3 + 0.8 * i, 1 + 0.8 * i, key, 90) for i, key in enumerate(PITCHES)]
    soundfile.write("a.wav", synthesise(Notes.from_rows(rows), 5.2), 16_000)
    assert run("a.wav", *options) == 0
    (beat,) = (each.tempo for each in mido.MidiFile("out/a.mid") if each.type == "set_tempo")
    assert mido.tempo2bpm(beat) == pytest.approx(tempo, abs=0.2)
    assert note_counts(Notes.from_rows(rows), read_notes("out/a.mid")).missed == 0


def test_a_given_tuning_reaches_beyond_a_quarter_tone():
    assert run(record("a.wav", tuning=415), "--tuning", 415) == 0
    assert_is_the_tune("out/a.tsv")


@pytest.mark.parametrize(("first", "later"), [(44_100, 8_000), (11_025, 48_000)])
def test_a_saved_dictionary_serves_another_rate_and_tuning(monkeypatch, first, later):
    assert run(record("a.wav", first), "--save-dictionary", "piano.npz") == 0
    monkeypatch.delattr("sparsenmf.piano.method.learn")
    assert run(record("b.wav", later, 434), "--dictionary", "piano.npz") == 0
    assert_is_the_tune("out/b.tsv")


@pytest.mark.parametrize(
    ("change", "extra"),
    [
        (lambda audio: 1e-5 * audio, 2),
        (lambda audio: (20 * audio).clip(-1, 1), 3),
        (lambda audio: audio + 0.02, 2),
    ],
    ids=["quiet", "clipped", "offset"],
)
def test_level_does_not_matter(change, extra):
    assert run(record("a.wav", change=change, subtype="FLOAT")) == 0
    assert_is_the_tune("out/a.tsv", extra)


def test_a_very_short_clip():
    soundfile.write("a.wav", synthesise(Notes.from_rows([(0, 0.2, 69, 90)]), 0.2), 16_000)
    assert run("a.wav") == 0
    notes = read_notes("out/a.tsv")
    assert notes.pitches[notes.velocities.argmax()] == 69 and len(notes) <= 2


def test_silence_and_noise_give_no_notes_alone_or_beside_music(capsys):
    noise = np.random.default_rng(0).normal(0, 0.01, 32_000)
    clips = {"zeros": 0 * noise, "noise": noise, "empty": noise[:0], "sample": noise[:1]}
    for name, audio in clips.items():
        soundfile.write(f"{name}.wav", audio, 16_000)
    assert run("zeros.wav", "empty.wav", "sample.wav") == 0
    assert run("noise.wav", record("a.wav")) == 0
    assert_is_the_tune("out/a.tsv")
    for name in clips:
        assert len(read_notes(f"out/{name}.tsv")) == len(read_notes(f"out/{name}.mid")) == 0
    assert run("zeros.wav", "--force", "--save-dictionary", "piano.npz") == 1
    assert "no atoms to save" in capsys.readouterr().err


def test_a_longer_piece_in_three_voices():
    notes = compose(35, np.random.default_rng(0))
    soundfile.write("a.flac", synthesise(notes, 35), 16_000)
    assert run("a.flac") == 0
    assert frame_counts(notes, read_notes("out/a.tsv")).percentages()[2] > 80


def test_real_piano(real_data):
    piece = real_data / "maps" / "MAPS_MUS-mz_545_3_ENSTDkCl.flac"
    audio, rate = read_audio(piece, 15)
    soundfile.write("a.wav", audio.T, rate)
    assert run("a.wav") == 0
    played = [row for row in read_notes(piece.with_suffix(".tsv")).rows() if row[0] < 15]
    assert note_counts(Notes.from_rows(played), read_notes("out/a.tsv")).percentages()[2] > 70


def test_inputs_with_one_name_do_not_collide(tmp_path):
    names = ["a/take.wav", "b/Take.wav", "c/take.wav", "c/take.flac", "a-take.wav", "a/take.wav"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(name, np.zeros(100), 8_000)
    assert run(*names) == 0
    stems = {path.stem for path in tmp_path.glob("out/*.tsv")}
    assert stems == {"a-take", "a-take-2", "b-Take", "take-wav", "take-flac"}


@pytest.fixture
def refused(monkeypatch, capsys, tmp_path):
    """Runs a command that must fail before any listening and write nothing; gives its message."""
    monkeypatch.delattr("sparsenmf.piano.transcription.listen")

    def attempt(*arguments):
        before = set(tmp_path.rglob("*"))
        assert run(*arguments) == 1
        assert set(tmp_path.rglob("*")) == before
        return capsys.readouterr().err

    return attempt


def test_bad_audio_is_named_before_the_work(refused, tmp_path):
    good, cut = record("a.wav"), tmp_path / record("cut.flac")
    cut.write_bytes(cut.read_bytes()[:-5000])
    (tmp_path / "text.mp3").write_text("not audio")
    assert "cut.flac is cut short" in refused(good, cut)
    assert "text.mp3 cannot be read as audio" in refused(good, "text.mp3")
    assert "no audio file at absent.wav" in refused(good, "absent.wav")
    assert "4,000 Hz" in refused(good, record("slow.wav", 4_000))


def test_the_limit_is_on_all_the_audio(refused, monkeypatch):
    monkeypatch.setattr("sparsenmf.piano.limits.MAX_HOURS", 1.5 * SECONDS / 3600)
    assert "the limit is" in refused(record("a.wav"), record("b.wav"))


def test_nothing_is_replaced_unasked(refused, tmp_path):
    audio = record("a.wav")
    assert "replace an input" in refused(audio, "--save-dictionary", audio, "--force")
    assert "needed for the results" in refused(audio, "--save-dictionary", "out/a.mid")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "a.tsv").write_text("mine")
    assert "--force" in refused(audio)


@pytest.mark.parametrize(
    "arrays",
    [
        {"dictionary": np.ones((398, 2))},
        {"dictionary": np.ones((16, 2)), "pitches": [60, 61]},
        {"dictionary": np.full((398, 2), np.nan), "pitches": [60, 61]},
        {"dictionary": np.ones((398, 2)), "pitches": [60]},
    ],
)
def test_other_arrays_are_not_a_dictionary(refused, arrays):
    save_arrays("x.npz", **arrays)
    assert "x.npz holds no piano atoms" in refused(record("a.wav"), "--dictionary", "x.npz")
