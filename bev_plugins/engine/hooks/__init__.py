from .drawing import DrawResultsHook
from .outputs import OutputFilesHook
from .steady import SteadyTrainingHook
from .threshold import ScoreThresholdHook

__all__ = ["DrawResultsHook", "OutputFilesHook", "ScoreThresholdHook", "SteadyTrainingHook"]
