import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml

from bev_plugins.errors import InputError
from bev_plugins.geometry import Camera, read_calibration, read_opencv_camera, read_tsai_camera

CAM2IMG = np.array([[900.0, 0, 960], [0, 905, 540], [0, 0, 1]])
RVEC, TVEC = np.array([[1.7], [0.4], [-0.3]]), np.array([[-525.0], [45.5], [986.25]])


def write_with_opencv(path, flags=0, **matrices):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE | flags)
    for name, matrix in matrices.items():
        storage.write(name, matrix)
    storage.release()


@pytest.fixture
def files(tmp_path):
    write_with_opencv(
        tmp_path / "intr.xml", camera_matrix=CAM2IMG, distortion_coefficients=np.full((1, 5), 0.01)
    )
    return tmp_path / "intr.xml", tmp_path / "extr.xml"


@pytest.mark.parametrize("encoding", ["text", "base64", "base64 float32", "bare"])
def test_every_xml_encoding_gives_the_camera_that_opencv_projects_with(files, encoding):
    if encoding == "bare":
        files[1].write_text(
            "<opencv_storage><rvec>\n 1.7 0.4 -.3 </rvec><tvec>-525 45.5 9.8625e2</tvec></opencv_storage>"
        )
    else:
        dtype = np.float32 if "32" in encoding else np.float64
        flags = cv2.FILE_STORAGE_BASE64 if "base64" in encoding else 0
        write_with_opencv(files[1], flags, rvec=RVEC.astype(dtype), tvec=TVEC.astype(dtype))
        assert ("binary" in files[1].read_text()) == bool(flags)
    pixel, _ = read_opencv_camera("c", (1080, 1920), *files, unit=0.01).project(np.array([5.65, 14.0, 0]))
    expected = cv2.projectPoints(np.array([[565.0, 1400, 0]]), RVEC, TVEC, CAM2IMG, np.full(5, 0.01))[0]
    np.testing.assert_allclose(pixel, expected.ravel(), atol=1e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<a><rvec>1 2 3</rvec><tvec>1 2", "not valid XML"),
        ("<a><rvec>1 2 3</rvec></a>", "no 'tvec'"),
        ("<a><rvec>1 2</rvec></a>", "'rvec' must hold 3"),
        ("<a><rvec>1,5 2 3</rvec></a>", "'rvec' must hold 3"),
        ("<a><rvec>1 nan 3</rvec></a>", "'rvec' must hold 3"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(files, text, cause):
    files[1].write_text(text)
    with pytest.raises(InputError, match=f"extr.xml.*{cause}"):
        read_opencv_camera("c", (1080, 1920), *files)


def test_a_partial_tsai_file_is_named(tmp_path):
    (tmp_path / "c.xml").write_text('<Camera name="c"><Intrinsic kappa1="0"/></Camera>')
    with pytest.raises(InputError, match=r"c\.xml has no attribute 'focal'"):
        read_tsai_camera("c", tmp_path / "c.xml")


SIZE, LENS = (1080, 1920), [-0.2, 0.05, 0.001, -0.002, 0.01]
PLAIN = dict(K=CAM2IMG.tolist(), D=LENS, rvec=RVEC.ravel().tolist(), tvec=TVEC.ravel().tolist())
SPOTS = np.array([[5.65, 14, 0], [8, 9, 1.8], [1, 3, 0]])
ROTATION = cv2.Rodrigues(RVEC)[0].tolist()
TSAI = """<Camera name="a b"><Geometry width="720" height="576" dpx="0.02" dpy="0.02"/>
<Intrinsic focal="20" kappa1="0" cx="359.5" cy="287.5" sx="1"/>
<Extrinsic tx="0" ty="0" tz="5000" rx="3.141592653589793" ry="0" rz="0"/></Camera>"""


def assert_is_the_camera(camera, lens=LENS, project=cv2.projectPoints):
    expected = project(SPOTS[None] * 100, RVEC, TVEC, CAM2IMG, np.array(lens))[0]
    np.testing.assert_allclose(camera.project(SPOTS)[0], expected.reshape(-1, 2), atol=1e-6)


@pytest.fixture
def read(tmp_path):
    """Reads one file for each text or dict, in centimetres."""

    def run(*contents, size=SIZE, unit=0.01):
        paths = [tmp_path / f"camera{index}.txt" for index in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_text(content if isinstance(content, str) else json.dumps(content, indent="\t"))
        return read_calibration("c", size, paths, unit)

    return run


def without(*keys):
    return {key: value for key, value in PLAIN.items() if key not in keys}


@pytest.mark.parametrize("suffix", ["xml", "yml", "json"])
@pytest.mark.parametrize("flags", [0, cv2.FILE_STORAGE_BASE64])
def test_whatever_opencv_writes(tmp_path, suffix, flags):
    path = tmp_path / f"caméra.{suffix}"
    matrices = dict(cameraMatrix=CAM2IMG, distCoeffs=np.array([LENS]), R=np.array(ROTATION), T=TVEC)
    write_with_opencv(path, flags, **matrices, image_width=1920, image_height=1080, date="Mon 1 May, 10:00")
    assert_is_the_camera(read_calibration("c", SIZE, [path], 0.01))


ROS_FILE = f"""%YAML:1.0
image_width: 1920
image_height: 1080
camera_matrix: {{rows: 3, cols: 3, data: {CAM2IMG.ravel().tolist()}}}
distortion_model: plumb_bob
distortion_coefficients: !!opencv-matrix
  rows: 1
  data: {LENS}
rectification_matrix: {{data: [1, 0, 0, 0, 1, 0, 0, 0, 1]}}
"""
ROS_MESSAGE = without("rvec", "tvec") | dict(
    R=np.eye(3).tolist(), P=[0] * 12, width=1920, height=1080, roi=dict(width=0, height=0)
)


@pytest.mark.parametrize(
    "contents",
    [
        [{key.swapcase(): value for key, value in PLAIN.items()}],
        [yaml.safe_dump(dict(mtx=PLAIN["K"], dist=[LENS + [0] * 9], rotation=ROTATION, t=TVEC.tolist()))],
        [dict(intrinsics=without("rvec", "tvec"), extrinsics=without("K", "D") | dict(R=ROTATION))],
        [without("K") | dict(intrinsics=[900, 905, 960, 540], resolution=[1920, 1080])],
        [ROS_FILE, without("K", "D")],
        [without("K", "D"), yaml.safe_dump(ROS_MESSAGE) + "---\n"],
        ["\ufeff# north\r\n" + yaml.safe_dump(PLAIN).replace("\n", "\r\n")],
    ],
)
def test_the_spellings_and_layouts_that_people_have(read, contents):
    assert_is_the_camera(read(*contents))


@pytest.mark.parametrize(
    "stated", [dict(distortion_model="equidistant"), dict(Model="Fisheye"), dict(fisheye=True)]
)
def test_a_fisheye_projects_as_opencv_does_and_back(read, stated):
    lens = [-0.04, 0.01, -0.003, 0.001]
    camera = read(PLAIN | dict(D=lens) | stated)
    assert_is_the_camera(camera, lens, cv2.fisheye.projectPoints)
    np.testing.assert_allclose(
        camera.to_plane(camera.project_plane(SPOTS[:, :2])[0]), SPOTS[:, :2], atol=1e-8
    )
    assert Camera.from_dict(camera.to_dict()) == camera
    assert np.isnan(camera.rays(np.array([9000.0, 540]))[:2]).all()
    assert_is_the_camera(read(PLAIN | dict(D=lens, distortion_model="radtan")), lens)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ([PLAIN | dict(D=LENS[:4])], "fit two lenses"),
        ([PLAIN | dict(D=[0.1] * 12)], "thin prism"),
        ([PLAIN | dict(distortion_model="fov")], "must be plumb_bob"),
        ([without("D") | dict(barrel_distortion=[0.1])], "'barrel_distortion' is not read"),
        ([PLAIN | dict(K=CAM2IMG.T.tolist())], "fx 0 cx"),
        ([PLAIN | dict(rvec=[97, 23, -17])], "radians"),
        ([PLAIN | dict(rvec=PLAIN["K"])], "not a rotation"),
        ([dict(left=PLAIN, right=PLAIN | dict(tvec=[1, 2, 3]))], "only left, right.*'calibration_name'"),
        ([PLAIN, dict(R=np.eye(3).tolist(), T=PLAIN["tvec"])], "'R' differs from 'rvec'"),
        ([ROS_MESSAGE], "no 'rvec'"),
        ([PLAIN | dict(image_size=[1440, 1080])], "other proportions"),
        ([PLAIN | dict(board=dict(width=16, height=9))], "size in pixels"),
        ([PLAIN | dict(K=[600, 600, 640, 360])], "about 1280 x 720"),
        ([PLAIN | dict(K=[1200, 1200, 1280, 720])], "about 2560 x 1440"),
        ([""], "no named values"),
        (["a: [" * 2000], "not valid YAML"),
        (["a: &0 " + "x" * 999 + "".join(f"\nk{n}: &{n + 1} [*{n}, *{n}]" for n in range(60))], "too many"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_cause(read, contents, cause):
    with pytest.raises(InputError, match=rf"camera\d.txt.*{cause}"):
        read(*contents)


def test_a_yaml_tag_runs_nothing(read, tmp_path):
    assert_is_the_camera(read(f"a: !!python/object/apply:os.mkdir ['{tmp_path}/ran']\n" + yaml.dump(PLAIN)))
    assert not (tmp_path / "ran").exists()


def test_a_stated_size_is_rescaled_and_so_is_a_stretch_to_square_pixels(read):
    assert_is_the_camera(read(PLAIN | dict(image_size=[1920, 1080]), size=(360, 640)).resized(SIZE))
    squeezed = read(PLAIN).resized((1080, 1440)).cam2img.tolist()
    assert_is_the_camera(read(PLAIN | dict(K=squeezed, image_size=[1440, 1080])))


def test_tsai_is_told_by_its_content_and_is_in_millimetres_unless_told(read):
    camera = read(TSAI, size=(288, 360), unit=None)
    np.testing.assert_allclose(camera.project(np.array([1.0, 0, 0]))[0], [179.5 + 100, 143.5])
    np.testing.assert_allclose(read(TSAI, size=(288, 360), unit=0.01).centre, [0, 0, 50], atol=1e-9)


def test_negative_depth_is_repaired_and_survey_coordinates_keep_their_digits(read):
    origin = np.array([512345.678, 5412345.678, 0])
    true = Camera.looking_at("c", SIZE, origin + [0, 0, 3], origin + [2, 9, 0], 1.2)
    true = replace(true, world2cam=true.world2cam * [[-1], [1], [1]])  # left-handed, as in MultiviewX
    rvec = cv2.Rodrigues(-true.world2cam[:, :3])[0]
    camera = read(dict(K=true.cam2img.tolist(), R=rvec.tolist(), T=(-true.world2cam[:, 3]).tolist()), unit=1)
    np.testing.assert_allclose(camera.project(origin + SPOTS)[0], true.project(origin + SPOTS)[0], atol=1e-3)


@pytest.mark.parametrize("text", [json.dumps(PLAIN), yaml.safe_dump(without("K", "D")) + ROS_FILE[9:], TSAI])
def test_mangled_files_give_a_finite_camera_or_one_line(read, text):
    rng = np.random.default_rng(0)
    for _ in range(150):
        start = rng.integers(len(text))
        insert = rng.choice([*'0-[]{}<>:,&*!\n"\x00', "", "1e999", "nan", "null"])
        try:
            camera = read(
                text[:start] + insert + text[start + rng.integers(6) :],
                size=(1080, 1920 - 570 * (text == TSAI)),
            )
        except InputError as error:
            assert "\n" not in str(error) and "camera0.txt" in str(error)
        else:
            assert np.isfinite(camera.cam2img).all() and np.isfinite(camera.centre).all()
