#pragma once

#include "support/files.h"

#include <filesystem>

namespace hone {

/// A command's one temporary folder, also removed when a signal ends the command.
/// It takes over signal handlers, so it is not for code in the user's process.
class ScratchFolder {
public:
  ScratchFolder();
  ~ScratchFolder();

  const std::filesystem::path &path() const { return folder_.path(); }

  /// Makes such a signal first end all that the command has started, which might else go on writing there.
  static void endDescendantsFirst();

  /// For ways out that run no destructor. Safe in a signal handler.
  static void removeNow();

private:
  TemporaryFolder folder_;
};

} // namespace hone
