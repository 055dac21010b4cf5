"""Faults injected from outside, and the proof that nothing was lost or doubled. See docs/architecture.md."""
