#include "emulator/check/product_check.h"

#include <fmt/format.h>

namespace hone::emulator {
namespace {

const void *keyOf(const Warp &warp, Slot taint) { return &warp.lanes<Taint>(taint); }

} // namespace

void ProductCheck::holdFactor(const Warp &warp, std::span<std::byte *const> pieces, unsigned bytes) {
  const unsigned thread = view_.threadOf(warp, firstLane(warp.active));
  for (const std::byte *piece : pieces)
    productsOf(warp).reads.add(view_, races_, thread, {view_.shadowOf(warp, piece).offset, bytes});
}

void ProductCheck::reserveRegisters(const Warp &warp, std::span<const Slot> sums,
                                    std::span<const Slot> factor) {
  auto &[reads, reservations] = productsOf(warp);
  touchRegisters(warp, {}, factor, false);
  for (const Slot taint : factor)
    reservations[keyOf(warp, taint)] = {reads.group(), view_.site, Reservation::Role::Factor};
  for (const Slot taint : sums)
    reservations[keyOf(warp, taint)] = {reads.group(), view_.site, Reservation::Role::Sum};
}

void ProductCheck::await(const Warp &warp, uint64_t groups) {
  auto &[reads, reservations] = productsOf(warp);
  reads.await(view_, races_, groups);
  std::erase_if(reservations, [&](const auto &entry) { return reads.group() - entry.second.group > groups; });
}

void ProductCheck::touchRegisters(const Warp &warp, std::span<const Slot> written, std::span<const Slot> read,
                                  bool copies) {
  using enum Reservation::Role;
  auto &reservations = productsOf(warp).reservations;
  if (reservations.empty() || warp.active == 0)
    return;
  const auto reportEarly = [&](std::string_view action, const Reservation &reservation) {
    if (view_.isNew(ClusterView::Finding::Product, reservation.site, reservation.site))
      view_.report(ClusterView::Finding::Product, reservation.site, view_.site,
                   fmt::format("{} {} of the wgmma at {} before it has waited for it, at {}",
                               warp.describeThread(firstLane(warp.active)), action,
                               view_.describeSite(reservation.site), view_.describeSite(view_.site)));
  };
  std::optional<Reservation> unfinished;
  for (const Slot taint : read)
    if (const auto found = reservations.find(keyOf(warp, taint));
        found != reservations.end() && found->second.role != Factor)
      unfinished = found->second;
  if (unfinished && !copies)
    reportEarly("uses a result", *unfinished);
  for (const Slot taint : written) {
    if (unfinished && copies) {
      reservations[keyOf(warp, taint)] = {unfinished->group, unfinished->site, CopyOfSum};
    } else if (const auto reservation = reservations.extract(keyOf(warp, taint));
               reservation && reservation.mapped().role != CopyOfSum) {
      reportEarly("changes a register", reservation.mapped());
    }
  }
}

} // namespace hone::emulator
