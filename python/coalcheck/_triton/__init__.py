"""Triton compiles as it always does, but for a driver of ours, which hands each launch to the interpreter."""
