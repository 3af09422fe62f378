#pragma once

#include "driver/build.h"

namespace llvm {
class Module;
} // namespace llvm

namespace hone::driver {

/// Makes the host code of a CUDA source serve the host compiler's gcov, if -Xcompiler asks for coverage.
class Coverage {
public:
  /// The notes and the counts go beside the object, or the program if the command makes one.
  Coverage(const Build &build, const std::string &source, const std::string &output);

  Arguments clangFlags() const;
  /// Links in what the instrumentation will call.
  void addRuntime(llvm::Module &host) const;
  /// Rewrites the notes that Clang has written in the format of that gcov.
  void finishNotes() const;

private:
  bool counts_ = false, writesNotes_ = false;
  unsigned gccMajor_ = 0, gccMinor_ = 0;
  /// The path of the notes and the counts, without a suffix.
  std::string stem_;
};

} // namespace hone::driver
