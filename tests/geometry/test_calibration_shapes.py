"""One known camera, written in each shape that people have, must project as OpenCV projects it."""

import io
import json
import pickle

import cv2
import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from bev_plugins.errors import InputError
from bev_plugins.geometry import Camera
from tests.geometry.calibration_files import LENS, SIZE, K, text

POINTS = np.array([[1, 4, 0], [6, 1, 0], [4, 3, 0], [3, 3, 1.8]])
CENTRE = np.array([-2.0, -3, 4])
RT = Camera.looking_at("a", SIZE, CENTRE, (4, 3, 0), 1).world2cam
OTHER = Camera.looking_at("b", SIZE, (11, 8, 3), (4, 3, 0), 1).world2cam
R, T, RVEC = RT[:, :3], RT[:, 3], cv2.Rodrigues(RT[:, :3])[0].ravel()
W2C = np.vstack([RT, [0, 0, 0, 1]])
C2W, P, H = np.linalg.inv(W2C), K @ RT, K @ RT[:, [0, 1, 3]]
XYZW, TURNED_XYZW = (Rotation.from_matrix(each).as_quat() for each in (R, R.T))
FOCALS = dict(fx=1000, fy=1002, cx=645, cy=355)
MINE, THEIRS = dict(K=K, D=LENS, R=R, T=T), dict(K=K * [[1.1], [1.1], [1]], R=OTHER[:, :3], T=OTHER[:, 3])
PINHOLE = dict(K=K, R=R, T=T)
HALF_K = np.array([[500.0, 0, 322.25], [0, 501, 177.25], [0, 0, 1]])
Z_DOWN, Y_UP = RT * [1, 1, -1, 1], RT[:, [0, 2, 1, 3]]


def rows(matrix, separator=" "):
    return "\n".join(separator.join(map(repr, row)) for row in matrix.tolist())


def toml(data):
    return "".join(f"{key} = {text(value)}\n" for key, value in data.items())


def npz(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def axes(numbers, stem=""):
    return {stem + axis: float(number) for axis, number in zip("xyzw", numbers, strict=False)}


def tagged(pattern, **cameras):
    return {pattern.format(key, name): value for name, each in cameras.items() for key, value in each.items()}


def assert_is_the_camera(calibration, lens=(), within=1e-3):
    expected = cv2.projectPoints(POINTS, RVEC, T, K, np.array(lens or [0.0] * 4))[0][:, 0]
    np.testing.assert_allclose(calibration.checked_camera().project(POINTS)[0], expected, atol=within)


def section(key, name, lens, pose):
    rotation = cv2.Rodrigues(pose[:, :3])[0].ravel()
    values = dict(name=name, size=[1280.0, 720.0], matrix=K, distortions=lens, fisheye=False)
    return f"[{key}]\n" + toml(values | dict(rotation=rotation, translation=pose[:, 3]))


def element(name, values):
    return (
        f'<camera name="{name}">' + "".join(f"<{k}>{text(v)}</{k}>" for k, v in values.items()) + "</camera>"
    )


SECTIONS = section("cam_0", "right", [0] * 4, OTHER) + section("cam_1", "left", LENS[:4], RT)
XML = element("right", THEIRS) + element("left", MINE)
WITH_A_LENS = {
    "sections": [dict(right=THEIRS, Left=MINE)],
    "records": [dict(cameras=[dict(name="right") | THEIRS, dict(name="left") | MINE], date="today")],
    "a top-level list": [[dict(id="left") | MINE, dict(id="right") | THEIRS]],
    "suffixes": [tagged("{}_{}", right=THEIRS, left=MINE) | dict(names=["right", "left"])],
    "prefixes": [tagged("{1}.{0}", right=THEIRS, left=MINE)],
    "a key under each": [{key: dict(left=MINE[key], right=THEIRS.get(key)) for key in MINE}],
    "parallel lists": [
        {key: [(MINE | THEIRS)[key], MINE[key]] for key in MINE}
        | dict(names=["right", "left"], size=[1280, 720])
    ],
    "ORB-SLAM's keys": [
        tagged("{1}.{0}", Camera=FOCALS | dict(zip(("k1", "k2", "p1", "p2"), LENS, strict=False)))
        | dict(R=R, T=T)
    ],
    "shared intrinsics": [dict(K=K, D=LENS, poses=dict(left=dict(R=R, T=T), right=dict(pose=OTHER)))],
    "own before shared": [dict(K=HALF_K, cameras=dict(left=MINE, right=THEIRS))],
    "named sections in TOML": [SECTIONS + "[metadata]\nadjusted = false\nerror = 0.0\n"],
    "XML records": [f"<rig>{XML}</rig>"],
    "Kalibr and a pose": [
        {
            name: dict(intrinsics=[1000, 1002, 645, 355], distortion_coeffs=lens, distortion_model="radtan")
            | dict(camera_model="pinhole", resolution=[1280, 720], T_cam_imu=np.eye(4), T_cn_cnm1=C2W)
            for name, lens in dict(right=[0.1] * 4, left=LENS[:4]).items()
        },
        dict(T_cam_world=W2C),
    ],
    "separate terms": [FOCALS | dict(zip(("k1", "k2", "p1", "p2"), LENS, strict=False)) | dict(R=R, t=T)],
    "radial and tangential": [PINHOLE | dict(RadialDistortion=LENS[:2], TangentialDistortion=LENS[2:4])],
    "short names": [dict(R=R, C=CENTRE, f=[1000, 1002], c=[645, 355], k=[*LENS[:2], 0], p=LENS[2:4])],
    "a name and a value on each line": [
        toml(
            axes([1000, 1002], "FocalLength")
            | axes([645, 355], "PrincipalPoint")
            | axes(T, "Translation")
            | axes(XYZW, "Rotation")
            | {f"Distortion{t}": n for t, n in zip(("K1", "K2", "P1", "P2"), LENS, strict=False)}
        )
    ],
    "frames in OpenGL's axes": [
        dict(fl_x=1000, fl_y=1002, cx=645, cy=355, w=1280, h=720, k1=-0.25, k2=0.08, p1=0.001, p2=-0.002)
        | dict(
            camera_model="OPENCV",
            frames=[
                dict(
                    file_path="images/right.png", transform_matrix=np.linalg.inv(np.vstack([OTHER, W2C[3]]))
                ),
                dict(file_path="images/left.png", transform_matrix=C2W * [1, -1, -1, 1]),
            ],
        )
    ],
    "a projection": [dict(P=P, K=K, dist=LENS)],
    "NumPy's": [npz(mtx=K, dist=[LENS], rvec=RVEC, tvec=T, ret=0.3)],
    "a comment in JSON": ["// by the door\n" + text(MINE)],
    "a printed dict": [repr(json.loads(text(MINE)))],
}
PINHOLES = {
    "another camera's lens": [dict(left=PINHOLE, right=THEIRS | dict(D=LENS))],
    "projection": [dict(projection_matrix=-7 * P)],
    "projections": [yaml.safe_dump(dict(P_right=(K @ OTHER).tolist(), P_left=P.ravel().tolist()))],
    "sensors": [
        dict(
            sensors=[
                dict(id=name, type="camera", cameraMatrix=HALF_K @ pose, intrinsicMatrix=HALF_K)
                | dict(extrinsicMatrix=pose, homography=H, translationToGlobalCoordinates=dict(x=3.5, y=20.5))
                | dict(
                    attributes=[dict(name="frameWidth", value="640"), dict(name="frameHeight", value="360")]
                )
                for name, pose in dict(right=OTHER, left=RT).items()
            ]
        )
    ],
    "words for keys": [{"camera projection matrix": P, "homography matrix": H, "reprojection_error": 1.2}],
    "bare projection": [f"Camera 1\n\n{rows(P, ',')}"],
    "bare K and pose": [rows(K), "# pose\n" + np.array2string(W2C, precision=12)],
    "extrinsics": [dict(K=K, extrinsics=RT)],
    "column after column": [
        dict(extrinsic=W2C.T.ravel(), intrinsic=dict(width=1280, height=720, intrinsic_matrix=K.T.ravel()))
    ],
    "pose in the world": [FOCALS | dict(pose=C2W)],
    "named direction": [dict(K=K, camera_to_world=dict(rotation=R.T, translation=CENTRE))],
    "centre": [dict(K=K, rvec=RVEC, camera_center=CENTRE)],
    "position and orientation": [dict(K=K, position=axes(CENTRE), orientation=axes(TURNED_XYZW))],
    "quaternion": [dict(camera_intrinsic=K, rotation=np.roll(TURNED_XYZW, 1), translation=CENTRE)],
    "qvec": [FOCALS | dict(qvec=np.roll(XYZW, 1), tvec=T)],
    "z down": [dict(K=K, R=Z_DOWN[:, :3], T=T)],
    "z down in a projection": [dict(P=K @ Z_DOWN)],
    "pixels from the middle": [dict(P=(K - [[0, 0, 640], [0, 0, 360], [0, 0, 0]]) @ RT)],
    "w and h": [PINHOLE | dict(K=HALF_K, w=640, h=360)],
    "height first": [PINHOLE | dict(K=HALF_K, image_shape=[360, 640])],
    "size as text": [PINHOLE | dict(K=HALF_K, resolution="640x360")],
    "other things' numbers": [
        PINHOLE
        | dict(board=dict(size=[9, 6], w=9), plan=dict(size=[800, 600]), errors=[0.3, 0.2, 0.4, 0.3, 0.2])
        | dict(K_new=HALF_K, roi=[0, 0, 1279, 719], sensor=[4.8, 3.6], distance=3.5, undistorted=True)
    ],
    "a homography and K": [dict(K=K, H=np.linalg.inv(H))],
}


@pytest.mark.parametrize("shape", WITH_A_LENS)
def test_shapes_with_a_lens(calibrate, shape):
    assert_is_the_camera(calibrate(*WITH_A_LENS[shape]), LENS)


@pytest.mark.parametrize("shape", PINHOLES)
def test_shapes_with_none(calibrate, shape):
    assert_is_the_camera(calibrate(*PINHOLES[shape]))


NEEDING_A_KEY = [
    (dict(cam0=PINHOLE, cam1=THEIRS), "only cam0, cam1.*'calibration_name'", dict(calibration_name="cam0")),
    (tagged("{}{}", **{"1": PINHOLE, "2": THEIRS}), "only 1, 2", dict(calibration_name="1")),
    ([THEIRS, PINHOLE], "only 0, 1", dict(calibration_name="1")),
    (dict(K=K, R=Y_UP[:, :3], T=T), "vertical axis seems to be y.*'up: y", dict(up="y")),
    (dict(P=K @ Y_UP * [1, -1, 1, 1]), "'up: -y'", dict(up="-y")),
    (dict(K=K, R=R.T, T=CENTRE), "'pose: camera_to_world'", dict(pose="camera_to_world")),
    (dict(K=K, R=R, T=CENTRE), "'pose: rotation_and_centre'", dict(pose="rotation_and_centre")),
    (
        dict(K=K, c2w=C2W[[0, 2, 1, 3]] * [1, -1, 1, 1]),
        "up: y.*camera_axes: unity",
        dict(up="y", camera_axes="unity"),
    ),
    (dict(K=K, c2w=C2W[:, [2, 0, 1, 3]] * [1, -1, -1, 1]), "camera_axes: ros", dict(camera_axes="ros")),
    (PINHOLE | dict(K=HALF_K), "about 644 x 354.*'calibrated_size", dict(calibrated_size=(360, 640))),
    (PINHOLE | dict(tamaño=[1344, 756]), r"'calibrated_size: \[1344, 756\]'", dict(calibrated_size=SIZE)),
    (PINHOLE | dict(breite=1344, hoehe=756), "'breite'.*1344 x 756", dict(calibrated_size=SIZE)),
    (PINHOLE | dict(verzerrung=LENS), "'verzerrung' is not read.*: none'", dict(distortion_model="none")),
    (PINHOLE | dict(optics=LENS[:2]), "'optics' is not read", dict(distortion_model="none")),
    *(
        (PINHOLE | unread, "is not read, and may be the lens", dict(distortion_model="none"))
        for unread in (
            *({f"{stem}{n}": term for n, term in enumerate(LENS, 1)} for stem in ("lens_k", "kc", "d")),
            *(
                dict(lens=dict(zip(("one", "two", "three", "four"), LENS, strict=False))),
                dict(lens_params=[-0.3, 0]),
                dict(barrel=-0.3),
            ),
            dict(model="OPENCV", params=[*FOCALS.values(), *LENS[:4]]),
        )
    ),
    ({key: [THEIRS[key], PINHOLE[key]] for key in PINHOLE}, "only 0, 1", dict(calibration_name="1")),
    (PINHOLE | dict(distortion=dict(a=-0.2)), "'a' is not read", dict(distortion_model="none")),
    (
        PINHOLE | dict(k1=0, k2=0, k3=0, k4=0.1),
        "two lenses.*'distortion_model",
        dict(distortion_model="none"),
    ),
    (dict(K=K, D=LENS, H=H), "'distortion_model: none'", dict(distortion_model="none")),
]


@pytest.mark.parametrize(("content", "message", "keys"), NEEDING_A_KEY)
def test_what_a_file_cannot_say_needs_a_key_that_the_message_names(calibrate, content, message, keys):
    with pytest.raises(InputError, match=message):
        calibrate(content).checked_camera()
    assert_is_the_camera(calibrate(content, **keys))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pickle.dumps(FOCALS), "binary format"),
        (npz(K=np.array([{}])), "no plain NumPy arrays"),
        (npz(K=K)[:99], "no plain NumPy arrays"),
        ("[camera]\nK = 1 0 0", "not valid TOML"),
        ("1 2 3\n4 5 6", "the matrix must hold 9 or 12 or 16 numbers, and holds 6"),
        ("1 2 3\n2 4 6\n0 0 1", "no homography"),
        (rows(np.diag([1e-6, 1e-6, 1]) + [[0, 0, 42], [0, 0, -90], [0, 0, 0]]), "not in degrees"),
        (dict(R=R, T=T, fx=0.8, fy=1.4, cx=0.5, cy=0.5), "in pixels"),
        (dict(K=K, rotation=[1.2, 0, 0.3], location=CENTRE), "Euler"),
        (dict(K=K, rotation=Rotation.from_matrix(R).as_euler("xyz"), translation=T), "Euler"),
        (dict(K=K, D=LENS, T_cam_imu=W2C), r"no 'rvec'.*not read \(T_cam_imu\)"),
        (dict(K=K, projection_matrix=K @ np.eye(3, 4)), "no 'rvec'"),
        (dict(pose=W2C), "no 'camera_matrix'"),
        (dict(K=K, pose=2 * RT), "neither"),
        (PINHOLE | dict(camera_model="omni"), "must be plumb_bob"),
        (dict(K=K, R=np.eye(3), T=[0, 0, 0]), "0 m from the ground. Its pose must be relative to the floor"),
        (PINHOLE | dict(T=T * 1000), "'unit: mm'"),
        (dict(K=K, R=Z_DOWN[:, :3], T=T * 100), "'unit: cm'"),
    ],
)
def test_a_message_names_the_true_cause(calibrate, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        calibrate(content).checked_camera()
    assert "'unit:" in cause or "'unit:" not in str(refusal.value)


def test_a_stated_camera_must_be_in_the_file(calibrate):
    assert_is_the_camera(calibrate(PINHOLE | dict(name="side"), calibration_name="side"))
    with pytest.raises(InputError, match="no camera 'top'"):
        calibrate(PINHOLE | dict(name="side"), calibration_name="top")


@pytest.mark.parametrize(
    ("layout", "matrix"),
    [
        ("xy_to_uv", H),
        ("xy_to_vu", -H[[1, 0, 2]]),
        ("uv_to_xy", np.linalg.inv(H)),
        ("vu_to_xy", np.linalg.inv(H[[1, 0, 2]])),
    ],
)
def test_a_homography_is_exact_on_the_ground_and_close_above_it(calibrate, layout, matrix):
    for content, keys in (
        (rows(matrix), {}),
        (f"Homography matrix: {rows(matrix)}".replace("\n", ";"), dict(homography=layout)),
    ):
        found = calibrate(content, **keys)
        assert_is_the_camera(found, within=3)
        expected = cv2.perspectiveTransform(POINTS[None, :, :2], H)[0]
        np.testing.assert_allclose(found.camera.to_plane(expected), POINTS[:, :2], atol=1e-6)


def test_a_homography_of_another_size_or_with_no_perspective(calibrate):
    half = rows(HALF_K @ RT[:, [0, 1, 3]])
    assert "'homography'" in calibrate(half).fault
    assert "about 640 x 360" in calibrate(half, homography="xy_to_uv").fault
    assert_is_the_camera(calibrate(half, calibrated_size=(360, 640)), within=3)
    flat = "0.006 0 0\n0 0.008 0.5\n0 0 1"
    assert "'homography'" in calibrate(flat).fault
    found = calibrate(flat, homography="uv_to_xy")
    np.testing.assert_allclose(found.checked_camera().to_plane(np.array([500.0, 250])), [3, 2.5])
    assert "no perspective" in found.warnings[0]


def test_point_pairs_given_as_a_calibration_are_sent_to_their_key(calibrate):
    with pytest.raises(InputError, match="as 'points'"):
        calibrate("U,V,X,Y\n" + "".join(f"{k},{k * k},1,{k}\n" for k in range(8)))
    assert_is_the_camera(calibrate(f"From x, y to u, v\n{rows(H)}", homography="xy_to_uv"), within=3)


@pytest.mark.filterwarnings("error")
def test_mangled_shapes_give_a_finite_camera_or_one_line(calibrate):
    rng = np.random.default_rng(0)
    for contents in [*WITH_A_LENS.values(), *PINHOLES.values(), [rows(H)]]:
        whole = contents[0] if isinstance(contents[0], str | bytes) else text(contents[0])
        whole = whole.encode() if isinstance(whole, str) else whole
        for _ in range(6):
            start, insert = rng.integers(len(whole)), rng.choice([*'0-,"_\n', "", "1e99", "nan", "null"])
            try:
                camera = calibrate(
                    whole[:start] + insert.encode() + whole[start + rng.integers(4) :], *contents[1:]
                ).checked_camera()
            except InputError as error:
                assert "\n" not in str(error)
            else:
                assert np.isfinite(camera.centre).all()
