#pragma once

#include "cache/header_cache.h"
#include "driver/header_record.h"
#include "driver/options/options.h"

#include <optional>

namespace clang {
class CompilerInstance;
class CompilerInvocation;
} // namespace clang

namespace hone::driver {

/// The headers that every CUDA source begins with, precompiled for one side of one command line.
class Prelude {
public:
  /// Finds the prelude in the cache, where it is put first if need be; nothing if the headers must be read as
  /// text. `userFolders` are those that the user named with -isystem.
  static std::optional<Prelude> find(const clang::CompilerInvocation &invocation,
                                     const Arguments &userFolders);

  /// Has `compiler` load it in place of the text, and gives `compiler` its file system.
  void attachTo(clang::CompilerInstance &compiler) const;

  const HeaderRecord &record() const { return record_; }

private:
  explicit Prelude(cache::HeaderCache::Contents contents);
  static std::optional<Prelude> findOrMake(const clang::CompilerInvocation &invocation);

  cache::HeaderCache::Contents header_;
  HeaderRecord record_;
  /// The command line's macros that are in the header.
  std::set<std::string> macros_;
};

} // namespace hone::driver
