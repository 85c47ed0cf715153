"""What a program calls: prediction, export and timing."""
