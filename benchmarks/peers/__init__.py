"""The other CPU renderers that Python can reach, each at its best.

Each gets the workload as merged meshes, draws colour alone, and hands it over as a NumPy array.
Cubelet, beside them, keeps its separate entities and also gives depth and ids.
"""
