#include "driver/header_record.h"

#include "support/arithmetic.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <chrono>
#include <sys/stat.h>
#include <unistd.h>

namespace hone::driver {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeaderRecord, stamps, identifiers, shieldedMacros, searchedNames,
                                   includedFiles, faultyFunctions, refusal)

namespace {

/// Room for the record's size, and the alignment of the header.
constexpr size_t unit = 16;

} // namespace

std::string stampOf(const std::string &path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0)
    return {};
  if (S_ISDIR(status.st_mode))
    return "folder";
  // Programs can set the time of modification back, but not that of the last change.
  return fmt::format("{} {} {} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

bool HeaderRecord::isCurrent() const {
  return std::ranges::all_of(stamps, [](const auto &entry) { return stampOf(entry.first) == entry.second; });
}

bool HeaderRecord::isUnsettled() const {
  using namespace std::chrono;
  return std::ranges::any_of(includedFiles, [](const std::string &path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0)
      return true;
    const auto [wholeSeconds, fraction] = status.st_ctim;
    // A file system that keeps fractions of a second ticks faster than a header is parsed.
    return fraction == 0 && abs(system_clock::now().time_since_epoch() - seconds(wholeSeconds)) < 5s;
  });
}

bool HeaderRecord::mentions(std::string_view identifier) const {
  return identifiers.find(fmt::format(" {} ", identifier)) != std::string::npos;
}

bool HeaderRecord::searches(const std::string &folder) const {
  const auto holds = [&](std::string_view name) {
    return access(fmt::format("{}/{}", folder, name).c_str(), F_OK) == 0;
  };
  std::string_view missing;
  for (const std::string_view name : searchedNames) {
    const std::string_view first = name.substr(0, name.find('/'));
    if (first == missing)
      continue;
    if (!holds(first))
      missing = first;
    else if (holds(name))
      return true;
  }
  return false;
}

std::string HeaderRecord::pack(std::string_view header) const {
  std::string record;
  nlohmann::json::to_msgpack(nlohmann::json(*this), record);
  std::string bytes = fmt::format("{:{}}{}", record.size(), unit, record);
  bytes.resize(roundUp(bytes.size(), unit));
  return bytes.append(header);
}

HeaderRecord HeaderRecord::unpack(std::string_view &bytes) {
  const size_t size = std::stoul(std::string(bytes.substr(0, unit)));
  HeaderRecord record = nlohmann::json::from_msgpack(bytes.substr(unit, size));
  bytes.remove_prefix(roundUp(unit + size, unit));
  return record;
}

} // namespace hone::driver
