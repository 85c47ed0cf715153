"""Generous limits on a site. Input past them is far more often a mistake than a need."""

MOST_CAMERAS = 64
MOST_SEGMENTS = 10_000  # video files of one camera
LONGEST_IMAGE_SIDE = 8192  # pixels
GROUND_SIDES = 1.0, 500.0  # metres, least and most
MOST_GROUND_CELLS = 1_000_000
FRAME_RATES = 0.001, 1000.0  # per second, least and most
LONGEST_SCENE_FILE = 250_000  # bytes
LONGEST_UNSEEN = 2.5  # seconds without a sighting that end a track and a visit, and make a pause in footage
