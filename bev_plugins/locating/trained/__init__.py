"""A trained model, from its file to positions: loading, freezing, and ONNX both ways."""
