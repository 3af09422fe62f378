#pragma once

#include "model/time_model.h"
#include "tune/spec/value.h"

namespace hone::tune {

enum class Validity {
  Fine,
  /// It needs more threads, registers or shared memory than a block can have.
  Unfit,
  CompileError,
  RuntimeError,
  Timeout,
  WrongResult,
  /// The emulator lacks something that it needs.
  Unknown,
};

/// What came of scoring a configuration, or of running it.
struct Outcome {
  Validity validity = Validity::Fine;
  std::string message;
  std::string timestamp;
  double compileSeconds = 0;

  // From scoring.
  model::Profile profile;
  /// The same for configurations with the same code and launch.
  std::string digest;
  /// What the whole grid would take on one core of the emulator, at most.
  double emulationSeconds = 0;

  /// Of each timed launch on a GPU.
  std::vector<double> milliseconds;

  bool isFine() const { return validity == Validity::Fine; }
};

/// Ends the work on one configuration.
class Rejection : public Error {
public:
  Rejection(Validity validity, const std::string &message) : Error(message), validity(validity) {}

  Validity validity;
};

/// On one line.
std::string encode(const Outcome &outcome);
/// Nothing if the text is damaged.
std::optional<Outcome> decodeOutcome(std::string_view text);

} // namespace hone::tune
