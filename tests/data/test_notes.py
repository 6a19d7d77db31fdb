import mido
import numpy as np
import pytest

from sparsenmf import InputError
from sparsenmf.data.notes import Notes, read_notes, write_midi, write_notes

CLEAN = "OnsetTime\tOffsetTime\tMidiPitch\n0.5\t1.25\t60\n2\t3.125\t72\n"
ROWS = [(0.5, 1.25, 60, 64), (2.0, 3.125, 72, 64)]


def read(tmp_path, text):
    (tmp_path / "notes.csv").write_bytes(text.encode())
    return read_notes(tmp_path / "notes.csv").rows()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\t", ";").replace(".", ","),
        CLEAN.replace(".", ","),
        CLEAN.replace("\t", "   ").replace(".", ","),
        CLEAN.replace("\t", ", ").upper(),
        "Notes of take 2, 1999\n\n" + CLEAN.replace("\t", ",").replace("\n", "\n,,\n"),
        "Take 2;;;\n" + CLEAN.replace("\t", ";").replace("\n", ";\n"),
        '"pitch","hand","Offset (s)","Onset (s)"\n72,r,"3,125",2\n60,l,"1,25","0,5"',
        "# onset offset note\n5e-1 1.25 6.0e+01\n# bar 2\n2 3.125 72",
    ],
)
def test_note_lists_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1.25", ""), "line 2: OffsetTime is empty"),
        (CLEAN.replace("0.5", "-0.5"), "line 2: OnsetTime is '-0.5'"),
        (CLEAN.replace("0.5", "#REF!"), "line 2: OnsetTime is '#REF!'"),
        (CLEAN.replace("0.5", "nan"), "line 2: OnsetTime is 'nan'"),
        (CLEAN.replace("72", "261.6"), "line 3: MidiPitch is '261.6'"),
        (CLEAN.replace("3.125", "1.5"), "line 3: the note ends at 1.5 s"),
        (CLEAN.split("\n", 1)[1], "no header"),
        ("", "no header"),
        ("onset,offset,pitch\n0,5,1,25,60\n", "line 2: 5 cells under a header of 3"),
    ],
)
def test_a_bad_note_list_is_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(("write", "name"), [(write_notes, "a.tsv"), (write_midi, "a.MID")])
@pytest.mark.parametrize("count", [0, 60])
def test_round_trip(tmp_path, write, name, count):
    random = np.random.default_rng(count)
    edges = random.integers(1, 900, count + 1).cumsum() / 1000
    levels = random.integers(1, 128, count)
    notes = Notes(edges[:-1], edges[1:], random.integers(60, 63, count), levels)
    write(notes, tmp_path / name)
    np.testing.assert_allclose(read_notes(tmp_path / name).rows(), notes.rows(), atol=1e-9)


def save_midi(path, *tracks, ticks=480):
    """Tracks are lists of (beat, message)."""
    midi = mido.MidiFile(ticks_per_beat=ticks)
    for events in tracks:
        delays = np.diff([0, *(round(beat * ticks) for beat, _ in events)]).tolist()
        midi.add_track().extend(
            message.copy(time=delay) for delay, (_, message) in zip(delays, events, strict=True)
        )
    midi.save(path)
    return path


def key(note, velocity=80, channel=0):
    return mido.Message("note_on", note=note, velocity=velocity, channel=channel)


def pedal(value):
    return mido.Message("control_change", control=64, value=value)


@pytest.mark.parametrize("ticks", [96, 32_767])
def test_tempo_changes_apply_to_every_track_and_drums_are_left_out(tmp_path, ticks):
    path = save_midi(
        tmp_path / "a.mid",
        [(2, mido.MetaMessage("set_tempo", tempo=1_000_000))],
        [(1, key(60)), (3, key(60, 0))],
        [(3, key(40, 50, 1)), (5, mido.Message("note_off", note=40, channel=1))],
        [(0, key(36, channel=9)), (1, key(36, 0, 9))],
        ticks=ticks,
    )
    assert read_notes(path).rows() == [(0.5, 2.0, 60, 80), (2.0, 4.0, 40, 50)]


def test_the_pedal_holds_notes_until_it_lifts_or_the_key_is_struck_again(tmp_path):
    events = [key(60), pedal(127), key(60, 0), key(60), key(60, 0), key(64), pedal(10), key(64, 0)]
    path = save_midi(tmp_path / "a.mid", [(2 * time, event) for time, event in enumerate(events)])
    assert read_notes(path).rows() == [(0, 3, 60, 80), (3, 6, 60, 80), (5, 7, 64, 80)]
    assert read_notes(path, pedal=False).offsets.tolist() == [2, 4, 7]


def test_a_release_written_after_the_next_strike_ends_the_earlier_note(tmp_path):
    events = [(0, key(60)), (2, key(60)), (2, key(60, 0)), (4, key(60, 0))]
    notes = read_notes(save_midi(tmp_path / "a.mid", events))
    assert notes.rows() == [(0, 1, 60, 80), (1, 2, 60, 80)]


def test_a_key_struck_twice_and_released_once_does_not_hang(tmp_path):
    events = [(0, key(60)), (2, key(60)), (4, key(60, 0)), (8, key(62)), (10, key(62, 0))]
    assert read_notes(save_midi(tmp_path / "a.mid", events)).offsets.tolist() == [1, 2, 5]


@pytest.mark.parametrize("kept", [0, 10, -3])
def test_a_cut_midi_file_is_named(tmp_path, kept):
    path = save_midi(tmp_path / "a.mid", [(0, key(60)), (1, key(60, 0))])
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"a\.mid is not a whole MIDI file"):
        read_notes(path)


@pytest.mark.parametrize("name", ["ISOL_CH0.1_F_ENSTDkCl.txt", "MUS-ty_mai_ENSTDkCl.tsv"])
def test_real_labels_match_numpy(real_data, name):
    path = real_data / "maps" / f"MAPS_{name}"
    expected = sorted(np.loadtxt(path, skiprows=1)[:, :3].tolist())
    assert sorted(list(row[:3]) for row in read_notes(path).rows()) == expected


@pytest.mark.parametrize(
    "text", ["#,Onset,Offset,Pitch\n7,1,2,60\n", "# Onset Offset Pitch\n1 2 60\n"]
)
def test_a_hash_heads_a_column_or_marks_the_header(tmp_path, text):
    (tmp_path / "notes.txt").write_text(text)
    notes = read_notes(tmp_path / "notes.txt")
    assert (notes.onsets[0], notes.offsets[0], notes.pitches[0]) == (1, 2, 60)
