"""Readouts in, digits out. Nothing here sees an operand, the true answer or its length."""
