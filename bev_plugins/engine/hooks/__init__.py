from .drawing import DrawResultsHook
from .outputs import OutputFilesHook
from .reproducibility import SteadyTrainingHook
from .threshold import ScoreThresholdHook
from .videos import DrawVideosHook

__all__ = ["DrawResultsHook", "DrawVideosHook", "OutputFilesHook", "ScoreThresholdHook", "SteadyTrainingHook"]
