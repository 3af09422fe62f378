NVCC ?= nvcc
NVCCFLAGS = -O2 -std=c++17 -gencode arch=compute_75,code=sm_75 -Xcompiler -Wall

program: main.o compute.o scale.o
	$(NVCC) $(NVCCFLAGS) $^ -o $@

%.o: %.cu
	$(NVCC) $(NVCCFLAGS) -MMD -MP -dc $< -o $@

%.o: %.cpp
	$(NVCC) $(NVCCFLAGS) -c $< -o $@

-include *.d
