#include "runtime/guards/snapshot.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace hone::runtime {
namespace {

// How much is copied around a pointer, as far as its allocation goes. What a kernel reads beyond stays a
// load.
constexpr uint64_t bytesBefore = 1 << 10;
constexpr uint64_t bytesAfter = 32 << 10;
constexpr uint64_t bytesOfTarget = 4 << 10;
/// Each costs a driver call at every launch.
constexpr size_t maxTargets = 64;
constexpr size_t maxPointers = 1024;

/// Any aligned word is taken for a pointer if the driver knows the address.
void collectPointers(const protocol::TablePiece &piece, std::vector<uint64_t> &pointers) {
  constexpr uint64_t lowest = uint64_t{1} << 32;
  constexpr uint64_t highest = uint64_t{1} << 57;
  for (size_t at = -piece.offset & 7; at + sizeof(uint64_t) <= piece.bytes.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, piece.bytes.data() + at, sizeof word);
    if (word >= lowest && word < highest && pointers.size() < maxPointers &&
        piece.offset + static_cast<int64_t>(at) >= 0)
      pointers.push_back(word);
  }
}

} // namespace

void Snapshot::Request::add(const protocol::TableSource &source, uint64_t origin, AddressRange range) {
  pieces.push_back({source, static_cast<uint8_t>(origin % protocol::tableWordSize),
                    static_cast<int64_t>(range.begin - origin), std::string(range.end - range.begin, 0)});
  addresses.push_back(range.begin);
}

Snapshot::Request Snapshot::requestTables(std::span<const protocol::TableUse> tables,
                                          TablePlaces &places) const {
  Request request;
  for (const protocol::TableUse &table : tables) {
    const uint64_t origin = places.origin(table.source);
    if (const AddressRange home = places.homeOf(table.source, origin); !home.empty())
      request.add(
          table.source, origin,
          {origin - std::min(origin - home.begin, bytesBefore), std::min(home.end, origin + bytesAfter)});
  }
  return request;
}

Snapshot::Request Snapshot::requestTargets(std::span<const protocol::TableUse> tables,
                                           TablePlaces &places) const {
  std::vector<uint64_t> pointers;
  for (const protocol::TablePiece &piece : std::span(bytes).subspan(lastRoundStart_))
    if (std::ranges::any_of(tables, [&](const protocol::TableUse &table) {
          return table.indirections >= rounds_ && (rounds_ > 1 || table.source == piece.source);
        }))
      collectPointers(piece, pointers);
  std::ranges::sort(pointers);

  std::vector<AddressRange> targets;
  for (const uint64_t pointer : pointers) {
    const AddressRange home = places.homeOf({}, pointer);
    const AddressRange target{pointer, std::min(home.end, pointer + bytesOfTarget)};
    if (!targets.empty() && targets.back().meets(target))
      targets.back().end = target.end;
    else if (!target.empty() && targets.size() < maxTargets)
      targets.push_back(target);
  }
  Request request;
  for (const AddressRange &target : targets)
    request.add({}, 0, target);
  return request;
}

void Snapshot::collect() {
  if (!copy_ || !copy_->done)
    return;
  lastRoundStart_ = bytes.size();
  std::ranges::move(copy_->pieces, std::back_inserter(bytes));
  copy_.reset();
  ++rounds_;
}

bool Snapshot::advance(const DeviceKernel &generic, HostBuffer &buffer, LaunchView &view,
                       std::chrono::seconds waitLimit) {
  const DriverApi &driver = generic.driver();
  TablePlaces places(generic, view);
  for (;;) {
    if (copy_ && !std::exchange(waited_, true))
      pollUntil(waitLimit, [&] { return buffer.isFree(driver) || copy_->done; });
    const bool free = buffer.isFree(driver);
    collect();
    if (copy_ || !free)
      return false;
    Request request =
        rounds_ == 0 ? requestTables(view.kernel.tables, places) : requestTargets(view.kernel.tables, places);
    if (request.pieces.empty())
      return true;
    copy_ = buffer.copy(driver, std::move(request.pieces), request.addresses, view.launch.config.stream);
    waited_ = false;
  }
}

} // namespace hone::runtime
