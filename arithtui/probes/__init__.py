"""Probe kinds, detectors, batched fitting, and probe sets on disk. Nothing here adds."""
