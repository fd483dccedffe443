"""The renderer on wgpu. It draws the picture that the CPU's kernels define."""
