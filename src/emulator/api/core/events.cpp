#include "emulator/api/core/events.h"

#include "emulator/api/core/context.h"

namespace hone::emulator {

Event::Event(Context &context, unsigned flags) : context(context), flags(flags) {
  require((flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess)) == 0);
  if (flags & cudaEventInterprocess) {
    require(flags & cudaEventDisableTiming);
    share(std::make_shared<SharedFile>(sizeof(Counts)));
  }
}

Event::Event(Context &context, const SharedFile::Name &name)
    : context(context), flags(cudaEventInterprocess | cudaEventDisableTiming) {
  require(name.size == sizeof(Counts), cudaErrorInvalidResourceHandle);
  share(std::make_shared<SharedFile>(name));
}

void Event::share(std::shared_ptr<SharedFile> file) {
  file_ = std::move(file);
  counts_ = std::reinterpret_pointer_cast<Counts>(file_->map());
}

SharedFile::Name Event::exportName() const {
  require(file_ != nullptr, cudaErrorInvalidResourceHandle);
  return file_->exportName();
}

OperationPtr Event::enqueueRecord(Context &where, const Operations &predecessors) {
  wasCaptured_ = false;
  capture_.reset();
  record_ = scheduler().add(
      where,
      [counts = counts_, number = counts_ ? ++counts_->submitted : 0](Operation &operation) {
        operation.time = std::chrono::steady_clock::now();
        for (uint64_t seen = 0; seen < number && !counts->completed.compare_exchange_weak(seen, number);) {
        }
        return Progress::Finished;
      },
      predecessors);
  // Another process must not wait for ever.
  record_->runsAfterFailure = true;
  return record_;
}

OperationPtr Event::enqueueWait(Context &where, Operations predecessors) const {
  predecessors.push_back(record_);
  if (!counts_)
    return scheduler().add(where, nullptr, predecessors);
  return scheduler().add(
      where,
      [counts = counts_, number = counts_->submitted.load()](Operation &) {
        return counts->completed >= number ? Progress::Finished : Progress::Polling;
      },
      predecessors);
}

void Event::record(Stream &stream, bool external) {
  require(&stream.context == &context, cudaErrorInvalidResourceHandle);
  require(stream.capture || !external, cudaErrorIllegalState);
  if (!stream.capture || external) {
    stream.submit(EventRecordWork{reinterpret_cast<cudaEvent_t>(this)});
    return;
  }
  require(!stream.capture->isInvalidated, cudaErrorStreamCaptureInvalidated);
  wasCaptured_ = true;
  capture_ = stream.capture;
  captureDependencies_ = stream.captureDependencies;
}

void Event::makeWait(Stream &stream, bool external) {
  require(stream.capture || !external, cudaErrorIllegalState);
  if (const std::shared_ptr<Capture> capture = capture_.lock(); capture && !external)
    return stream.joinCapture(capture, captureDependencies_);
  require(!wasCaptured_ || external);
  if (stream.capture && !external)
    stream.capture->require(!record_, cudaErrorStreamCaptureIsolation);
  else
    stream.submit(EventWaitWork{reinterpret_cast<cudaEvent_t>(this)});
}

void Event::requireNotCaptured() const {
  if (const std::shared_ptr<Capture> capture = capture_.lock())
    capture->require(false, cudaErrorCapturedEvent);
  require(!wasCaptured_);
}

void Event::synchronize() {
  requireNotCaptured();
  Capture::requireSafeToCall();
  context.await({counts_ ? enqueueWait(context, {}) : record_});
}

bool Event::isComplete() {
  requireNotCaptured();
  Capture::requireSafeToCall();
  context.flushPrinted();
  context.requireHealthy();
  return isFinished(record_) && hasPassed(record_ ? record_->end : 0) &&
         (!counts_ || counts_->completed >= counts_->submitted);
}

float Event::millisecondsBetween(Event &start, Event &end) {
  start.requireNotCaptured();
  end.requireNotCaptured();
  require(start.record_ && end.record_ && &start.context == &end.context &&
              ((start.flags | end.flags) & cudaEventDisableTiming) == 0,
          cudaErrorInvalidResourceHandle);
  require(start.record_->isFinished() && end.record_->isFinished() &&
              hasPassed(std::max(start.record_->end, end.record_->end)),
          cudaErrorNotReady);
  if (keepsTimeline)
    return static_cast<float>((end.record_->end - start.record_->end) / 1e6);
  return std::chrono::duration<float, std::milli>(end.record_->time - start.record_->time).count();
}

} // namespace hone::emulator
