#pragma once

#include "protocol/allocation.h"
#include "protocol/device_options.h"
#include "protocol/explanation.h"
#include "protocol/kernel_summary.h"
#include "protocol/link_unit.h"
#include "protocol/self_test.h"
#include "protocol/variant.h"

#include <array>
#include <optional>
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

/// The figures of the launch that has asked for a compile. They only decide which forms are worth making.
struct TypicalLaunch {
  std::array<unsigned, 3> grid = {1, 1, 1};
  std::array<unsigned, 3> block = {1, 1, 1};
  uint64_t dynamicSharedBytes = 0;
  /// For each of the kernel's slots, if they are known.
  std::vector<uint64_t> values{};

  /// Nothing if it depends on more than these figures.
  std::optional<uint64_t> evaluate(const Formula &formula, std::optional<uint64_t> residentBlocks = {}) const;
};

/// A variant comes with the forms that are cheap to find. Its tuned forms are a second compile, once it is
/// hot. `hone explain` asks for the reviews of its schedules alone.
enum class Round : uint8_t { First, Tuning, Explaining };

/// What the runtime asks of hone-jit.
struct CompileRequest {
  KernelSummary kernel;
  /// Its tables are a snapshot, of which the variant folds what it can use.
  Assumptions assumed;
  /// The device's own architecture, as a number: 90.
  unsigned deviceArch = 0;
  unsigned multiprocessors = 0;
  /// An encoded ModuleImage.
  std::string image;
  TypicalLaunch launch;
  Round round = Round::First;
  /// If not empty, the one form to make beside the plain one, whether or not it promises a gain.
  std::string recipe{};
};

/// A variant that a run has wanted, and ended too early to get with all its forms.
struct Wish {
  /// It lacks the image, which the program has.
  CompileRequest request;
  /// Around the launch's pointers. With the variant's extents, they tell which of those overlap.
  std::vector<Allocation> allocations{};
  uint64_t launches = 0;
  bool isInGraph = false;
};

/// What `hone cache export` writes: variants with their winning forms, and what is known of them.
struct Shipment {
  std::vector<Variant> variants;
  std::vector<Verdict> verdicts;
};

/// Users keep these bytes, so they have a format number of their own.
std::string encodeShipment(const Shipment &shipment);
/// Throws an Error that says what is wrong with the bytes.
Shipment decodeShipment(std::string_view bytes);

/// What has become of one recipe that hone-jit has tried.
struct FormReview {
  enum class Outcome : uint8_t { Proposed, Pruned, Refused };

  std::string recipe;
  Outcome outcome = Outcome::Refused;
  Remark remark;
};

/// What hone-jit answers.
struct CompileAnswer {
  /// Why there is no variant, if so. Nothing else then counts.
  std::string refusal{};
  /// After tuning, it has only the tuned forms.
  Variant variant;
  std::vector<FormReview> reviews{};
  /// What is wrong with the request's recipe, if anything. The variant then has only its plain form.
  std::string warning{};
};

/// The bytes carry a format number and a checksum. messages.cpp lists the types.
template <class Message> std::string encode(const Message &message);

/// Throws an Error if the bytes are damaged or in another format.
template <class Message> Message decode(std::string_view bytes);

/// 128 bits, in hexadecimal.
std::string digestOf(std::string_view bytes);
constexpr size_t digestSize = 32;
/// Another version may find other slots in the same bitcode.
inline std::string digestOfImage(std::string_view image) { return digestOf(HONE_VERSION + digestOf(image)); }

} // namespace hone::protocol
