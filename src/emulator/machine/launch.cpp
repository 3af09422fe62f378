#include "emulator/machine/launch.h"

#include "emulator/machine/cluster.h"
#include "emulator/machine/worker_pool.h"

#include <atomic>
#include <cfenv>
#include <thread>

namespace hone::emulator {
namespace {

using Clusters = std::vector<std::unique_ptr<Cluster>>;

/// After so many rounds in which all its clusters spin, a worker assumes that they wait for one not yet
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

/// Hands out clusters in the order of their index, which algorithms that look back at earlier blocks rely on.
class GridRun {
public:
  GridRun(const Launch &launch, LaunchOutput &output)
      : launch_(launch), output_(output), clusterCount_(volumeOf(launch.gridInClusters())) {}

  void run() {
    runOnWorkers(clusterCount_ - 1, [this] { work(); });
    if (failure_)
      std::rethrow_exception(failure_);
  }

private:
  void work() {
    const DefaultFloatingPoint floatingPoint;
    LaunchOutput output;
    std::exception_ptr failure;
    Clusters clusters = takeSpareCluster();
    try {
      runClusters(clusters, output);
    } catch (...) {
      failure = std::current_exception();
      failed_ = true;
    }
    const std::lock_guard lock(mutex_);
    output_.measurements.merge(output.measurements);
    output_.printed.merge(output.printed);
    if (!failure_)
      failure_ = failure;
    spareClusters().push_back(std::move(clusters.front()));
  }

  /// A worker holds a single cluster, unless that spins.
  void runClusters(Clusters &clusters, LaunchOutput &output) {
    clusters.front()->prepare(launch_, output);
    size_t running = startNext(*clusters.front());
    for (unsigned idleRounds = 0; running > 0 && !failed_;) {
      ++idleRounds;
      for (size_t position = 0; position < running; ++position) {
        if (!clusters[position]->run())
          continue;
        idleRounds = 0;
        if (!startNext(*clusters[position]))
          std::swap(clusters[position], clusters[--running]);
      }
      if (idleRounds < roundsBeforeStartingMore)
        continue;
      idleRounds = 0;
      std::this_thread::yield();
      for (size_t more = running; more > 0 && nextCluster_ < clusterCount_ &&
                                  running * volumeOf(launch_.cluster) < launch_.residentBlocks;
           --more) {
        clusters.push_back(std::make_unique<Cluster>());
        clusters.back()->prepare(launch_, output);
        running += startNext(*clusters.back());
      }
    }
  }

  bool startNext(Cluster &cluster) {
    const uint64_t index = nextCluster_++;
    if (index < clusterCount_)
      cluster.start(index);
    return index < clusterCount_;
  }

  /// Kept between launches, as allocating registers would dominate short ones.
  static Clusters &spareClusters() {
    static Clusters &clusters = *new Clusters;
    return clusters;
  }

  Clusters takeSpareCluster() {
    const std::lock_guard lock(mutex_);
    if (spareClusters().empty())
      spareClusters().push_back(std::make_unique<Cluster>());
    Clusters taken;
    taken.push_back(std::move(spareClusters().back()));
    spareClusters().pop_back();
    return taken;
  }

  const Launch &launch_;
  LaunchOutput &output_;
  const uint64_t clusterCount_;
  std::atomic<uint64_t> nextCluster_ = 0;
  std::atomic<bool> failed_ = false;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

} // namespace

void runGrid(const Launch &launch, LaunchOutput &output) { GridRun(launch, output).run(); }

} // namespace hone::emulator
