#pragma once

#include "emulator/api/core/shared_file.h"
#include "emulator/api/core/streams.h"

namespace hone::emulator {

/// A cudaEvent_t points to one.
class Event {
public:
  /// Throws an ApiError for wrong flags.
  Event(Context &context, unsigned flags);
  /// Another process's.
  Event(Context &context, const SharedFile::Name &name);

  SharedFile::Name exportName() const;

  // These three may let go of the lock, after which the event may be gone.
  void record(Stream &stream, bool external);
  void makeWait(Stream &stream, bool external);
  void synchronize();

  bool isComplete();
  static float millisecondsBetween(Event &start, Event &end);

  OperationPtr enqueueRecord(Context &where, const Operations &predecessors);
  OperationPtr enqueueWait(Context &where, Operations predecessors) const;

  Context &context;
  const unsigned flags;

private:
  /// In memory that the processes share. Records are numbered from 1.
  struct Counts {
    std::atomic<uint64_t> submitted, completed;
  };

  void share(std::shared_ptr<SharedFile> file);
  void requireNotCaptured() const;

  OperationPtr record_;
  /// If it was last recorded in a capture, which may have ended.
  bool wasCaptured_ = false;
  std::weak_ptr<Capture> capture_;
  Edges captureDependencies_;
  std::shared_ptr<SharedFile> file_;
  std::shared_ptr<Counts> counts_;
};

} // namespace hone::emulator
