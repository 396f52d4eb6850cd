"""Compiled code. It sees arrays only and allocates nothing: callers hand it every buffer."""
