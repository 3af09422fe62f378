#pragma once

#include "cache/cache_folder.h"
#include "protocol/messages.h"

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hone::cache {

/// Variants on disk: a folder for each kernel, a file for each set of facts and data. Many processes may use
/// it at once without locks. Whatever is missing, damaged or not private to the user reads as absent.
class Cache {
public:
  static constexpr uint64_t limitBytes = uint64_t{256} << 20;
  static constexpr size_t limitPerKernel = 64;

  using Usage = CacheUsage;

  /// In HONE_CACHE_DIR, $XDG_CACHE_HOME/hone or ~/.cache/hone. Nothing is created until the first store.
  static Cache open();
  /// Beside that, the machine code that the emulator has made from programs' PTX.
  static Cache openEmulators() { return Cache(defaultCacheFolder() / "emulator"); }
  explicit Cache(const std::filesystem::path &folder, uint64_t limit = limitBytes);

  const std::filesystem::path &folder() const { return folder_; }

  /// From now on, each kernel key that is stored or found is noted as one of this program's.
  void setProgram(std::string programKey) { program_ = std::move(programKey); }
  /// The most recently used first.
  std::vector<std::string> keysOfProgram() const;

  /// `kernelKey` is a digest of everything but the facts that decides a variant's code.
  std::optional<protocol::Variant> find(const std::string &kernelKey, const protocol::Facts &facts,
                                        const protocol::TableBytes &tables = {}) const;
  /// Up to `count` of a kernel's variants, the most recently used first.
  std::vector<protocol::Variant> recent(const std::string &kernelKey, size_t count) const;
  /// Evicts the least recently used entries past the limits. Throws an Error if it cannot write.
  void store(const std::string &kernelKey, const protocol::Variant &variant) const;
  /// Notes that a stored variant has been used.
  void touch(const std::string &kernelKey, const protocol::Variant &variant) const;
  void remove(const std::string &kernelKey, const protocol::Variant &variant) const;

  /// Those of all kernels that this version can read, the most recently used first, without their code.
  std::vector<protocol::Variant> list() const;
  Usage usage() const { return usageOf(entries()); }
  /// Removes only what Hone put there.
  void clear() const;

private:
  std::filesystem::path entries() const { return folder_ / "variants"; }
  std::filesystem::path programs() const { return folder_ / "programs"; }
  void noteUse(const std::string &kernelKey) const;

  std::filesystem::path folder_;
  uint64_t limit_;
  std::string program_;
};

} // namespace hone::cache
