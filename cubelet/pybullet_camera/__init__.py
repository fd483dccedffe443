"""Draws a PyBullet world that is someone else's to simulate."""

from cubelet.pybullet_camera.camera import PyBulletCamera

__all__ = ["PyBulletCamera"]
