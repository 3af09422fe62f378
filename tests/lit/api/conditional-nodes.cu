// Kernels steer the conditional nodes of their graph.
// RUN: nvcc -cudart shared %s -o %t
// RUN: %emulate %t

#include "../Inputs/expect.h"

__global__ void choose(cudaGraphConditionalHandle handle, const int *value) {
  cudaGraphSetConditional(handle, *value);
}

__global__ void add(int *total, int term) { *total += term; }

cudaStream_t stream;

/// Goes on with the capture after the new node.
cudaGraph_t *captureConditional(cudaGraphConditionalHandle handle, cudaGraphConditionalNodeType type,
                                unsigned bodies) {
  cudaStreamCaptureStatus status;
  cudaGraph_t graph;
  const cudaGraphNode_t *dependencies = nullptr;
  size_t count = 0;
  SUCCEEDS(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &dependencies, nullptr, &count));
  cudaGraphNodeParams parameters{cudaGraphNodeTypeConditional};
  parameters.conditional = {handle, type, bodies};
  cudaGraphNode_t node;
  SUCCEEDS(cudaGraphAddNode(&node, graph, dependencies, nullptr, count, &parameters));
  SUCCEEDS(cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1, cudaStreamSetCaptureDependencies));
  return parameters.conditional.phGraph_out;
}

template <class Work> void captureInto(cudaGraph_t graph, Work work) {
  SUCCEEDS(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  work();
  SUCCEEDS(cudaStreamEndCapture(stream, nullptr));
}

int main() {
  int *left = nullptr, *total = nullptr;
  cudaGraph_t graph, *loop = nullptr, *cases = nullptr, *branches = nullptr;
  cudaGraphConditionalHandle again, which, whether;
  SUCCEEDS(cudaMallocManaged(&left, sizeof *left));
  SUCCEEDS(cudaMallocManaged(&total, sizeof *total));
  SUCCEEDS(cudaStreamCreate(&stream));
  SUCCEEDS(cudaGraphCreate(&graph, 0));

  // do { switch (left) { case 1: total += 1; case 2: total += 10; } } while (--left);
  // if (left) total += 100; else total += 1000;
  SUCCEEDS(cudaGraphConditionalHandleCreate(&again, graph, 1, cudaGraphCondAssignDefault));
  SUCCEEDS(cudaGraphConditionalHandleCreate(&whether, graph));
  captureInto(graph, [&] {
    loop = captureConditional(again, cudaGraphCondTypeWhile, 1);
    choose<<<1, 1, 0, stream>>>(whether, left);
    branches = captureConditional(whether, cudaGraphCondTypeIf, 2);
  });
  SUCCEEDS(cudaGraphConditionalHandleCreate(&which, loop[0]));
  captureInto(loop[0], [&] {
    choose<<<1, 1, 0, stream>>>(which, left);
    cases = captureConditional(which, cudaGraphCondTypeSwitch, 3);
    add<<<1, 1, 0, stream>>>(left, -1);
    choose<<<1, 1, 0, stream>>>(again, left);
  });
  captureInto(cases[1], [&] { add<<<1, 1, 0, stream>>>(total, 1); });
  captureInto(cases[2], [&] { add<<<1, 1, 0, stream>>>(total, 10); });
  captureInto(branches[0], [&] { add<<<1, 1, 0, stream>>>(total, 100); });
  captureInto(branches[1], [&] { add<<<1, 1, 0, stream>>>(total, 1000); });

  cudaGraphExec_t executable;
  SUCCEEDS(cudaGraphInstantiate(&executable, graph));
  for (const int start : {5, 1}) {
    *left = start;
    *total = 0;
    SUCCEEDS(cudaGraphLaunch(executable, stream));
    SUCCEEDS(cudaStreamSynchronize(stream));
    EXPECT_EQ(*total, start == 5 ? 1011 : 1001);
  }
}
