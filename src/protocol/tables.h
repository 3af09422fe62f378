#pragma once

// A table is device memory that a kernel only reads, at addresses that the launch and other tables decide.

#include "protocol/place.h"

#include <span>
#include <string>
#include <vector>

namespace hone::protocol {

/// What the offsets in a table count from.
struct TableSource {
  /// For a table that another one points to, the offsets are its addresses.
  enum class Kind : uint8_t { Argument, Variable, Address };
  Kind kind = Kind::Address;
  /// Of the pointer among the arguments.
  Place place;
  /// Among the variables of the kernel's summary.
  uint32_t variable = 0;

  auto operator<=>(const TableSource &) const = default;
};

/// A table that the compiler has found.
struct TableUse {
  TableSource source;
  /// No kernel can write it.
  bool constant = false;
  /// How many pointers in a row lead from it to further tables.
  uint32_t indirections = 0;
  /// The program has asked for it to be folded.
  bool wanted = false;
};

constexpr size_t maxTables = 16;

/// Adjacent bytes of a table.
struct TablePiece {
  TableSource source;
  /// The source's address modulo `tableWordSize`.
  uint8_t phase = 0;
  int64_t offset = 0;
  std::string bytes;

  bool operator==(const TablePiece &) const = default;
  int64_t end() const { return offset + static_cast<int64_t>(bytes.size()); }
};

using TableBytes = std::vector<TablePiece>;

/// The guard compares aligned words of this size.
constexpr unsigned tableWordSize = 4;

/// The piece that holds these bytes, or null.
const TablePiece *findPiece(std::span<const TablePiece> pieces, const TableSource &source, int64_t offset,
                            size_t size);

/// Whether some lie behind pointers, whose values then belong to them.
bool hasAddresses(std::span<const TablePiece> pieces);

/// Whether `snapshot` has all the bytes of `folded`, with the same values.
bool agrees(std::span<const TablePiece> snapshot, std::span<const TablePiece> folded);

} // namespace hone::protocol
