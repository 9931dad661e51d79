"""Loading a model, prompting it, and reading its states as it decodes."""
