"""COCO and BOP datasets.

A worker writes all that concerns one source. Category and model numbers hold for the whole folder, so the
files that have them are written last, by the batch's own process.
"""
