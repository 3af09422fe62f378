#pragma once

#include "cache/cache.h"
#include "runtime/cuda/driver_api.h"

#include <functional>
#include <map>
#include <memory>

namespace hone::runtime {

/// Loading a module, or freeing memory, waits for all work in a context. That work may be waiting for
/// something that the program does later, and Hone cannot see what graphs and libraries have started. So a
/// context's loader puts such calls off until a safe point, where the program itself could have waited.
class Loader {
public:
  /// A kernel in a module of its own.
  struct Module {
    CUfunction function = nullptr;
    std::string error;

    bool isPending() const { return !function && error.empty(); }
  };

  /// While one exists, the loader is at a safe point and puts nothing off.
  class SafePoint {
  public:
    explicit SafePoint(Loader &loader);
    ~SafePoint() { loader_.isSafe_ = wasSafe_; }
    SafePoint(const SafePoint &) = delete;

  private:
    Loader &loader_;
    bool wasSafe_;
  };

  /// In eager mode every point counts as safe.
  Loader(const DriverApi &driver, bool eager) : driver_(driver), isSafe_(eager) {}

  void atSafePoint(std::function<void()> work);

  std::shared_ptr<const Module> load(protocol::Part part);
  /// Loads what earlier runs of the program have used, as there may be no later safe point.
  void preload(const cache::Cache &cache);

private:
  Module loadNow(const protocol::Part &part) const;

  const DriverApi &driver_;
  bool isSafe_;
  std::vector<std::function<void()>> deferred_;
  /// By the digest of the fatbin. Each goes to one user, who sets its attributes.
  std::multimap<std::string, Module> preloaded_;
};

} // namespace hone::runtime
