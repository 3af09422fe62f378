#include "emulator/machine/launch.h"

#include "emulator/machine/thread_block.h"
#include "emulator/machine/worker_pool.h"

#include <atomic>
#include <cfenv>
#include <thread>

namespace hone::emulator {
namespace {

using Blocks = std::vector<std::unique_ptr<ThreadBlock>>;

/// After so many rounds in which all its blocks spin, a worker assumes that they wait for one not yet
/// started.
constexpr unsigned roundsBeforeStartingMore = 8;

/// Shields kernels from the program's rounding mode and flush to zero, and the program from theirs.
class DefaultFloatingPoint {
public:
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint &) = delete;
  DefaultFloatingPoint &operator=(const DefaultFloatingPoint &) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

private:
  std::fenv_t saved_{};
};

/// Hands out blocks in the order of their index, which algorithms that look back at earlier blocks rely on.
class GridRun {
public:
  GridRun(const Launch &launch, LaunchOutput &output)
      : launch_(launch), output_(output), blockCount_(volumeOf(launch.grid)) {}

  void run() {
    runOnWorkers(blockCount_ - 1, [this] { work(); });
    if (failure_)
      std::rethrow_exception(failure_);
  }

private:
  void work() {
    const DefaultFloatingPoint floatingPoint;
    LaunchOutput output;
    std::exception_ptr failure;
    Blocks blocks = takeSpareBlock();
    try {
      runBlocks(blocks, output);
    } catch (...) {
      failure = std::current_exception();
      failed_ = true;
    }
    const std::lock_guard lock(mutex_);
    output_.measurements.merge(output.measurements);
    output_.printed.merge(output.printed);
    if (!failure_)
      failure_ = failure;
    spareBlocks().push_back(std::move(blocks.front()));
  }

  /// A worker holds a single block, unless that spins.
  void runBlocks(Blocks &blocks, LaunchOutput &output) {
    blocks.front()->prepare(launch_, output);
    size_t running = startNext(*blocks.front());
    for (unsigned idleRounds = 0; running > 0 && !failed_;) {
      ++idleRounds;
      for (size_t position = 0; position < running; ++position) {
        if (!blocks[position]->run())
          continue;
        idleRounds = 0;
        if (!startNext(*blocks[position]))
          std::swap(blocks[position], blocks[--running]);
      }
      if (idleRounds < roundsBeforeStartingMore)
        continue;
      idleRounds = 0;
      std::this_thread::yield();
      for (size_t more = running; more > 0 && nextBlock_ < blockCount_ && running < launch_.residentBlocks;
           --more) {
        blocks.push_back(std::make_unique<ThreadBlock>());
        blocks.back()->prepare(launch_, output);
        running += startNext(*blocks.back());
      }
    }
  }

  bool startNext(ThreadBlock &block) {
    const uint64_t index = nextBlock_++;
    if (index < blockCount_)
      block.start(index);
    return index < blockCount_;
  }

  /// Kept between launches, as allocating registers would dominate short ones.
  static Blocks &spareBlocks() {
    static Blocks &blocks = *new Blocks;
    return blocks;
  }

  Blocks takeSpareBlock() {
    const std::lock_guard lock(mutex_);
    if (spareBlocks().empty())
      spareBlocks().push_back(std::make_unique<ThreadBlock>());
    Blocks taken;
    taken.push_back(std::move(spareBlocks().back()));
    spareBlocks().pop_back();
    return taken;
  }

  const Launch &launch_;
  LaunchOutput &output_;
  const uint64_t blockCount_;
  std::atomic<uint64_t> nextBlock_ = 0;
  std::atomic<bool> failed_ = false;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

} // namespace

void runGrid(const Launch &launch, LaunchOutput &output) { GridRun(launch, output).run(); }

} // namespace hone::emulator
