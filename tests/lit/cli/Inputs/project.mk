CC = nvcc

app: ../shared/main.cpp ../shared/compute.o
	$(CC) $^ -o $@

../shared/compute.o: ../shared/compute.cu
	$(CC) -gencode arch=compute_90,code=sm_90 -c $< -o $@
