#pragma once

#include "runtime/cuda/driver_api.h"

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace hone::runtime {

/// Loading a module, or freeing memory, waits for all work in a context. That work may be waiting for
/// something that the program does later, and Hone cannot see what graphs and libraries have started. So a
/// context's loader puts such calls off until a safe point, where the program itself could have waited.
class Loader {
public:
  struct Code {
    std::string entryName;
    std::string fatbin;
  };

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

  Loader(const DriverApi &driver, bool isAlwaysSafe) : driver_(driver), isSafe_(isAlwaysSafe) {}

  void atSafePoint(std::function<void()> work);

  std::shared_ptr<const Module> load(Code code);
  /// Loads it now, for a later `load` to find, unless one has asked for it already. Only at a safe point.
  void preload(const Code &code);
  /// For a compile under way: the first safe point after `hasArrived` holds runs `work`.
  void expect(std::function<bool()> hasArrived, std::function<void()> work);
  bool expectsCode() const { return !expected_.empty(); }
  /// Whether a safe point would be of use.
  bool hasWork() const;
  size_t preloadedCount() const { return preloaded_.size(); }

private:
  struct Expected {
    std::function<bool()> hasArrived;
    std::function<void()> work;
  };

  Module loadNow(const Code &code) const;

  const DriverApi &driver_;
  bool isSafe_;
  std::vector<std::function<void()>> deferred_;
  std::vector<Expected> expected_;
  std::set<std::string> askedFor_;
  /// By the digest of the fatbin. Each goes to one user, who sets its attributes.
  std::map<std::string, Module> preloaded_;
};

} // namespace hone::runtime
