"""How it runs: tasks, workers and checkpoints around the C kernel."""
