from .outputs import DrawResultsHook, OutputFilesHook
from .stock_runner import StockRunnerHook
from .training import ScoreThresholdHook, SteadyTrainingHook
from .videos import DrawVideosHook
