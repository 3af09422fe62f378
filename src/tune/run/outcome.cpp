#include "tune/run/outcome.h"

namespace hone::model {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UnitLoad, issued, singlePrecision, doublePrecision, special, logic,
                                   shuffles)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Delay, cycles, misses)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Workload, units, wavefronts, accesses, waits, l2SectorsRead,
                                   l2SectorsWritten, dramSectorsRead, dramSectorsWritten, allBlocks,
                                   longestBlock)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile, work, blocks, threads, sharedBytes, registers, spillBytes)

} // namespace hone::model

namespace hone::tune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, validity, message, timestamp, compileSeconds, profile, digest,
                                   emulationSeconds, milliseconds)

std::string encode(const Outcome &outcome) {
  // A compiler's message may quote a source that is not UTF-8.
  return Value(outcome).dump(-1, ' ', false, Value::error_handler_t::replace);
}

std::optional<Outcome> decodeOutcome(std::string_view text) {
  try {
    return Value::parse(text).get<Outcome>();
  } catch (const Value::exception &) {
    return std::nullopt;
  }
}

} // namespace hone::tune
