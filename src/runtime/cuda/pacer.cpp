#include "runtime/cuda/pacer.h"

#include "support/log.h"

#include <bit>

namespace hone::runtime {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds longHold = 2s, shortHold = 20ms;
/// Each load lets the device run dry. A look that fails costs some microseconds.
constexpr double secondsBetweenLoads = 0.25;

bool Pacer::hold(const std::function<bool()> &isDone) {
  // The context's lock is held, and the device may be waiting for another thread's launch.
  if (hasTimedOut_ || !activity_.isOnlyThread())
    return isDone();
  const bool mayBeStuck = activity_.hasWaiter() && activity_.hasSeveralStreams();
  hasTimedOut_ = !pollUntil(mayBeStuck ? shortHold : longHold, isDone);
  if (hasTimedOut_)
    log("the device is far behind or waits for the program, so no later launch waits for it");
  return !hasTimedOut_;
}

bool Pacer::insist(std::chrono::seconds limit, const std::function<bool()> &isDone) {
  hasTimedOut_ = !pollUntil(hasTimedOut_ ? shortHold : limit, isDone);
  return !hasTimedOut_;
}

void Pacer::noteStream(CUstream stream) {
  constexpr size_t maxStreams = 256;
  unsigned flags = 0;
  if (unsigned long long id = 0; stream != CU_STREAM_LEGACY && blockingStreams_.size() < maxStreams &&
                                 driver_.streamGetFlags(stream, &flags) == CUDA_SUCCESS &&
                                 flags == CU_STREAM_DEFAULT &&
                                 driver_.streamGetId(stream, &id) == CUDA_SUCCESS)
    blockingStreams_.insert(id);
}

CUstream Pacer::createStream() {
  CUstream stream = nullptr;
  ownStreams_ += driver_.streamCreate(&stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS;
  return stream;
}

/// CUDA cannot list streams, and its one question about a whole context spoils a capture in any of them. But
/// it numbers them in turn, so a new one's id tells whether there has been any that Hone cannot ask about.
bool Pacer::seesAllWork(CUstream stream) {
  unsigned long long legacy = 0, current = 0, newest = 0;
  if (!features_.isKnown() || !features_.has(Feature::EarlyLoads) || !activity_.isOnlyThread() ||
      isCapturing(driver_, CU_STREAM_LEGACY) ||
      driver_.streamGetId(CU_STREAM_LEGACY, &legacy) != CUDA_SUCCESS ||
      driver_.streamGetId(stream, &current) != CUDA_SUCCESS)
    return false;
  const uint64_t known =
      ownStreams_ + blockingStreams_.size() + (current != legacy && !blockingStreams_.contains(current));
  CUstream probe = createStream();
  if (!probe)
    return false;
  driver_.streamGetId(probe, &newest);
  driver_.streamDestroy(probe);
  return newest == legacy + features_.firstStreamOffset() + known;
}

bool Pacer::isIdle(CUstream stream) const {
  return driver_.streamQuery(stream) == CUDA_SUCCESS && driver_.streamQuery(CU_STREAM_LEGACY) == CUDA_SUCCESS;
}

double Pacer::seconds() const {
  return driver_.hostTime
             ? driver_.hostTime() / 1e9
             : std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

bool Pacer::makeSafePoint(CUstream stream) {
  launches_ = loader_.expectsCode() ? launches_ + 1 : 0;
  // Ever more seldom, so that the host gets ahead again if the compile takes longer than the launches.
  const bool awaitsCode = std::has_single_bit(launches_) && !loader_.hasWork();
  if (!awaitsCode && (!loader_.hasWork() || seconds() < nextLoad_))
    return false;
  const RelaxedCapture relaxed(driver_);
  const bool sees = seesAllWork(stream);
  if (sees && awaitsCode)
    hold([&] { return loader_.hasWork() || isIdle(stream); });
  if (!loader_.hasWork())
    return false;
  const bool isSafe = sees && hold([&] { return isIdle(stream); });
  if (isSafe)
    const Loader::SafePoint safePoint(loader_);
  nextLoad_ = seconds() + secondsBetweenLoads;
  launches_ = 0;
  return isSafe;
}

} // namespace hone::runtime
