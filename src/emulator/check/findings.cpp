#include "emulator/check/findings.h"

#include "support/environment.h"
#include "support/log.h"

#include <fcntl.h>
#include <mutex>
#include <set>
#include <unistd.h>

namespace hone::emulator {
namespace {

constexpr size_t mostPrinted = 100;

/// The file has a byte for each finding.
void count() {
  const int file = open(environmentValue("HONE_CHECK").value_or("").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0)
    return;
  [[maybe_unused]] const ssize_t written = write(file, "\n", 1);
  close(file);
}

/// How many different keys there have been, or 0 if this one is not new.
size_t remember(const std::string &key) {
  static std::mutex mutex;
  static auto &keys = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return keys.insert(key).second ? keys.size() : 0;
}

} // namespace

bool checksAreWanted() {
  static const bool wanted = environmentValue("HONE_CHECK").has_value();
  return wanted;
}

void reportFinding(const std::string &key, const std::string &text) {
  const size_t number = remember(key);
  if (number != 0)
    count();
  if (number != 0 && number <= mostPrinted)
    printNote(text);
  else if (number == mostPrinted + 1)
    printNote("further findings are only counted");
}

void countFault() {
  if (remember("fault") != 0)
    count();
}

} // namespace hone::emulator
