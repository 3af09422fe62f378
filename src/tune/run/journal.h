#pragma once

#include "tune/run/outcome.h"

#include <filesystem>
#include <map>

namespace hone::tune {

/// The outcomes of all ranks and all earlier runs on one problem. Each rank appends to a file of its own,
/// which is safe on a shared file system.
class Journal {
public:
  /// Files in the folder with another `identity` are ignored.
  Journal(std::filesystem::path folder, std::string identity, unsigned rank);
  Journal(const Journal &) = delete;
  Journal &operator=(const Journal &) = delete;
  ~Journal();

  /// Null if there is none. A key has no space or newline.
  const Outcome *find(const std::string &key) const;
  void add(const std::string &key, const Outcome &outcome);
  /// Reads what has been added since.
  void refresh();

  void showLife() const;
  /// It changes while that rank adds to the journal or shows life.
  std::filesystem::file_time_type lastSignOfLife(unsigned rank) const;

private:
  std::filesystem::path fileOf(unsigned rank) const;
  void append(const std::string &text) const;

  const std::filesystem::path folder_;
  const std::string identity_;
  int descriptor_ = -1;
  std::map<std::filesystem::path, std::streamoff> bytesRead_;
  std::map<std::string, Outcome> outcomes_;
};

} // namespace hone::tune
