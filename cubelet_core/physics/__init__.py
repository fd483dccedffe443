"""Rigid bodies on either of two engines. `engine` has the interface, and `backends` starts one."""
