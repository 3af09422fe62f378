#include "tune/run/journal.h"

#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <sys/stat.h>
#include <unistd.h>

namespace hone::tune {

namespace fs = std::filesystem;

Journal::Journal(fs::path folder, std::string identity, unsigned rank)
    : folder_(std::move(folder)), identity_(std::move(identity)) {
  mkdir(folder_.c_str(), 0777);
  descriptor_ = open(fileOf(rank).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  // Ends a line that a kill has cut short.
  append("\n");
  refresh();
}

Journal::~Journal() { close(descriptor_); }

const Outcome *Journal::find(const std::string &key) const {
  const auto found = outcomes_.find(key);
  return found == outcomes_.end() ? nullptr : &found->second;
}

void Journal::add(const std::string &key, const Outcome &outcome) {
  append(key + " " + encode(outcome) + "\n");
  outcomes_.emplace(key, outcome);
}

void Journal::refresh() {
  for (const fs::directory_entry &entry : fs::directory_iterator(folder_)) {
    if (!entry.path().filename().string().starts_with(identity_))
      continue;
    std::ifstream file(entry.path());
    std::streamoff &done = bytesRead_[entry.path()];
    file.seekg(done);
    for (std::string line; std::getline(file, line) && !file.eof(); done += std::ssize(line) + 1) {
      const size_t space = line.find(' ');
      if (auto outcome = decodeOutcome(std::string_view(line).substr(space + 1)))
        outcomes_.emplace(line.substr(0, space), std::move(*outcome));
    }
  }
}

void Journal::showLife() const { futimens(descriptor_, nullptr); }

fs::file_time_type Journal::lastSignOfLife(unsigned rank) const {
  std::error_code missing;
  return fs::last_write_time(fileOf(rank), missing);
}

fs::path Journal::fileOf(unsigned rank) const { return folder_ / fmt::format("{}.{}", identity_, rank); }

void Journal::append(const std::string &text) const {
  if (descriptor_ < 0 || write(descriptor_, text.data(), text.size()) != std::ssize(text))
    fail("cannot write in {}: {}", folder_.string(), std::strerror(errno));
}

} // namespace hone::tune
