// A wgmma owns its accumulators and the registers of A until its warp has waited for its group. Compilers
// copy such registers at the ends of loops, and ptxas removes those copies, so a copy only passes the state
// on.

#include "emulator/check/checker.h"

#include <fmt/format.h>

namespace hone::emulator {
namespace {

const void *keyOf(const Warp &warp, Slot taint) { return &warp.lanes<Taint>(taint); }

} // namespace

void Checker::readFactor(Warp &warp, std::span<std::byte *const> pieces, unsigned bytes) {
  accessMatrix(warp, pieces, bytes, false);
  for (const std::byte *piece : pieces)
    holdSource(stateOf(warp).products, warp, firstLane(warp.active), {placeOf(warp, piece).offset, bytes});
}

void Checker::lendRegisters(const Warp &warp, std::span<const Slot> sums, std::span<const Slot> factor) {
  WarpState &state = stateOf(warp);
  touchRegisters(warp, {}, factor, false);
  for (const Slot taint : factor)
    state.lent[keyOf(warp, taint)] = {state.products.group, site, LentRegister::Role::Factor};
  for (const Slot taint : sums)
    state.lent[keyOf(warp, taint)] = {state.products.group, site, LentRegister::Role::Sum};
}

void Checker::awaitProducts(const Warp &warp, uint64_t groups) {
  WarpState &state = stateOf(warp);
  releaseSources(state.products, groups);
  std::erase_if(state.lent,
                [&](const auto &entry) { return state.products.group - entry.second.group > groups; });
}

void Checker::touchRegisters(const Warp &warp, std::span<const Slot> written, std::span<const Slot> read,
                             bool copies) {
  using enum LentRegister::Role;
  auto &lent = stateOf(warp).lent;
  if (lent.empty() || warp.active == 0)
    return;
  const auto reportEarly = [&](std::string_view action, const LentRegister &loan) {
    if (isNew('p', loan.site, loan.site))
      report('p', loan.site, site,
             fmt::format("{} {} of the wgmma at {} before it has waited for it, at {}",
                         warp.describeThread(firstLane(warp.active)), action, describeSite(loan.site),
                         describeSite(site)));
  };
  std::optional<LentRegister> unfinished;
  for (const Slot taint : read)
    if (const auto found = lent.find(keyOf(warp, taint)); found != lent.end() && found->second.role != Factor)
      unfinished = found->second;
  if (unfinished && !copies)
    reportEarly("uses a result", *unfinished);
  for (const Slot taint : written) {
    if (unfinished && copies) {
      lent[keyOf(warp, taint)] = {unfinished->group, unfinished->site, CopyOfSum};
    } else if (const auto loan = lent.extract(keyOf(warp, taint)); loan && loan.mapped().role != CopyOfSum) {
      reportEarly("changes a register", loan.mapped());
    }
  }
}

} // namespace hone::emulator
