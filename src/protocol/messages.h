#pragma once

#include "protocol/device_options.h"
#include "protocol/explanation.h"
#include "protocol/facts.h"
#include "protocol/kernel_summary.h"
#include "protocol/link_unit.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace hone::protocol {

/// A module's device code as it is kept for later.
struct ModuleImage {
  DeviceOptions options;
  std::string compressedBitcode;
  uint64_t bitcodeSize = 0;
};

/// What the runtime asks of hone-jit.
struct VariantRequest {
  KernelSummary kernel;
  Facts facts;
  /// The device's own architecture, as a number: 90.
  unsigned deviceArch = 0;
  /// The number of multiprocessors that the device has.
  unsigned multiprocessors = 1;
  /// An encoded ModuleImage.
  std::string image;
  /// If there is one, the variant is for these contents of the kernel's tables.
  TableBytes snapshot;
  /// Of the launch that has asked. These three only decide which forms are worth proposing.
  unsigned blockThreads = 0;
  std::array<unsigned, 3> grid = {1, 1, 1};
  uint64_t sharedBytes = 0;
  /// The variant has proved hot. The answer holds only its tuned forms.
  bool tunes = false;
  /// If not empty, the one tuned form to make, whether or not it promises a gain.
  std::string form;
};

/// Each block does the work of `factor` neighbours along one axis of the grid.
struct Coarsening {
  unsigned axis = 0;
  unsigned factor = 1;
};

/// A kernel in a module of its own.
struct Part {
  std::string entryName;
  std::string fatbin;
};

/// Another way to get a variant's results, which may be faster.
struct Form {
  std::string name;
  /// One, or two that run in turn.
  std::vector<Part> parts;
  /// If not 0, the first lists threads for the second, in records of this size. Both then take
  /// `listParameters` more: the address of the count, which is 0; that of the next launch's count; and that
  /// of the records.
  uint32_t recordBytes = 0;
  Coarsening coarsening{};
  /// Of the first part of a split.
  unsigned registers = 0;
  /// In a verdict, what the contest has measured; 0 if it has not.
  double nanoseconds = 0;
};

constexpr size_t listParameters = 3;

namespace forms {
constexpr const char *plain = "plain", *branch = "branch", *list = "list", *loops = "loops",
                     *capped = "capped", *generic = "generic";
/// These come with a variant.
constexpr std::string_view first[] = {plain, branch, list, loops, capped, generic};

constexpr const char *unrollLess = "unroll_less", *unrollMore = "unroll_more", *prefetch = "prefetch",
                     *cap1 = "cap1", *cap2 = "cap2", *coarseX2 = "coarse_x2", *coarseX4 = "coarse_x4",
                     *coarseY2 = "coarse_y2", *coarseY4 = "coarse_y4";
/// These are made once it has proved hot.
constexpr std::string_view tuned[] = {unrollLess, unrollMore, prefetch, cap1,    cap2,
                                      coarseX2,   coarseX4,   coarseY2, coarseY4};

inline bool isTuned(std::string_view name) { return std::ranges::find(tuned, name) != std::end(tuned); }
} // namespace forms

/// For `hone cache info`. A variant, its tuned forms and its verdicts have the same but for the clock.
struct VariantLabel {
  std::string imageDigest;
  unsigned deviceArch = 0;
  /// Its facts and tables, as the log has them.
  std::string assumes;
  unsigned registers = 0;
  /// Only of a verdict.
  std::string clock{};
};

/// What hone-jit answers, and the cache holds.
struct Variant {
  std::string entryName;
  Facts facts;
  /// One for each slot; they hold for any launch that the facts hold for.
  std::vector<Extent> extents;
  std::string fatbin;
  /// The bytes that are folded in, sorted. The variant compares them on the device, and has a parameter for
  /// the address of a flag that it sets if they differ.
  TableBytes tables;
  std::vector<Window> windows;
  /// Why a snapshot has not given a variant, if so.
  std::string refusal;
  std::vector<Form> forms;
  /// For the log.
  std::vector<std::string> notes;
  /// For `hone explain`: how it went with each split that was tried.
  std::vector<std::pair<std::string, Remark>> splits;
  VariantLabel label;
};

/// The bytes carry a format number and a checksum. For the types above, KernelSummary, LinkUnit, Facts,
/// TableBytes and a vector of ModuleExplanation.
template <class Message> std::string encode(const Message &message);

/// Throws an Error if the bytes are damaged or in another format.
template <class Message> Message decode(std::string_view bytes);

/// 128 bits, in hexadecimal.
std::string digestOf(std::string_view bytes);

} // namespace hone::protocol
