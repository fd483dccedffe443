"""Pictures, turntables and videos of one file or of many."""

from cubelet.batch.job import render_file
from cubelet.batch.records import Picture, RenderRecord
from cubelet.batch.run import render_batch
from cubelet.batch.shot import Shot
from cubelet.batch.videos import save_film, turntable

__all__ = ["Picture", "RenderRecord", "Shot", "render_batch", "render_file", "save_film", "turntable"]
