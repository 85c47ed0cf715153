"""Pictures, as (H, W, 3) uint8 RGB arrays. Only `samples` and what it draws need torch."""
