// Its argument names a scenario. In each, every launch is checked, and so PASS stands for right answers.
#include "testing.h"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace fs = std::filesystem;

__global__ void divide(unsigned *out, const int *table, unsigned divisor, int count) {
  unsigned sum = 0;
  for (int k = 0; k < count; ++k)
    sum += (threadIdx.x + table[k]) / divisor;
  out[threadIdx.x] += sum;
}

static const std::vector<int> tableValues = counting<int>(64);

struct Work {
  void launch(unsigned divisor = 7, int count = 3, unsigned shift = 0, unsigned threads = 32) {
    divide<<<1, threads, 0, stream>>>(out, table + shift, divisor, count);
    for (unsigned thread = 0; thread < threads; ++thread)
      for (int k = 0; k < count; ++k)
        expected[thread] += (thread + shift + k) / divisor;
  }

  void repeat(int times, unsigned divisor = 7) {
    for (int launch = 0; launch < times; ++launch)
      this->launch(divisor);
    check();
  }

  void check() const {
    CUDA(cudaStreamSynchronize(stream));
    EXPECT(download(out, 32) == expected);
  }

  template <class Condition> void launchUntil(Condition holds) {
    for (; !holds(); usleep(1000)) {
      repeat(1);
      CUDA(cudaDeviceSynchronize());
    }
  }

  cudaStream_t stream = nullptr;
  unsigned *out = zeros<unsigned>(32);
  const int *table = upload(tableValues);
  std::vector<unsigned> expected = std::vector<unsigned>(32);
};

static fs::path gate(const char *name) { return fs::path(std::getenv("GATE")) / name; }

static void beginCompile() {
  Work().launchUntil([] { return fs::exists(gate("compiling")); });
}

/// Until a variant runs, which the log on stderr shows.
static void finishCompile() {
  std::ofstream{gate("open")};
  Work().launchUntil([] {
    std::ifstream log("/proc/self/fd/2");
    for (std::string line; std::getline(log, line);)
      if (line.find(": loaded ") != line.npos)
        return true;
    return false;
  });
  Work().repeat(20);
}

static void runThreads() {
  std::vector<std::thread> threads;
  for (unsigned thread = 0; thread < 16; ++thread)
    threads.emplace_back([thread] {
      CUDA(cudaSetDevice(thread % 2));
      Work work;
      if (thread % 4 > 1)
        CUDA(cudaStreamCreate(&work.stream));
      for (int round = 0; round < 40; ++round, usleep(5000))
        work.repeat(10, 3 + thread % 3);
    });
  for (std::thread &thread : threads)
    thread.join();
}

static void forkChild() {
  const pid_t child = fork();
  if (child == 0)
    std::exit(7);
  int status = 0;
  EXPECT(wait(&status) == child && WEXITSTATUS(status) == 7);
  EXPECT(wait(&status) == -1 && errno == ECHILD);
}

static volatile sig_atomic_t signals = 0;

static size_t residentBytes() {
  size_t total = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return resident * getpagesize();
}

static void launchEverNew(unsigned launches, size_t allowedGrowth) {
  Work work;
  size_t early = 0;
  for (unsigned launch = 0; launch < launches; ++launch) {
    work.launch(1 + launch, launch / 3 % 5, launch / 7 % 50, 1 + launch / 11 % 32);
    if (launch % 1000 == 0)
      work.check();
    if (launch == launches / 4)
      early = residentBytes();
  }
  work.check();
  EXPECT(residentBytes() <= early + allowedGrowth);
}

int main(int argc, char **argv) {
  const std::string scenario = argc > 1 ? argv[1] : "plain";
  if (scenario == "plain")
    Work().repeat(40, argc > 2 ? std::atoi(argv[2]) : 7);
  else if (scenario == "abort")
    Work().launch(), raise(SIGKILL);
  else if (scenario == "names")
    Work().repeat(40), cudaGetErrorName(cudaErrorIllegalAddress), std::puts("PASS"), std::fflush(stdout),
        _exit(0);
  else if (scenario == "threads")
    runThreads();
  else if (scenario == "many")
    launchEverNew(std::atoi(argv[2]), std::atol(argv[3]));
  else if (scenario == "finish")
    finishCompile();
  else {
    std::signal(SIGCHLD, scenario == "ignore" ? SIG_IGN : +[](int) { signals = signals + 1; });
    beginCompile();
    if (scenario == "begin")
      return 0;
    if (scenario == "fork")
      forkChild();
    if (scenario == "reset")
      CUDA(cudaDeviceReset());
    if (scenario != "exit" && scenario != "die")
      finishCompile();
    EXPECT(signals == (scenario == "fork"));
  }
  std::puts("PASS");
  std::fflush(stdout);
  if (scenario == "die")
    raise(SIGKILL);
  return 0;
}
