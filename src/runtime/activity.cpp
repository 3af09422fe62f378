#include "runtime/activity.h"

#include <algorithm>

namespace hone {

constexpr size_t maxStreams = 64;

bool Activity::Stream::is(uint64_t otherContext, CUstream otherHandle) const {
  return context == otherContext && handle == otherHandle &&
         (handle != CU_STREAM_PER_THREAD || thread == std::this_thread::get_id());
}

void Activity::noteLaunch(uint64_t context, CUstream stream, bool mayWait) {
  const auto entry =
      std::ranges::find_if(busy_, [&](const Stream &busy) { return busy.is(context, stream); });
  if (entry != busy_.end()) {
    entry->lastLaunch = ++launches_;
    entry->mayWait |= mayWait;
  } else if (stream && busy_.size() >= maxStreams) {
    noteLaunch(context, nullptr, mayWait);
  } else {
    busy_.push_back({context, stream, std::this_thread::get_id(), ++launches_, mayWait});
  }
}

void Activity::noteWait(uint64_t context, CUstream stream, uint64_t ticket) {
  std::erase_if(busy_, [&](const Stream &busy) {
    return busy.lastLaunch <= ticket && (stream ? busy.is(context, stream) : busy.context == context);
  });
}

bool Activity::isIdle(const DriverApi &driver, uint64_t context, CUstream liveStream) {
  const auto isOther = [&](const Stream &busy) {
    return busy.context == context && !busy.is(context, liveStream) && !busy.is(context, CU_STREAM_LEGACY);
  };
  // The streams are asked even if we saw no launch there: libraries and graphs put work in them too.
  const auto isEmpty = [&](CUstream stream) {
    return !isCapturing(driver, stream) && driver.streamQuery(stream) == CUDA_SUCCESS;
  };
  if (std::ranges::any_of(busy_, isOther) || !isEmpty(liveStream) ||
      (liveStream != CU_STREAM_LEGACY && !isEmpty(CU_STREAM_LEGACY)))
    return false;
  noteWait(context, nullptr, launches_);
  return true;
}

bool Activity::hasWaitingKernel(uint64_t context) const {
  return std::ranges::any_of(busy_,
                             [&](const Stream &busy) { return busy.context == context && busy.mayWait; });
}

} // namespace hone
