"""Synthetic speech for the demo and the rejection benchmark. Needs Debian's `flite`."""
