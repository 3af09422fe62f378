#pragma once

// All that the lives of one kernel's variants need from outside. Tests put a scripted world in its place.

#include "protocol/messages.h"
#include "runtime/life/policy.h"

#include <atomic>
#include <functional>

namespace hone::runtime {

struct CompileResult {
  /// May be read once `done` is set. Empty if the compile has failed.
  std::optional<protocol::Variant> variant;
  std::atomic<bool> done = false;
};

class Compiler {
public:
  virtual ~Compiler() = default;
  /// Starts a compile, whose result also goes to the cache.
  virtual std::shared_ptr<CompileResult> compile(protocol::Round round, protocol::Assumptions assumed,
                                                 const LaunchView &view) = 0;
  /// What a later run would need to compile for this launch.
  virtual protocol::Wish wishFor(LaunchView &view) = 0;
};

/// Variants differ in how they are chosen, and have their limits apart.
enum class VariantKind { ByFacts, WithData };

/// The kernel's part of the cache.
class Archive {
public:
  virtual ~Archive() = default;
  virtual std::optional<protocol::Variant> findVariant(const protocol::Facts &facts) = 0;
  /// The most recently used first.
  virtual std::vector<protocol::Variant> recentVariants(VariantKind kind) = 0;
  virtual void noteUse(const protocol::Assumptions &assumed) = 0;
  virtual void removeVariant(const protocol::Assumptions &assumed) = 0;
  virtual std::optional<protocol::TunedForms> findTunedForms(const protocol::Assumptions &assumed) = 0;
  virtual std::optional<protocol::Verdict> findVerdict(const protocol::Assumptions &assumed) = 0;
  virtual void store(protocol::Verdict verdict) = 0;
};

/// A launch plan on the device, or on its way there.
class DevicePlan {
public:
  virtual ~DevicePlan() = default;
  /// Returns false while that has to wait for a safe point, and throws an Error if it cannot be done.
  virtual bool load() = 0;
  /// It is about to be left alone for long. Its memory can be given back only in the stream that has used it.
  virtual void releaseMemory(const LaunchView &view) = 0;
  /// Nothing if it is not loaded, or cannot serve this launch.
  virtual std::optional<Dispatch> dispatch(LaunchView &view) = 0;
  /// The most that one of its loaded kernels needs for a thread.
  virtual int localBytes() const = 0;
};

class Device {
public:
  virtual ~Device() = default;
  virtual std::unique_ptr<DevicePlan> prepare(protocol::LaunchPlan plan) = 0;
  /// Whether an event behind the kernel cannot hold up anything that it waits for.
  virtual bool mayBeTimed() const = 0;

  /// A check for this launch. Where the form cannot run on shadow copies, it only sees that the launch ends
  /// well. One that runs `aside` leaves the program's memory alone and its launch unmade, and is null without
  /// copies.
  virtual std::unique_ptr<Check> prepareCheck(const protocol::Variant &variant, LaunchView &view,
                                              bool aside) = 0;
  /// False until the code that compares results has been loaded.
  virtual bool canCheck() = 0;
  /// Whether a variant has failed, so that the kernel has none from now on.
  virtual bool isRetired() const = 0;

  /// Holds the host for a limited time. Returns whether `isDone` has come to hold.
  virtual bool await(const std::function<bool()> &isDone) = 0;
  /// No launch may repeat an earlier dispatch any more.
  virtual void noteChange() = 0;
};

struct Backend {
  const Policy &policy;
  /// The kernel's, for the log.
  std::string name;
  Compiler &compiler;
  Archive &archive;
  Device &device;
  const Clock &clock;
};

} // namespace hone::runtime
