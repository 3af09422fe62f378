#include "emulator/machine/grid_run.h"

#include "emulator/machine/cluster.h"
#include "emulator/machine/default_floating_point.h"
#include "emulator/machine/launch_measurements.h"
#include "emulator/machine/worker_pool.h"

#include <thread>

namespace hone::emulator {
namespace {

/// After so many rounds in which none of its clusters ends, a worker assumes that they wait for one not yet
/// started.
constexpr unsigned roundsBeforeStartingMore = 8;
constexpr unsigned roundsBeforeSeekingProof = 4, roundsBetweenProofs = 256;
/// In clusters. Two show what blocks share.
constexpr uint64_t firstStage = 2;
constexpr double stageGrowth = 4, unevenness = 8;

/// Kept between launches, as allocating registers would dominate short ones.
std::vector<std::unique_ptr<Cluster>> &spareClusters() {
  static auto &clusters = *new std::vector<std::unique_ptr<Cluster>>;
  return clusters;
}

Progress progressOf(Cluster &cluster, bool seeksProof) {
  if (seeksProof && cluster.onlyWaits())
    return Progress::Stuck;
  return cluster.onlyPolls() ? Progress::Polling : Progress::Working;
}

} // namespace

/// The clusters that one worker runs in rounds. It is a single one, unless that spins.
struct GridRun::Share {
  LaunchOutput output;
  /// Those that have started and not ended come first.
  std::vector<std::unique_ptr<Cluster>> clusters;
  size_t running = 0;
  unsigned roundsSinceAnEnd = 0, waitingRounds = 0;
  Clock::time_point lastEnd;
  /// The most progress of its rounds in this turn.
  Progress progress = Progress::Working;
};

GridRun::GridRun(const Launch &launch)
    : launch_(launch), order_(launch),
      footprint_(launch.measured ? std::make_unique<GridFootprint>() : nullptr),
      clusterCount_(launch.sampling && launch.gridWorkspace == 0 && !launch.mayHaveWorkQueue()
                        ? std::min(order_.size(), firstStage)
                        : order_.size()) {}

GridRun::~GridRun() = default;

Progress GridRun::takeTurn(bool (*othersWantATurn)()) {
  for (;;) {
    const Progress progress = runStage(othersWantATurn);
    if (clusterCount_ == order_.size() || (progress != Progress::Finished && progress < Progress::Polling))
      return progress;
    nextCluster_ = std::min<uint64_t>(nextCluster_, clusterCount_);
    if (progress != Progress::Finished) // They may be waiting for a cluster that the sample lacks.
      clusterCount_ = std::min(2 * clusterCount_, order_.size());
    else if (!startNextStage())
      return progress;
  }
}

/// False if the launch is to end with what has run.
bool GridRun::startNextStage() {
  double counted = 0;
  model::Workload work;
  for (const auto &share : shares_) {
    counted += static_cast<double>(share->output.measurements.counters.warpInstructions);
    work.merge(share->output.measurements.work);
  }
  const auto done = static_cast<double>(clusterCount_), all = static_cast<double>(order_.size());
  // Where a few blocks do much of the work, a small sample says little about the rest.
  const bool isUneven = work.longestBlock.roughLength() * done > unevenness * work.allBlocks.roughLength();
  const double wanted =
      done * launch_.sampling->counted * (isUneven ? unevenness : 1) / std::max(counted, 1.0);
  if (wanted > 1.5 * done || 2 * done > all) {
    const double next = std::min(std::max(wanted, 2 * done), stageGrowth * done);
    clusterCount_ = 2 * next > all ? order_.size() : static_cast<uint64_t>(next);
    return true;
  }
  countedClusters_ = clusterCount_;
  if (counted * all / done > launch_.sampling->finished)
    return false;
  clusterCount_ = order_.size();
  for (const auto &share : shares_)
    share->output.footprint = nullptr;
  return true;
}

Progress GridRun::runStage(bool (*othersWantATurn)()) {
  othersWantATurn_ = othersWantATurn;
  sharesTaken_ = 0;
  anyWorked_ = false;
  for (const auto &share : shares_) {
    // One that gets no round is not known to wait.
    share->progress = Progress::Working;
    for (size_t position = 0; position < share->running; ++position)
      share->clusters[position]->forgetAllocations();
  }
  // Shares take turns to be first, in case helpers wake too late for theirs.
  if (!shares_.empty())
    std::rotate(shares_.begin(), shares_.begin() + 1, shares_.end());

  runOnWorkers(clusterCount_ - 1, [this] { work(); });
  if (failure_)
    std::rethrow_exception(failure_);
  assert(busyWorkers_ == 0);
  if (residentClusters_ == 0 && nextCluster_ >= clusterCount_)
    return Progress::Finished;
  if (isLongRunning_ && !std::exchange(reportedLongRunning_, true))
    return Progress::LongRunning;
  Progress progress = residentClusters_ == 0 ? Progress::Working : Progress::Stuck;
  for (const auto &share : shares_)
    if (share->running > 0)
      progress = std::min(progress, share->progress);
  return anyWorked_ ? Progress::Working : progress;
}

void GridRun::reportDeadlock() const {
  const auto share = std::ranges::find_if(shares_, &Share::running);
  assert(share != shares_.end());
  (*share)->clusters.front()->reportDeadlock();
}

void GridRun::collect(LaunchOutput &output) {
  for (const auto &share : std::exchange(shares_, {})) {
    output.measurements.merge(share->output.measurements);
    output.printed.merge(share->output.printed);
    spareClusters().push_back(std::move(share->clusters.front()));
  }
  if (!footprint_)
    return;
  const auto all = static_cast<double>(order_.size());
  output.partRun = countedClusters_ ? static_cast<double>(clusterCount_) / all : 1;
  GridFootprint::Sample sample;
  if (countedClusters_)
    sample = {all / static_cast<double>(*countedClusters_),
              order_.runAfter(*countedClusters_) * volumeOf(launch_.cluster)};
  completeMeasurements(output.measurements, launch_, *footprint_, sample);
}

/// One that no worker has taken in this turn.
GridRun::Share *GridRun::takeShare(bool mayCreate) {
  const std::lock_guard lock(mutex_);
  if (sharesTaken_ < shares_.size())
    return shares_[sharesTaken_++].get();
  if (!mayCreate || nextCluster_ >= clusterCount_)
    return nullptr;
  Share &share = *shares_.emplace_back(std::make_unique<Share>());
  ++sharesTaken_;
  if (footprint_ && !countedClusters_) {
    share.output.footprint = footprint_.get();
    share.output.measurements.runs.resize(launch_.kernel.basicBlocks);
  }
  if (spareClusters().empty())
    spareClusters().push_back(std::make_unique<Cluster>());
  share.clusters.push_back(std::move(spareClusters().back()));
  spareClusters().pop_back();
  return &share;
}

void GridRun::work() {
  const DefaultFloatingPoint floatingPoint;
  try {
    if (Share *share = takeShare(true))
      runShares(*share);
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (!failure_)
      failure_ = std::current_exception();
    failed_ = true;
  }
}

/// A worker whose clusters all wait keeps trying for as long as another worker gets on.
void GridRun::runShares(Share &own) {
  std::vector<Share *> adopted;
  bool busy = true, worked = false;
  std::optional<Clock::time_point> wantedSince;
  ++busyWorkers_;
  own.progress = Progress::Stuck;
  if (own.running == 0)
    startNext(own);
  for (;;) {
    Progress progress = runRound(own);
    for (Share *share : adopted)
      progress = std::min(progress, runRound(*share));
    const bool wasBusy = std::exchange(busy, progress == Progress::Working);
    worked |= busy;
    if (busy != wasBusy)
      busyWorkers_ += busy ? 1 : -1;
    if (failed_ || turnIsOver(wantedSince))
      break;
    if (busy)
      continue;
    if (Share *share = takeShare(false)) {
      adopted.push_back(share);
      share->progress = Progress::Stuck;
    } else if (busyWorkers_ == 0 || (own.running == 0 && std::ranges::none_of(adopted, &Share::running))) {
      break;
    } else {
      std::this_thread::yield();
    }
  }
  if (busy)
    --busyWorkers_;
  if (worked)
    anyWorked_ = true;
}

bool GridRun::turnIsOver(std::optional<Clock::time_point> &wantedSince) const {
  if (!wantedSince && othersWantATurn_())
    wantedSince = Clock::now();
  return (isLongRunning_ && !reportedLongRunning_) ||
         (wantedSince && Clock::now() - *wantedSince > shortestTurn);
}

/// Stuck also stands for a share with nothing to run.
Progress GridRun::runRound(Share &share) {
  Progress progress = Progress::Stuck;
  bool anyEnded = false;
  // The proof that a cluster is stuck reads all its registers. An endless loop need not poll, so now and then
  // it is sought for working clusters too.
  const bool seeksProof =
      share.waitingRounds >= roundsBeforeSeekingProof ||
      share.roundsSinceAnEnd % roundsBetweenProofs >= roundsBetweenProofs - roundsBeforeSeekingProof;
  for (size_t position = 0; position < share.running;) {
    Cluster &cluster = *share.clusters[position];
    if (!cluster.run()) {
      progress = std::min(progress, progressOf(cluster, seeksProof));
      ++position;
      continue;
    }
    anyEnded = true;
    if (const uint64_t index = nextCluster_++; index < clusterCount_) {
      cluster.start(order_[index]);
      ++position;
    } else {
      std::swap(share.clusters[position], share.clusters[--share.running]);
      --residentClusters_;
    }
  }

  if (anyEnded) {
    share.roundsSinceAnEnd = 0;
    progress = Progress::Working;
  } else if (share.running > 0) {
    if (share.roundsSinceAnEnd++ == 0)
      share.lastEnd = Clock::now();
    else if (Clock::now() - share.lastEnd > longRunningTime)
      isLongRunning_ = true;
    if (hasRoomForMore()) {
      progress = Progress::Working;
      // The blocks of a cooperative launch are expected to wait for each other.
      if (launch_.gridWorkspace != 0 || share.roundsSinceAnEnd % roundsBeforeStartingMore == 0)
        for (size_t more = share.running; more > 0 && startNext(share);)
          --more;
    }
  }
  share.waitingRounds = progress == Progress::Stuck     ? roundsBeforeSeekingProof
                        : progress == Progress::Polling ? share.waitingRounds + 1
                                                        : 0;
  share.progress = std::min(share.progress, progress);
  return progress;
}

bool GridRun::hasRoomForMore() const {
  const uint64_t resident = residentClusters_;
  return nextCluster_ < clusterCount_ &&
         (resident == 0 || (resident + 1) * volumeOf(launch_.cluster) <= launch_.residentBlocks);
}

bool GridRun::startNext(Share &share) {
  if (!hasRoomForMore())
    return false;
  const uint64_t index = nextCluster_++;
  if (index >= clusterCount_)
    return false;
  ++residentClusters_;
  if (share.running == share.clusters.size())
    share.clusters.push_back(std::make_unique<Cluster>());
  Cluster &cluster = *share.clusters[share.running++];
  cluster.prepare(launch_, share.output);
  cluster.start(order_[index]);
  return true;
}

} // namespace hone::emulator
