#pragma once

// A run that ends before its variants are made leaves wishes, and the program's next run compiles them while
// it starts up.

#include "runtime/compiles/compile_queue.h"

#include <set>

namespace hone::runtime {

/// They take the place of the program's earlier ones.
void storeWishes(const CompileQueue &queue, const HoneProgram &program, std::vector<protocol::Wish> wishes);

/// Thread-safe.
class WishGranter {
public:
  explicit WishGranter(CompilerSettings settings);

  /// Begins with what the last run of this executable or library has left.
  void start(const HoneProgram &program);
  /// Waits a few seconds at most. Returns the cache's keys for what has been made or found since the last
  /// call.
  std::set<std::string> await();
  void stop() { queue_.workers().stop(); }

private:
  using Time = std::chrono::steady_clock::time_point;

  void grant(protocol::Wish wish, Time start);
  std::optional<protocol::Variant> provide(const protocol::Wish &wish, Time start);

  std::mutex mutex_;
  Time deadline_;
  std::set<std::string> keys_;
  CompileQueue queue_;
};

} // namespace hone::runtime
