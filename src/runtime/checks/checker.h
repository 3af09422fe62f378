#pragma once

#include "runtime/checks/comparer.h"
#include "runtime/checks/shadow_layout.h"
#include "runtime/cuda/device_kernel.h"

namespace hone::runtime {

/// What is told of the checks of one kernel's forms.
class CheckObserver {
public:
  virtual ~CheckObserver() = default;
  /// A form is about to run, and once that has ended without a fault, `noteEnd` follows.
  virtual void noteStart() = 0;
  virtual void noteEnd() = 0;
  /// `where` is such as "`out` at byte 8".
  virtual void noteDifference(const std::string &where) = 0;
};

/// Makes the checks of one kernel in one context.
struct Checker {
  /// Throws an Error that says why the form cannot run on shadow copies for this launch.
  std::unique_ptr<Check> shadow(const protocol::Variant &variant, LaunchView &view, bool aside) const;
  /// The form makes the program's launch. Without `usesEvent`, it has ended only once the program has waited
  /// for the whole device.
  std::unique_ptr<Check> watch(bool usesEvent) const;

  const DeviceKernel &generic;
  DeviceContext &context;
  Comparer &comparer;
  CheckObserver &observer;
};

} // namespace hone::runtime
