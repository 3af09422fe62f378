#include "protocol/tables.h"

#include <algorithm>

namespace hone::protocol {

const TablePiece *findPiece(std::span<const TablePiece> pieces, const TableSource &source, int64_t offset,
                            size_t size) {
  const auto found = std::ranges::find_if(pieces, [&](const TablePiece &piece) {
    return piece.source == source && piece.offset <= offset &&
           offset <= piece.end() - static_cast<int64_t>(size);
  });
  return found == pieces.end() ? nullptr : &*found;
}

bool hasAddresses(std::span<const TablePiece> pieces) {
  return std::ranges::any_of(
      pieces, [](const TablePiece &piece) { return piece.source.kind == TableSource::Kind::Address; });
}

bool agrees(std::span<const TablePiece> snapshot, std::span<const TablePiece> folded) {
  return std::ranges::all_of(folded, [&](const TablePiece &piece) {
    const TablePiece *now = findPiece(snapshot, piece.source, piece.offset, piece.bytes.size());
    return now && now->phase == piece.phase &&
           now->bytes.compare(piece.offset - now->offset, piece.bytes.size(), piece.bytes) == 0;
  });
}

} // namespace hone::protocol
