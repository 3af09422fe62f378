#include "tune/run/outcome.h"

namespace hone::model {

// A profile is all numbers, and the journal that holds it is only for the build that wrote it.
static_assert(std::is_trivially_copyable_v<Profile> && sizeof(Profile) % sizeof(uint64_t) == 0);
using ProfileWords = std::array<uint64_t, sizeof(Profile) / sizeof(uint64_t)>;

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage): the JSON library looks for these.
void to_json(tune::Value &json, const Profile &profile) { json = std::bit_cast<ProfileWords>(profile); }
void from_json(const tune::Value &json, Profile &profile) {
  profile = std::bit_cast<Profile>(json.get<ProfileWords>());
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)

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
