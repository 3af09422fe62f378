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

void ProductCheck::lendRegisters(const Warp &warp, std::span<const Slot> sums, std::span<const Slot> factor) {
  auto &[reads, loans] = productsOf(warp);
  touchRegisters(warp, {}, factor, false);
  for (const Slot taint : factor)
    loans[keyOf(warp, taint)] = {reads.group(), view_.site, Loan::Role::Factor};
  for (const Slot taint : sums)
    loans[keyOf(warp, taint)] = {reads.group(), view_.site, Loan::Role::Sum};
}

void ProductCheck::await(const Warp &warp, uint64_t groups) {
  auto &[reads, loans] = productsOf(warp);
  reads.await(view_, races_, groups);
  std::erase_if(loans, [&](const auto &entry) { return reads.group() - entry.second.group > groups; });
}

void ProductCheck::touchRegisters(const Warp &warp, std::span<const Slot> written, std::span<const Slot> read,
                                  bool copies) {
  using enum Loan::Role;
  auto &loans = productsOf(warp).loans;
  if (loans.empty() || warp.active == 0)
    return;
  const auto reportEarly = [&](std::string_view action, const Loan &loan) {
    if (view_.isNew(ClusterView::Finding::Product, loan.site, loan.site))
      view_.report(ClusterView::Finding::Product, loan.site, view_.site,
                   fmt::format("{} {} of the wgmma at {} before it has waited for it, at {}",
                               warp.describeThread(firstLane(warp.active)), action,
                               view_.describeSite(loan.site), view_.describeSite(view_.site)));
  };
  std::optional<Loan> unfinished;
  for (const Slot taint : read)
    if (const auto found = loans.find(keyOf(warp, taint));
        found != loans.end() && found->second.role != Factor)
      unfinished = found->second;
  if (unfinished && !copies)
    reportEarly("uses a result", *unfinished);
  for (const Slot taint : written) {
    if (unfinished && copies) {
      loans[keyOf(warp, taint)] = {unfinished->group, unfinished->site, CopyOfSum};
    } else if (const auto loan = loans.extract(keyOf(warp, taint)); loan && loan.mapped().role != CopyOfSum) {
      reportEarly("changes a register", loan.mapped());
    }
  }
}

} // namespace hone::emulator
