"""Collecting states into a store, and fitting probe sets from it."""
