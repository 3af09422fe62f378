#pragma once

#include "driver/options/options.h"

#include <functional>
#include <memory>

namespace llvm {
class Module;
} // namespace llvm

namespace hone::driver {

/// Thrown when a side has shown that the earlier ones read the source wrongly. The caller must compile all
/// sides again, with the same Frontend.
struct SidesOutdated : std::exception {};

/// Runs Clang in this process on the sides of one source. A diagnostic that several sides share is printed
/// once. After an error each call throws StepFailed.
class Frontend {
public:
  using ModuleStep = std::function<void(llvm::Module &)>;
  enum class Output { Object, Assembly };

  /// The device side of a CUDA source takes its predefined macros from `hostArguments`.
  explicit Frontend(const Options &options, Arguments hostArguments = {});
  ~Frontend();

  /// Hands the unoptimised module to `consume`.
  void generate(const Arguments &arguments, const ModuleStep &consume);
  /// Lets `prepare` change the unoptimised module, then optimises it and returns the object file.
  std::string compile(const Arguments &arguments, const ModuleStep &prepare, Output output = Output::Object);
  std::string preprocess(const Arguments &arguments);

  /// The source and all that it has included so far, on any side.
  Arguments filesRead() const;

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace hone::driver
