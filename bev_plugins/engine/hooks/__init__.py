from .outputs import DrawResultsHook, OutputFilesHook
from .training import ScoreThresholdHook, SteadyTrainingHook
from .videos import DrawVideosHook
