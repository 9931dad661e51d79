"""Activations in, plots and tables out. `run.analyze` runs any analysis of the `catalogue`."""
