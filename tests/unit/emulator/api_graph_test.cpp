// Graphs that are built by hand or captured, and their executables.

#include "api_fixture.h"

#include <atomic>

namespace {

class Graphs : public Api {
protected:
  void SetUp() override {
    Api::SetUp();
    ASSERT_OK(cudaGraphCreate(&graph, 0));
    ASSERT_OK(cudaStreamCreate(&stream));
    ASSERT_OK(cudaStreamCreate(&branch));
    ASSERT_OK(cudaEventCreate(&event));
  }

  cudaKernelNodeParams adding(unsigned threads) { return {function, 1, threads, 0, arguments, nullptr}; }

  cudaGraphNode_t addKernel(cudaGraph_t to, unsigned threads,
                            const std::vector<cudaGraphNode_t> &after = {}) {
    cudaGraphNode_t node = nullptr;
    const cudaKernelNodeParams parameters = adding(threads);
    EXPECT_EQ(cudaGraphAddKernelNode(&node, to, after.data(), after.size(), &parameters), cudaSuccess);
    return node;
  }

  cudaGraphNode_t addAllocation(cudaGraph_t to, void *&pointer) {
    cudaGraphNode_t node = nullptr;
    cudaMemAllocNodeParams parameters{
        .poolProps = {.allocType = cudaMemAllocationTypePinned, .location = {cudaMemLocationTypeDevice, 0}},
        .bytesize = 4};
    EXPECT_EQ(cudaGraphAddMemAllocNode(&node, to, nullptr, 0, &parameters), cudaSuccess);
    pointer = parameters.dptr;
    return node;
  }

  /// How many threads ran.
  int run() {
    *total = 0;
    EXPECT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
    EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
    return *total / 7;
  }

  void beginCapture() { ASSERT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)); }

  void makeWait(cudaStream_t waiting, cudaStream_t awaited) {
    ASSERT_OK(cudaEventRecord(event, awaited));
    ASSERT_OK(cudaStreamWaitEvent(waiting, event));
  }

  cudaGraph_t graph = nullptr, other = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaStream_t stream = nullptr, branch = nullptr;
  cudaEvent_t event = nullptr;
};

TEST_F(Graphs, NodesRunInTheOrderOfTheirEdgesAndNotOfTheirMaking) {
  int copied = 0;
  cudaGraphNode_t copy = nullptr, fill = nullptr;
  const cudaMemsetParams hundred{.dst = total, .value = 100, .elementSize = 4, .width = 1, .height = 1};
  const cudaHostNodeParams negate{[](void *value) { *static_cast<int *>(value) *= -1; }, &copied};
  ASSERT_OK(
      cudaGraphAddMemcpyNode1D(&copy, graph, nullptr, 0, &copied, total, sizeof copied, cudaMemcpyDefault));
  ASSERT_OK(cudaGraphAddHostNode(&node, graph, &copy, 1, &negate));
  const cudaGraphNode_t kernel = addKernel(graph, 2);
  ASSERT_OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &hundred));
  const cudaGraphNode_t from[] = {fill, kernel}, to[] = {kernel, copy};
  ASSERT_OK(cudaGraphAddDependencies(graph, from, to, nullptr, 2));
  EXPECT_EQ(cudaGraphAddDependencies(graph, from, to, nullptr, 1), cudaErrorInvalidValue);
  ASSERT_OK(cudaGraphInstantiate(&executable, graph));
  run();
  EXPECT_EQ(copied, -114);

  cudaGraphNode_t roots[2] = {};
  size_t count = 2;
  ASSERT_OK(cudaGraphGetRootNodes(graph, roots, &count));
  EXPECT_EQ(std::tuple(count, roots[0], roots[1]), std::tuple(1U, fill, nullptr));
  ASSERT_OK(cudaGraphAddDependencies(graph, &copy, &fill, nullptr, 1));
  EXPECT_EQ(cudaGraphInstantiate(&executable, graph), cudaErrorInvalidValue);
  ASSERT_OK(cudaGraphDestroyNode(kernel));
  ASSERT_OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
  EXPECT_EQ(count, 2U);
  EXPECT_EQ(cudaGraphDestroyNode(kernel), cudaErrorInvalidValue);
}

TEST_F(Graphs, ClonesAndChildGraphsAreCopies) {
  const cudaGraphNode_t original = addKernel(graph, 1);
  ASSERT_OK(cudaGraphClone(&other, graph));
  ASSERT_OK(cudaGraphNodeFindInClone(&node, original, other));
  const cudaKernelNodeParams ten = adding(10), tooMany = adding(257);
  EXPECT_EQ(cudaGraphKernelNodeSetParams(node, &tooMany), cudaErrorInvalidValue);
  ASSERT_OK(cudaGraphKernelNodeSetParams(node, &ten));
  EXPECT_EQ(cudaGraphAddEmptyNode(&node, other, &original, 1), cudaErrorInvalidValue);
  ASSERT_OK(cudaGraphAddChildGraphNode(&node, graph, &original, 1, other));
  ASSERT_OK(cudaGraphDestroy(other));
  ASSERT_OK(cudaGraphChildGraphNodeGetGraph(node, &other));
  EXPECT_EQ(cudaGraphDestroy(other), cudaErrorInvalidValue);
  addKernel(other, 100);
  ASSERT_OK(cudaGraphInstantiate(&executable, graph));
  EXPECT_EQ(run(), 111);

  cudaKernelNodeParams read{};
  ASSERT_OK(cudaGraphKernelNodeGetParams(original, &read));
  EXPECT_EQ(*static_cast<int **>(read.kernelParams[0]), total);
}

TEST_F(Graphs, AnExecutableTakesNewParametersButNoNewShape) {
  const cudaGraphNode_t first = addKernel(graph, 1), second = addKernel(graph, 2, {first});
  ASSERT_OK(cudaGraphInstantiate(&executable, graph));
  const cudaKernelNodeParams ten = adding(10);
  ASSERT_OK(cudaGraphExecKernelNodeSetParams(executable, first, &ten));
  EXPECT_EQ(run(), 12);
  ASSERT_OK(cudaGraphNodeSetEnabled(executable, second, 0));
  EXPECT_EQ(run(), 10);
  ASSERT_OK(cudaGraphNodeSetEnabled(executable, second, 1));

  cudaGraphExecUpdateResultInfo outcome{};
  ASSERT_OK(cudaGraphCreate(&other, 0));
  const cudaGraphNode_t early = addKernel(other, 30), late = addKernel(other, 40);
  EXPECT_EQ(cudaGraphExecKernelNodeSetParams(executable, early, &ten), cudaErrorInvalidValue);
  EXPECT_EQ(cudaGraphExecUpdate(executable, other, &outcome), cudaErrorGraphExecUpdateFailure);
  EXPECT_EQ(outcome.result, cudaGraphExecUpdateErrorTopologyChanged);
  ASSERT_OK(cudaGraphAddDependencies(other, &early, &late, nullptr, 1));
  ASSERT_OK(cudaGraphExecUpdate(executable, other, &outcome));
  EXPECT_EQ(run(), 70);

  ASSERT_OK(cudaGraphCreate(&other, 0));
  ASSERT_OK(cudaGraphAddEmptyNode(&node, other, nullptr, 0));
  addKernel(other, 5, {node});
  EXPECT_EQ(cudaGraphExecUpdate(executable, other, &outcome), cudaErrorGraphExecUpdateFailure);
  EXPECT_EQ(std::pair(outcome.result, outcome.errorNode),
            std::pair(cudaGraphExecUpdateErrorNodeTypeChanged, node));
  EXPECT_EQ(run(), 70);
  ASSERT_OK(DRIVER(cuModuleUnload)(module));
  EXPECT_EQ(cudaGraphLaunch(executable, stream), cudaErrorInvalidResourceHandle);
}

TEST_F(Graphs, TheMemoryOfANodeIsValidUntilItsFree) {
  void *memory = nullptr;
  addAllocation(graph, memory);
  EXPECT_EQ(cudaGraphClone(&other, graph), cudaErrorNotSupported);
  ASSERT_OK(cudaGraphInstantiate(&executable, graph));
  cudaGraphExec_t second = nullptr;
  EXPECT_EQ(cudaGraphInstantiate(&second, graph), cudaErrorNotSupported);
  EXPECT_EQ(cudaMemset(memory, 0, 4), cudaErrorInvalidValue);
  run();
  EXPECT_EQ(cudaMemset(memory, 0, 4), cudaSuccess);
  EXPECT_EQ(cudaGraphLaunch(executable, stream), cudaErrorInvalidValue);
  ASSERT_OK(cudaFreeAsync(memory, stream));
  EXPECT_EQ(cudaFree(memory), cudaErrorInvalidValue);

  ASSERT_OK(cudaGraphExecDestroy(executable));
  ASSERT_OK(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  run();
  run();
  ASSERT_OK(cudaFree(memory));
  total = static_cast<int *>(memory);
  launch(1);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

TEST_F(Graphs, CapturedAllocationsBecomeNodes) {
  void *memory = nullptr;
  beginCapture();
  ASSERT_OK(cudaMallocAsync(&memory, 4, stream));
  ASSERT_OK(cudaMemsetAsync(memory, 0, 4, stream));
  ASSERT_OK(cudaMemsetAsync(memory, 21, 1, stream));
  ASSERT_OK(cudaMemcpyAsync(total, memory, 4, cudaMemcpyDefault, stream));
  ASSERT_OK(cudaFreeAsync(memory, stream));
  EXPECT_EQ(cudaFreeAsync(memory, stream), cudaErrorInvalidValue);
  ASSERT_OK(cudaStreamEndCapture(stream, &graph));
  ASSERT_OK(cudaGraphInstantiate(&executable, graph));
  ASSERT_OK(cudaGraphDestroy(graph));
  EXPECT_EQ(run(), 3);
  EXPECT_EQ(run(), 3);
}

TEST_F(Graphs, EventsForkAndJoinACapture) {
  beginCapture();
  launch(1, 0, stream);
  makeWait(branch, stream);
  launch(2, 0, branch);
  launch(3, 0, stream);
  makeWait(stream, branch);
  launch(4, 0, stream);
  ASSERT_OK(cudaStreamEndCapture(stream, &graph));
  size_t edges = 0;
  ASSERT_OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
  EXPECT_EQ(edges, 4U);
  EXPECT_EQ(cudaStreamQuery(branch), cudaSuccess);

  beginCapture();
  makeWait(branch, stream);
  launch(1, 0, branch);
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureUnjoined);
  EXPECT_EQ(graph, nullptr);
}

TEST_F(Graphs, WhatBreaksARuleSpoilsTheCapture) {
  cudaEvent_t outside = nullptr;
  void *memory = nullptr;
  ASSERT_OK(cudaEventCreate(&outside));
  ASSERT_OK(cudaEventRecord(outside, branch));
  const std::pair<std::function<cudaError_t()>, cudaError_t> mistakes[] = {
      {[&] { return cudaStreamSynchronize(stream); }, cudaErrorStreamCaptureUnsupported},
      {[&] { return cudaDeviceSynchronize(); }, cudaErrorStreamCaptureUnsupported},
      {[&] { return cudaMalloc(&memory, 4); }, cudaErrorStreamCaptureUnsupported},
      {[&] { return cudaMemset(total, 0, 4); }, cudaErrorStreamCaptureImplicit},
      {[&] { return cudaStreamWaitEvent(stream, outside); }, cudaErrorStreamCaptureIsolation},
      {[&] {
         cudaEventRecord(event, stream);
         return cudaEventQuery(event);
       },
       cudaErrorCapturedEvent},
      {[&] {
         makeWait(branch, stream);
         return cudaStreamEndCapture(branch, &graph);
       },
       cudaErrorStreamCaptureUnmatched},
      {[&] {
         cudaStreamBeginCapture(branch, cudaStreamCaptureModeGlobal);
         cudaEventRecord(event, branch);
         return cudaStreamWaitEvent(stream, event);
       },
       cudaErrorStreamCaptureMerge}};
  for (const auto &[mistake, error] : mistakes) {
    beginCapture();
    EXPECT_EQ(mistake(), error);
    EXPECT_EQ(launch(1, 0, stream), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED) << cudaGetErrorName(error);
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
  }
  EXPECT_EQ(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal), cudaErrorStreamCaptureUnsupported);
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorIllegalState);
}

TEST_F(Graphs, ACopyOfTheDriverReadsBackWithItsKindAndSlices) {
  // Two rows of each of two slices, which on the host have three.
  const char host[2][3][2] = {{{1, 2}, {3, 4}, {-1, -1}}, {{5, 6}, {7, 8}, {-1, -1}}};
  char *device = nullptr;
  ASSERT_OK(cudaMallocManaged(&device, 8));
  CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_HOST,
                     .srcHost = host,
                     .srcPitch = 2,
                     .srcHeight = 3,
                     .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                     .dstDevice = reinterpret_cast<CUdeviceptr>(device),
                     .dstPitch = 2,
                     .dstHeight = 2,
                     .WidthInBytes = 2,
                     .Height = 2,
                     .Depth = 2};
  CUcontext context = nullptr;
  ASSERT_OK(DRIVER(cuCtxGetCurrent)(&context));
  ASSERT_OK(DRIVER(cuGraphAddMemcpyNode)(&node, graph, nullptr, 0, &copy, context));
  cudaMemcpy3DParms seen{};
  ASSERT_OK(cudaGraphMemcpyNodeGetParams(node, &seen));
  EXPECT_EQ(seen.kind, cudaMemcpyHostToDevice);
  EXPECT_EQ(seen.srcPtr.ysize, 3U);
  ASSERT_OK(cudaGraphInstantiate(&executable, graph));
  run();
  EXPECT_EQ(std::vector(device, device + 8), std::vector<char>({1, 2, 3, 4, 5, 6, 7, 8}));

  copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  ASSERT_OK(DRIVER(cuGraphMemcpyNodeSetParams)(node, &copy));
  ASSERT_OK(cudaGraphMemcpyNodeGetParams(node, &seen));
  EXPECT_EQ(seen.kind, cudaMemcpyDefault);
}

TEST_F(Graphs, AUserObjectLastsAsLongAsAnExecutableHoldsIt) {
  std::atomic<bool> destroyed = false;
  cudaUserObject_t object = nullptr;
  ASSERT_OK(cudaUserObjectCreate(
      &object, &destroyed, [](void *flag) { *static_cast<std::atomic<bool> *>(flag) = true; }, 1,
      cudaUserObjectNoDestructorSync));
  ASSERT_OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  ASSERT_OK(cudaGraphInstantiate(&executable, graph));
  ASSERT_OK(cudaGraphDestroy(graph));
  EXPECT_FALSE(destroyed);
  ASSERT_OK(cudaGraphExecDestroy(executable));
  // Host functions run in turn.
  ASSERT_OK(cudaLaunchHostFunc(stream, [](void *) {}, nullptr));
  ASSERT_OK(cudaStreamSynchronize(stream));
  EXPECT_TRUE(destroyed);
}

} // namespace
