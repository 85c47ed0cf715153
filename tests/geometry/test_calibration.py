import cv2
import numpy as np
import pytest

from bev_plugins.errors import InputError
from bev_plugins.geometry import read_opencv_camera, read_tsai_camera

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
        ("<a><rvec>1 2 3</rvec><tvec>1 2", "not whole XML"),
        ("<a><rvec>1 2 3</rvec></a>", "no <tvec>"),
        ("<a><rvec>1 2</rvec></a>", "<rvec> must hold 3"),
        ("<a><rvec>1,5 2 3</rvec></a>", "<rvec> must hold 3"),
        ("<a><rvec>1 nan 3</rvec></a>", "<rvec> must hold 3"),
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
