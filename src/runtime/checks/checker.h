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
  /// `where` is such as "`out` at byte 8". Unless it `isCertain`, another stream may have written there.
  virtual void noteDifference(const std::string &where, bool isCertain) = 0;
};

/// Makes the checks of one kernel in one context.
struct Checker {
  /// Throws an Error that says why the form cannot run on shadow copies for this launch. To be `certain`
  /// takes a second copy, and a second run of the generic kernel.
  std::unique_ptr<Check> shadow(const protocol::Variant &variant, LaunchView &view, bool aside,
                                bool certain) const;
  /// The form makes the program's launch. Without `usesEvent`, nothing waits for its end.
  std::unique_ptr<Check> watch(bool usesEvent) const;

  const DeviceKernel &generic;
  DeviceContext &context;
  Comparer &comparer;
  CheckObserver &observer;
};

} // namespace hone::runtime
