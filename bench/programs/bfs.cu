// Breadth-first search of a random graph, one launch for each level.
#include "bench.h"

__global__ void expand(const int *starts, const int *edges, int *levels, int vertices, int level, int *grew) {
  const int vertex = blockIdx.x * blockDim.x + threadIdx.x;
  if (vertex >= vertices || levels[vertex] != level)
    return;
  for (int edge = starts[vertex]; edge < starts[vertex + 1]; edge++)
    if (levels[edges[edge]] < 0) {
      levels[edges[edge]] = level + 1;
      *grew = 1;
    }
}

int main(int argc, char **argv) {
  bench::start(argc, argv);
  const int vertices = bench::sized(200000, 2000000);
  std::vector<int> starts = {0};
  for (int vertex = 0; vertex < vertices; ++vertex)
    starts.push_back(starts.back() + 1 + bench::randomBits() % 12);
  const auto edges = bench::randomIntegers(starts.back(), vertices);
  const bench::DeviceArray<int> deviceStarts(starts), deviceEdges(edges), deviceLevels(vertices),
      deviceGrew(1);

  bench::measure([&] {
    CUDA(cudaMemset(deviceLevels.get(), 0xff, deviceLevels.bytes()));
    CUDA(cudaMemset(deviceLevels.get(), 0, sizeof(int)));
    for (int level = 0, grew = 1; grew; ++level) {
      CUDA(cudaMemset(deviceGrew.get(), 0, sizeof grew));
      expand<<<bench::blocksFor(vertices, 256), 256>>>(deviceStarts.get(), deviceEdges.get(),
                                                       deviceLevels.get(), vertices, level, deviceGrew.get());
      CUDA(cudaMemcpy(&grew, deviceGrew.get(), sizeof grew, cudaMemcpyDeviceToHost));
    }
  });

  std::vector<int> expected(vertices, -1), queue = {0};
  expected[0] = 0;
  for (size_t next = 0; next < queue.size(); ++next)
    for (int edge = starts[queue[next]]; edge < starts[queue[next] + 1]; ++edge)
      if (expected[edges[edge]] < 0) {
        expected[edges[edge]] = expected[queue[next]] + 1;
        queue.push_back(edges[edge]);
      }
  const auto levels = deviceLevels.download();
  for (int vertex = 0; vertex < vertices; ++vertex)
    bench::expect(vertex, levels[vertex], expected[vertex]);
  return bench::pass();
}
