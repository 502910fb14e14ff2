"""Leap Monitor: one row per AI coding agent."""

__version__ = "0.2.0"
