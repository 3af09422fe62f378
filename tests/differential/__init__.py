"""Random race-free CUDA programs, on which the host compiler, the generic kernel and every variant must agree."""
