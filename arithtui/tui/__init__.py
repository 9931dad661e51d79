"""The terminal app. It draws and parses; a process of its own holds the model and computes."""
