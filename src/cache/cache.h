#pragma once

#include "cache/cache_folder.h"

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hone::cache {

/// Machine code on disk: a folder for each kernel, and a file for each entry. Many processes may use it at
/// once without locks. Whatever is missing, damaged or not private to the user reads as absent.
///
/// A kernel's key is a digest of everything that decides its entries, but for what their names say.
class Cache {
public:
  static constexpr uint64_t limitBytes = uint64_t{256} << 20;
  static constexpr size_t limitPerKernel = 64;

  /// In HONE_CACHE_DIR, $XDG_CACHE_HOME/hone or ~/.cache/hone. Nothing is created until the first store.
  static Cache open();
  /// Beside that, the machine code that the emulator has made from programs' PTX.
  static Cache openEmulators() { return Cache(defaultCacheFolder() / "emulator"); }
  /// Likewise, the answers of self-tests and each program's wishes.
  Cache records() const { return Cache(folder_ / "records"); }
  explicit Cache(const std::filesystem::path &folder, uint64_t limit = limitBytes);

  const std::filesystem::path &folder() const { return folder_; }
  /// It makes the folder if that is missing.
  bool isWritable() const { return makePrivateFolder(entries()); }

  /// From now on, each kernel key that is stored or found is noted as one of this program's.
  void setProgram(std::string programKey) { program_ = std::move(programKey); }
  void noteUse(const std::string &kernelKey) const;
  /// The most recently used first.
  std::vector<std::string> keysOfProgram() const;

  std::optional<std::string> find(const std::string &kernelKey, const std::string &name) const;
  /// Up to `count` of the entries whose names start with `prefix`, the most recently used first. An empty key
  /// stands for all kernels.
  std::vector<std::string> recent(const std::string &kernelKey, std::string_view prefix, size_t count) const;
  /// Evicts the least recently used entries past the limits. Throws an Error if it cannot write.
  void store(const std::string &kernelKey, const std::string &name, std::string_view contents) const;
  /// The same for a small entry, without looking for others to evict.
  void storeQuickly(const std::string &kernelKey, const std::string &name, std::string_view contents) const;
  /// Notes that an entry has been used.
  void touch(const std::string &kernelKey, const std::string &name) const;
  void remove(const std::string &kernelKey, const std::string &name) const;
  /// Those that start with `prefix`.
  std::vector<std::string> names(const std::string &kernelKey, std::string_view prefix) const;

  CacheUsage usage() const { return usageOf(entries()); }
  /// Removes only what Hone put there.
  void clear() const;

private:
  std::filesystem::path entries() const { return folder_ / "variants"; }
  std::filesystem::path programs() const { return folder_ / "programs"; }

  std::filesystem::path folder_;
  uint64_t limit_;
  std::string program_;
};

} // namespace hone::cache
