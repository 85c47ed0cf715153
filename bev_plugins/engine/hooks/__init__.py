from .outputs import DrawResultsHook, OutputFilesHook
from .reproducibility import SteadyTrainingHook
from .threshold import ScoreThresholdHook
from .videos import DrawVideosHook
