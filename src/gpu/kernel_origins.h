#pragma once

#include "gpu/cubin_reader.h"

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace hone::gpu {

/// Begins the identifier of each image that honecc has compiled from CUDA; its version follows.
constexpr std::string_view honeIdentifier = "hone_";

/// Kernels by their entry names. A template's instance may be in both sets, from different objects.
struct KernelOrigins {
  std::set<std::string> byHone, byOthers;

  bool empty() const { return byHone.empty() && byOthers.empty(); }
  void merge(KernelOrigins other);
};

/// Whether the file is a 64-bit program, library or object, or an archive or fatbin.
bool mayHoldKernels(const std::filesystem::path &file);

/// Which compiler has built each kernel in such a file. Throws if it is damaged.
KernelOrigins readKernelOrigins(const std::filesystem::path &file);

/// The resources of the kernels in a program, library, object, fatbin or cubin, once for each architecture
/// that it has machine code for. Throws if the file is damaged.
std::vector<ResourcesByFunction> readResourcesIn(const std::filesystem::path &file);

} // namespace hone::gpu
