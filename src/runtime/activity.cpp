#include "runtime/activity.h"

#include <algorithm>

namespace hone {

constexpr size_t maxStreams = 64;

bool Activity::Stream::is(CUstream other) const {
  return handle == other && (handle != CU_STREAM_PER_THREAD || thread == std::this_thread::get_id());
}

void Activity::noteLaunch(CUstream stream, uint64_t ticket, bool mayWait) {
  const auto entry = std::ranges::find_if(busy_, [&](const Stream &busy) { return busy.is(stream); });
  if (entry != busy_.end()) {
    entry->lastLaunch = ticket;
    entry->mayWait |= mayWait;
  } else if (stream && busy_.size() >= maxStreams) {
    noteLaunch(nullptr, ticket, mayWait);
  } else {
    busy_.push_back({stream, std::this_thread::get_id(), ticket, mayWait});
  }
}

void Activity::noteWait(CUstream stream, uint64_t ticket) {
  std::erase_if(
      busy_, [&](const Stream &busy) { return busy.lastLaunch <= ticket && (!stream || busy.is(stream)); });
}

bool Activity::isIdle(const DriverApi &driver, CUstream liveStream) {
  if (!std::ranges::all_of(
          busy_, [&](const Stream &busy) { return busy.is(liveStream) || busy.is(CU_STREAM_LEGACY); }))
    return false;
  // The streams are asked even if we saw no launch there: libraries and graphs put work in them too.
  const RelaxedCapture relaxed(driver);
  const auto isEmpty = [&](CUstream stream) {
    return !isCapturing(driver, stream) && driver.streamQuery(stream) == CUDA_SUCCESS;
  };
  if (!isEmpty(liveStream) || (liveStream != CU_STREAM_LEGACY && !isEmpty(CU_STREAM_LEGACY)))
    return false;
  busy_.clear();
  return true;
}

bool Activity::hasWaitingKernel() const { return std::ranges::any_of(busy_, &Stream::mayWait); }

} // namespace hone
