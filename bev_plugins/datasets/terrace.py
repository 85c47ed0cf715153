"""EPFL's Terrace (Fleuret, Berclaz, Lengagne and Fua, 2008), with the labels and split of 3DROM."""

from ..geometry import Camera, Ground, read_tsai_camera, tsai_camera
from ..registry import DATASETS
from .annotations import PositionCode
from .multiview import MultiviewDataset, Site

# EPFL CVLab's published Tsai calibration, one column per camera. A clone of 3DROM has no calibration files.
SENSOR = {"width": 720, "height": 576, "dpx": 0.023, "dpy": 0.023, "sx": 1}
CALIBRATION = {
    "focal": (20.161920, 19.529144, 19.903218, 20.047015),
    "kappa1": (5.720865e-04, 5.184242e-04, 3.511557e-04, 4.347668e-04),
    "cx": (366.514507, 360.228130, 355.506436, 349.154019),
    "cy": (305.832552, 255.166919, 241.205640, 245.786168),
    "tx": (-4844.1913843, -65.433635, 1978.2813424, 4673.7509054),
    "ty": (551.09448682, 1594.811988, -940.27627332, -25.743341287),
    "tz": (4966.7438357, 2113.640844, 12397.750058, 8415.5952460),
    "rx": (1.9007833770, 1.9347282363, -1.8289537286, -1.8418460467),
    "ry": (0.49730769727, -0.70418616982, 0.37748154985, -0.46728290805),
    "rz": (0.18415452559, -0.23783238362, 3.0218614321, -3.0205552749),
}


@DATASETS.register_module()
class TerraceDataset(MultiviewDataset):
    """Reads the Terrace folder, or a whole clone of 3DROM."""

    IDENTITY_STEP = 25  # the ids of the frames in between do not carry over

    def load_data_list(self) -> list[dict]:
        if (self.root / "code" / "Terrace").is_dir():
            self.root = self.root / "code" / "Terrace"
        return super().load_data_list()

    def read_site(self) -> Site:
        cameras = [self._camera(index).resized((288, 360)) for index in range(4)]
        code = PositionCode((-0.375, -1.375), 0.25, (44, 30))
        return Site("Terrace", cameras, Ground((-0.5, 7.0), (-1.5, 9.5)), code, 25, 2516)

    def is_scored(self, frame: int) -> bool:
        return frame % 25 in (0, 10)

    def _camera(self, index: int) -> Camera:
        name, folder = f"C{index + 1}", self.root / "calibrations"
        if folder.is_dir():
            return read_tsai_camera(name, folder / f"terrace-tsai-c{index}.xml")
        return tsai_camera(name, SENSOR | {key: values[index] for key, values in CALIBRATION.items()})
