#pragma once

#include "emulator/machine/block_order.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>

namespace hone::emulator {

/// How a turn of some work on the device ended. All but the first need another.
enum class Progress : uint8_t {
  Finished,
  Working,
  /// It has gone on for so long that it may be waiting for someone in a way that does not show.
  LongRunning,
  /// It waits for someone, but might also give up by itself.
  Polling,
  /// It cannot end unless someone else changes memory.
  Stuck
};

constexpr std::chrono::milliseconds shortestTurn{2};
constexpr std::chrono::seconds longRunningTime{2};

/// A grid that runs in turns, between which memory may change and other grids may run.
class GridRun {
public:
  explicit GridRun(const Launch &launch);
  GridRun(const GridRun &) = delete;
  GridRun &operator=(const GridRun &) = delete;
  ~GridRun();

  /// Runs on all cores until the grid ends or waits, or `othersWantATurn`, which any worker may call. Throws
  /// the first Fault or Error of a block. Turns must not overlap, even those of different grids.
  Progress takeTurn(bool (*othersWantATurn)());

  /// After a turn that ended in Stuck: throws the Fault that says where a thread waits.
  [[noreturn]] void reportDeadlock() const;

  /// Ends the run, finished or not.
  void collect(LaunchOutput &output);

private:
  struct Share;
  using Clock = std::chrono::steady_clock;

  Progress runStage(bool (*othersWantATurn)());
  bool startNextStage();
  Share *takeShare(bool mayCreate);
  void work();
  void runShares(Share &own);
  Progress runRound(Share &share);
  bool startNext(Share &share);
  bool hasRoomForMore() const;
  bool turnIsOver(std::optional<Clock::time_point> &wantedSince) const;

  const Launch &launch_;
  const BlockOrder order_;
  /// Null unless the launch is measured.
  const std::unique_ptr<GridFootprint> footprint_;
  /// A sampled launch runs in stages, each of which raises this. Any other has one.
  uint64_t clusterCount_;
  /// Set once no more clusters are to be counted.
  std::optional<uint64_t> countedClusters_;
  std::atomic<uint64_t> nextCluster_ = 0;
  std::atomic<uint64_t> residentClusters_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Share>> shares_;
  std::exception_ptr failure_;
  std::atomic<bool> isLongRunning_ = false;
  bool reportedLongRunning_ = false;

  // Of the present turn.
  bool (*othersWantATurn_)() = nullptr;
  size_t sharesTaken_ = 0;
  std::atomic<unsigned> busyWorkers_ = 0;
  std::atomic<bool> anyWorked_ = false;
  std::atomic<bool> failed_ = false;
};

} // namespace hone::emulator
