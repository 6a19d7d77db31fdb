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
        "#,Onset,Offset,Pitch,Hand,Remark\n#1,0.5,1.25,60,,\n#2,2,3.125,72,,\n",
        "start_time_s,end_time_s,pitch_midi,velocity,pitch_bend,\n2,3.125,72,64,1,-1,0\n.5,1.25,60,64",
        "0.5\t1.25\t261.63\n2\t3.125\t523.25\n",
        "#take 2\n0.5 1.25 259\n#bar 2\n2 3.125 530\n",
        "# onset offset pitch\n0.5 1.25 261.63\n2 3.125 523.25\n",
        "onset,offset,Frequency (Hz)\n0.5,1.25,262\n2,3.125,523\n",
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
        ("0.5 1 60.3\n1 2 61.8\n", "no header"),
        ("0.5 1 440\n1 2 0\n2 3 880\n", "line 2: Frequency is '0'"),
        ("onset,offset,pitch\n0,1,60\n1,2,620\n2,3,64\n", "line 3: MidiPitch is '620'"),
        ("start_time,end_time,note\n0,22050,60\n22050,44100,62\n", "not seconds"),
        ("onset,offset,pitch\n" + 3 * "0,48,60\n48,96,62\n", "not seconds"),
        ("onset,offset,pitch\n0.5,250.5,60\n300,512.25,62\n", "not seconds"),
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
    np.testing.assert_allclose(read_notes(tmp_path / name).rows(), notes.rows(), atol=3e-4)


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


def control(number):
    return mido.Message("control_change", control=number)


def spans(tmp_path, *tracks):
    return [row[:2] for row in read_notes(save_midi(tmp_path / "a.mid", *tracks)).rows()]


def test_a_key_is_down_until_its_last_release(tmp_path):
    legato = [(0, key(60)), (2, key(60)), (2.5, key(60, 0)), (4, key(60, 0))]
    assert spans(tmp_path, legato) == [(0, 1), (1, 2)]
    short, long = ([(0, key(60)), (end, key(60, 0))] for end in (2, 4))
    assert spans(tmp_path, short, long) == spans(tmp_path, long, short) == [(0, 2)]


def test_a_lost_release_does_not_lengthen_later_notes(tmp_path):
    events = [(0, key(60)), (2, key(60)), (4, key(60, 0)), (8, key(60)), (10, key(60, 0))]
    assert spans(tmp_path, [*events, (20, control(123))]) == [(0, 1), (1, 2), (4, 5)]


@pytest.mark.parametrize(
    ("events", "end"),
    [
        ([(2, control(123))], 1),
        ([(2, control(123).copy(channel=1))], 10),
        ([(1, pedal(127)), (2, control(123)), (4, pedal(0))], 2),
        ([(1, pedal(127)), (2, control(120))], 1),
        ([(1, pedal(127)), (2, key(60, 0)), (4, control(121))], 2),
        ([(2, control(121)), (4, key(60, 0))], 2),
        ([(0, control(123)), (4, key(60, 0))], 2),
    ],
)
def test_resets_lift_keys_and_pedal(tmp_path, events, end):
    assert spans(tmp_path, [(0, key(60)), *events, (20, control(7))]) == [(0, end)]


def chunk(name, body, order="big"):
    return name + len(body).to_bytes(4, order) + body


def midi_bytes(lead=b"\x60\xff\x01\0", between=b""):
    """Middle C from beat 1 to beat 2. An event ahead of it takes the time of the first beat."""
    track = lead + b"\0\x90\x3c\x50" + b"\x60\x3c\0" + b"\0\xff\x2f\0"
    return chunk(b"MThd", b"\0\0\0\1\0\x60") + between + chunk(b"MTrk", track)


@pytest.mark.parametrize(
    "content",
    [
        midi_bytes(b"\x60\xff\x08\2hi"),
        midi_bytes(b"\x60\xff\x59\2\x08\x05"),
        midi_bytes(b"\x60\xf0\3\x7e\x99\xf7"),
        midi_bytes(between=chunk(b"XFIH", b"MTrk")),
        midi_bytes() + b"\x1a" * 30,
        chunk(
            b"RIFF",
            b"RMID" + chunk(b"data", midi_bytes(), "little") + b"LIST\4\0\0\0INFO",
            "little",
        ),
    ],
    ids=["program name", "key signature", "system exclusive", "chunk", "padding", "riff"],
)
def test_what_is_no_note_changes_no_note(tmp_path, content):
    (tmp_path / "a.mid").write_bytes(content)
    assert read_notes(tmp_path / "a.mid").rows() == [(0.5, 1, 60, 80)]


def test_times_are_those_of_mido(tmp_path):
    random = np.random.default_rng(0)
    beats = random.integers(1, 9, (3, 40)).cumsum(axis=1) / 4
    tempi = random.integers(200_000, 900_000, 40).tolist()
    path = save_midi(
        tmp_path / "a.mid",
        list(zip(beats[0], (mido.MetaMessage("set_tempo", tempo=t) for t in tempi), strict=True)),
        *([(beat, key(i, 80 * (1 - j % 2))) for j, beat in enumerate(beats[i])] for i in (1, 2)),
    )
    messages = list(mido.MidiFile(path))
    times = np.cumsum([message.time for message in messages])[[not m.is_meta for m in messages]]
    notes = read_notes(path)
    np.testing.assert_allclose(np.sort([*notes.onsets, *notes.offsets]), times, atol=1e-8)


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
