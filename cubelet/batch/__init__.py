"""Pictures, turntables and films of one file or of many."""

from cubelet.batch.films import save_film, turntable
from cubelet.batch.job import render_file
from cubelet.batch.records import Picture, RenderRecord
from cubelet.batch.run import render_batch
from cubelet.batch.shot import Shot

__all__ = ["Picture", "RenderRecord", "Shot", "render_batch", "render_file", "save_film", "turntable"]
