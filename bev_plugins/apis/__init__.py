"""What a program calls: the inferencer, the files of a prediction, and the attention figures."""
