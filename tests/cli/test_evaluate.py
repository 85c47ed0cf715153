import json
import os
import pickle
import re

import mmengine
import numpy as np
import pytest

from tests.helpers import run

GT = "0 0 0\n0 100 0\n"
# frame, id, x, y in metres. At 0.5 m: three hits 0.1 m off, a miss and a false alarm. One hit changes its id.
TRUE = [(1, 1, 1.25, 2.5), (1, 2, 4.5, 3.25), (2, 1, 1.5, 2.5), (2, 2, 4.25, 3.25)]
FOUND = [(1, 7, 1.35, 2.5), (1, 8, 4.5, 3.35), (2, 9, 1.6, 2.5), (2, 8, 7.25, 3.25)]
FORMATS = {  # a header, a row, and its unit in metres
    "people": ("frame,time,id,x,y,score\n", "{frame},{frame}.0,{id},{x},{y},0.9\n", 1),
    "mot": ("", "{frame},{id},-1,-1,-1,-1,1,{x},{y},0\n", 1),
    "named mot": (
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n",
        "{frame},{id},5,5,9,9,1,{x},{y},0\n",
        1,
    ),
    "petrack": ("# framerate: 1 fps\n# id frame x/m y/m z/m\n", "{id} {frame} {x} {y} 1.7\n", 1),
    "bare petrack": ("", "{id}\t{frame}\t{x}\t{y}\t1.7\n", 1),
    "petrack in cm": ("# id frame x/cm y/cm z/cm\n", "{id} {frame} {x} {y} 170\n", 0.01),
    "tracktacular": ("", "0.000000,{frame:f},{id:f},-1,-1,-1,-1,1.0,{x:f},{y:f},-1.000000\n", 0.025),
}


def written(name, rows):
    header, row, unit = FORMATS[name]
    return header + "".join(
        row.format(frame=n, id=i, x=round(x / unit, 6), y=round(y / unit, 6)) for n, i, x, y in rows
    )


def standing(name, frames):
    return written(name, [(frame, 1, 1.5, 2.5) for frame in frames])


@pytest.fixture
def files(tmp_path):
    def write(gt, result):
        (tmp_path / "gt.txt").write_bytes(gt.encode())
        (tmp_path / "result.txt").write_bytes(result.encode())
        return tmp_path / "gt.txt", tmp_path / "result.txt"

    return write


@pytest.fixture
def score(capsys):
    def evaluate(*arguments):
        run("evaluate", *arguments, "--json")
        scores = json.loads(capsys.readouterr().out)
        return [scores[f"bev/{name}"] for name in ("MODA", "MODP", "precision", "recall")]

    return evaluate


@pytest.fixture
def report(capsys):
    """The scores by their short names, and the sentences beside them as "note"."""

    def evaluate(*arguments):
        run("evaluate", *arguments, "--json")
        out, note = capsys.readouterr()
        return {name.partition("/")[2]: value for name, value in json.loads(out).items()} | {"note": note}

    return evaluate


def counts(scores):
    return scores["TP"], scores["FP"], scores["FN"]


@pytest.mark.parametrize(
    ("gt", "result", "expected"),
    [
        pytest.param(GT, "0 12 16\n0 100 0", [100, 50, 100, 100], id="distance exactly 20"),
        pytest.param(GT + "1 0 0\n1 100 0", GT, [50, 100, 100, 50], id="frame without detections"),
        pytest.param(GT, GT + "1 5 5", [50, 100, 200 / 3, 100], id="frame without ground truth"),
        pytest.param(GT, "0 0 0\n0 300 0\n0 400 0\n0 500 0", [-100, 100, 25, 50], id="negative MODA"),
        pytest.param(GT, "0 0 0", [50, 100, 100, 50], id="one row"),
        pytest.param(GT, "", [0, 0, 0, 0], id="empty result"),
        pytest.param("0 0 0\n0 19 0", "0 18 0\n0 37 0", [100, 10, 100, 100], id="most matches first"),
        pytest.param("0 0 0\n0 21 0", "0 20 0\n0 41 0", [100, 0, 100, 100], id="two pairs at exactly 20"),
        pytest.param("7 0 0", "1 0 0", [None, 0, 0, None], id="no ground truth"),
    ],
)
def test_edge_cases(files, score, gt, result, expected):
    assert score(*files(gt, result), "--frames", "0:2") == pytest.approx(expected)


def test_frames_are_inferred_only_where_that_is_safe(files, score, refusal):
    three = "0 0 0\n1 0 0\n2 0 0"
    assert score(*files(three, "0 0 0\n2 0 0"))[0] == pytest.approx(200 / 3)
    assert score(*files(three, ""))[0] == 0
    for result in ("0 0 0\n1 0 0", "1 0 0\n2 0 0"):
        assert "--frames" in refusal("evaluate", *files(three, result))
    for frames in ("a:b", "5:2", "0:9:0", ""):
        assert "START:STOP:STEP" in refusal("evaluate", *files(three, three), "--frames", frames)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff0 1.5 2\r\n\r\n0 100 0\r\n",
        "0,1.5,2\n,,\n0, 100, 0,\n",
        "0;1,5;2\n0;100;0",
        "0 1,5 2\n0 100 0",
        "0\t1.5\t2\n# a note\n0.0e0  1e2  0 ",
        'Run 3 of the model\n\n"Y";"Score";"FRAME";"X (cells)"\n2;0,9;0;1,5\n0;0,8;0;100',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(files, score, text):
    assert score(*files("0 1.5 2\n0 100 0", text), "--threshold", 20) == [100] * 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 0 0\n0 1", "line 2, has 2 columns"),
        ("0 7 0 0", "line 1, has 4 columns"),
        ("0 0 0\n0 nan 0", "line 2"),
        ("0.5 0 0", "line 1"),
        ("0;1,234;0", "line 1"),
        ("O 1 2\n0 0 0", "line 1"),
        ("just words", "line 1"),
    ],
)
def test_a_bad_row_is_named(files, refusal, text, cause):
    assert f"result.txt, {cause}" in refusal("evaluate", *files(GT, text))


def test_published_result_files(reference, score, refusal, tmp_path):
    folder = reference / "scores/detection"
    expected = json.loads((folder / "expected_scores.json").read_text())
    for name, frames in (("mvdet_demo", "1800:2000:5"), ("multiviewx", "360:400")):
        case = expected[name]
        pair = folder / case["gt"], folder / case["det"]
        wanted = [case["python"][key] for key in ("moda", "modp", "precision", "recall")]
        assert score(*pair) == score(*pair, "--frames", frames) == pytest.approx(wanted, abs=1e-4)

    rows = (folder / "mvdet_demo/test-demo.txt").read_text().splitlines()
    (tmp_path / "half.txt").write_text("\n".join(row for row in rows if int(row.split()[0]) < 1900))
    pair = folder / "mvdet_demo/gt-demo.txt", tmp_path / "half.txt"
    assert "--frames 1800:2000:5" in refusal("evaluate", *pair)
    assert score(*pair, "--frames", "1800:2000:5")[0] == pytest.approx(36.2395, abs=1e-4)


@pytest.mark.parametrize(
    ("gt", "result", "threshold", "gate"),
    [
        ("people", "people", 0.5, "1 m"),
        ("mot", "mot", 0.5, "1 (in"),
        ("named mot", "people", 0.5, "1 m"),
        ("bare petrack", "petrack", 0.5, "1 m"),
        ("petrack in cm", "petrack in cm", 50, "100 cm"),
        ("petrack in cm", "people", 0.5, "1 m"),
        ("tracktacular", "tracktacular", 20, "40 cells"),
    ],
)
def test_every_format_gives_the_same_scores(files, report, gt, result, threshold, gate):
    scores = report(*files(written(gt, TRUE), written(result, FOUND)), "--threshold", threshold)
    wanted = dict(MODA=50, MODP=80, MOTA=25, IDF1=50, IDSW=1)
    assert {name: scores[name] for name in wanted} == pytest.approx(wanted)
    assert f"threshold is {threshold} " in scores["note"] and f"within {gate}" in scores["note"]


@pytest.mark.parametrize(
    ("gt", "result", "options", "cause"),
    [
        ("1 1.25 2.5", "1 4.25 2.5", (), "gt.txt is not in whole cells.*--threshold 0.5"),
        ("1 1 2", "1 4.25 2.5", (), "result.txt is not in whole cells"),
        ("frame,time,x,y\n1,0,1,2", "1 4 2", (), "gt.txt is in m"),
        ("frame x/cm y/cm\n1 1 2", "1 4 2", (), "--threshold 50"),
        ("frame x/cm y/cm\n1 1 2", "1 4 2", ("--threshold", 0.5), "means 0.5 cm"),
        (written("petrack in cm", TRUE), written("people", FOUND), ("--threshold", 50), "means 50 m"),
        (written("tracktacular", TRUE), written("mot", FOUND), ("--threshold", 20), "not in one unit"),
        (GT, GT, ("--track-threshold", 0), "--track-threshold is 0"),
        (GT, "".join(f"{n} {i} {x} {y} 1\n" for n, i, x, y in TRUE), (), "do not move like PeTrack's"),
        ("1,1,5,5,2,9,1,-1,-1,-1", "1,1,5,5,2,9,1,-1,-1,-1", ("--threshold", 0.5), "give pixels"),
        ("1,1,5,5,2,9,1,3.5,4.5", GT, ("--threshold", 1), "a class and a visibility"),
        (written("mot", TRUE), "1,1,5,5,2,9,1,-1,-1,-1", ("--threshold", 1), "result.txt has boxes"),
        (written("mot", TRUE) + "2,3,5,5,2,9,1,-1,-1,-1", GT, (), "line 5: x, y and z are -1"),
        (
            written("tracktacular", TRUE) + "1,1,1,-1,-1,-1,-1,1,5,5,-1",
            "1 50 99\n1 99 150",
            (),
            "same sequences",
        ),
    ],
)
def test_a_unit_or_a_layout_is_never_guessed(files, refusal, gt, result, options, cause):
    assert re.search(cause, refusal("evaluate", *files(gt, result), *options))


@pytest.mark.parametrize(
    ("gt", "labelled", "result", "detected", "advice", "hits"),
    [
        ("people", range(300), "people", range(0, 300, 100), "0:201:100", 3),
        ("people", range(301), "mot", range(0, 301, 100), "0:301:100", 4),
        ("mot", range(21), "mot", range(0, 21, 2), "0:21:2", 11),
        ("mot", range(100), "people", range(90, 100), "90:100", 10),
        ("people", range(10), "people", [0, 3, 4, 9], "result", 4),
        ("mot", range(50), "people", range(60), "0:50", 50),
    ],
)
def test_uncertain_frames_are_refused_with_the_ones_to_type(
    files, report, refusal, gt, labelled, result, detected, advice, hits
):
    pair = *files(standing(gt, labelled), standing(result, detected)), "--threshold", 0.5
    assert re.search(r"--frames ([\w:]+)", refusal("evaluate", *pair))[1] == advice
    assert counts(report(*pair, "--frames", advice)) == (hits, 0, 0)
    assert report(*pair, "--frames", ":")["FN"] == len(labelled) - hits


def test_a_frame_with_no_row_is_unlabelled_or_empty_as_its_format_says(files, report):
    result = standing("people", range(51))
    for gt, frames, false_alarms in (
        ("people", [0, 1, 50], 0),
        ("mot", range(0, 51, 5), 0),
        ("mot", {*range(51)} - {7, 8}, 2),
    ):
        scores = report(*files(standing(gt, frames), result), "--threshold", 0.5)
        assert counts(scores) == (len(frames), false_alarms, 0)
    assert counts(report(*files("frame,x,y\n0,1.5,2.5\n5,,", result), "--threshold", 0.5)) == (1, 1, 0)


def test_nothing_off_the_labelled_ground_is_a_false_alarm(files, report):
    gt = "frame,x,y,x_min,x_max,y_min,y_max\n1,1.25,2.5,0,2,0,9\n1,1,8\n2,,,0,2,0,9"
    assert counts(report(*files(gt, written("people", FOUND)), "--threshold", 0.5)) == (1, 1, 1)


def test_a_track_off_the_labelled_ground_counts_only_where_it_matches(files, report):
    gt = "frame,id,x,y,x_min,x_max,y_min,y_max\n1,1,1.25,2.5,0,1.3,0,9\n2,1,1.25,2.5,0,1.3,0,9"
    found = [(frame, track, x, 2.5) for frame in (1, 2) for track, x in ((7, 1.4), (8, 6))]
    scores = report(*files(gt, written("people", found)), "--threshold", 0.5)
    assert (scores["MODA"], scores["MOTA"], scores["IDF1"]) == (100, 100, 100)


def test_boxes_in_pixels_hide_no_false_alarm(files, report):
    gt = "frame,x,y,xmin,ymin,xmax,ymax\n1,1.25,2.5,100,200,140,300\n2,1.5,2.5,110,200,150,300"
    assert counts(report(*files(gt, written("people", FOUND)), "--threshold", 0.5)) == (2, 2, 0)


def test_times_must_agree_to_within_half_a_frame(files, report, refusal):
    def timed(rate, start=0.0, decimals=3):
        return "frame,time,x,y\n" + "".join(f"{n},{start + n / rate:.{decimals}f},1,1\n" for n in range(20))

    assert report(*files(timed(25), timed(25, decimals=1)), "--threshold", 1)["TP"] == 20
    assert "frame 1 is at 0.200 s" in refusal("evaluate", *files(timed(5), timed(12)), "--threshold", 1)
    assert "times disagree" in refusal("evaluate", *files(timed(5), timed(5, 0.2)), "--threshold", 1)
    assert "times disagree" in refusal(
        "evaluate", *files(written("petrack", TRUE), timed(5)), "--threshold", 1
    )


def test_a_flag_of_0_ignores_a_true_person_but_no_detection(files, report):
    gt = written("mot", TRUE) + "1,3,0,0,1,1,0,9,9,0\n2,3,0,0,1,1,0,9,9,0"
    scores = report(*files(gt, gt.rpartition("\n")[0] + "\n2,4,0,0,1,1,0,0,0,0"), "--threshold", 0.5)
    assert counts(scores) == (4, 1, 0) and scores["MOTA"] == 75


def test_tracks_are_scored_where_the_truth_has_ids_and_within_their_own_gate(files, report):
    gt = written("people", [(n, "" if n % 2 else 1, 0, 0) for n in range(5)])
    pair = files(gt, written("people", [(n, 9 if n % 2 else 5, 0, 0.75) for n in range(5)]))
    scores = report(*pair, "--threshold", 0.5)
    assert (scores["MODA"], scores["MOTA"], scores["IDF1"]) == (-100, 100, 100)
    assert report(*pair, "--threshold", 0.5, "--track-threshold", 0.7)["MOTA"] == -100


def test_tracking_scores_are_left_out_with_the_cause(files, report):
    truth = written("mot", TRUE)
    for result, threshold, cause in (
        (truth, 50, "--track-threshold"),
        (truth + written("mot", TRUE[-1:]), 1, "frame 2 of the result repeats an id"),
        (written("mot", [(1 + n % 2, n, 3, 3) for n in range(6001)]), 1, "over 6000 ids"),
    ):
        scores = report(*files(truth, result), "--threshold", threshold)
        assert "MOTA" not in scores and cause in scores["note"]


def test_sequences_share_neither_frames_nor_ids(files, report):
    def rows(*people):
        return "".join(f"{sequence},1,{id_},-1,-1,-1,-1,1,{x},0,-1\n" for sequence, id_, x in people)

    scores = report(*files(rows((0, 1, 0), (1, 1, 100)), rows((1, 5, 100), (1, 6, 0), (0, 7, 0))))
    assert counts(scores) == (2, 1, 0) and (scores["MOTA"], scores["IDSW"]) == (50, 0)


@pytest.mark.parametrize("suffix", [".json", ".pkl"])
def test_the_file_of_test_out_is_a_result_and_a_truth(files, report, tmp_path, suffix):
    true, found = (np.array(rows)[:, 2:].reshape(2, 2, 2) for rows in (TRUE, FOUND))
    records = [
        dict(sequence="a", frame=np.int64(n + 1), time=n + 1.0, positions=found[n], people=true[n])
        for n in range(2)
    ]
    records.append(dict(sequence="a", frame=3, time=3.0, positions=np.empty((0, 2)), people=true[0]))
    records[2]["ignored"] = np.array([True, False])
    mmengine.dump(records, out := tmp_path / f"out{suffix}")
    assert counts(report(files(written("people", TRUE), "")[0], out, "--threshold", 0.5)) == (3, 1, 1)
    assert counts(report(out, out, "--threshold", 0.5)) == (3, 1, 2)


def test_a_pickle_runs_no_code_and_other_json_is_refused(files, refusal, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    contents = {
        "a.pkl": pickle.dumps([MakesAFolder()]),
        "b.pkl": b"",
        "c.json": b'{"bev/MODA": 1}',
        "d.json": b"[",
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
        assert f"{name} is not a list of frames" in refusal("evaluate", files(GT, "")[0], tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_real_files_of_other_tools(reference, report):
    folder = reference / "scores/tracking"
    expected = json.loads((folder / "expected_scores.json").read_text())["TUD-Campus"]["test.txt"]
    scores = report(folder / "TUD-Campus/gt.txt", folder / "TUD-Campus/test.txt", "--threshold", 30)
    for name in ("MOTA", "IDF1", "HOTA"):
        assert scores[name] == pytest.approx(100 * expected["foot_point_30px"]["trackeval"][name])
    pets, corridor = reference / "pets09-s2l1/gt/gt.txt", reference / "trajectories/hermes-bo-360-120-120.txt"
    assert report(pets, pets, "--threshold", 1)["TP"] == np.loadtxt(pets, delimiter=",")[:, 6].sum()
    assert "frames from 411 to 1754" in report(corridor, corridor, "--threshold", 50)["note"]


def test_mot16_truth_is_scored_by_its_feet(files, score):
    gt = "1,1,100,50,20,60,1,1,0.86\n1,2,300,50,20,60,0,7,1\n1,3,500,50,20,60,1,1,0.25\n"
    result = "1,5,90,36,40,80,0.9,-1,-1,-1\n"  # its feet are 6 pixels below the first person's
    assert score(*files(gt, result), "--threshold", 30) == pytest.approx([50, 80, 100, 50])
