#include "emulator/check/value_check.h"

#include <fmt/format.h>

namespace hone::emulator {
namespace {

using ptx::Space;
using Action = RaceFinder::Action;
using Finding = ClusterView::Finding;

/// Padding is shorter than the alignment of what follows it, and few types ask for more than this.
constexpr size_t widestAlignment = 16;

} // namespace

void ValueCheck::start() {
  for (WarpTaints &warp : warps_)
    warp.published = {};
  std::ranges::fill(shared_, unwritten);
  // The system zeroes its own part.
  for (const auto &block : view_.cluster.blocks()) {
    const auto bank = shared_.begin() + view_.bankOf(*block);
    std::fill(bank + view_.kernel.staticSharedBytes, bank + view_.kernel.fixedSharedBytes, 0);
  }
}

Taint ValueCheck::taintAt(const Warp &warp, unsigned lane, const Shadow &shadow, size_t offset) {
  if (shadow.space == Space::Shared)
    return offset < shared_.size() ? shared_[offset] : 0;
  if (shadow.space == Space::Local)
    return stackOf(warp)[offset / LocalMemory::wordBytes][lane];
  return offset < shadow.written.size() && !shadow.written[offset] ? unwritten : 0;
}

/// Whether the unwritten bytes lie in a short gap, after written ones and up to an aligned address.
bool ValueCheck::looksLikePadding(const Warp &warp, const Shadow &shadow, unsigned size) {
  size_t start = shadow.offset, end = start + size;
  while (start > 0 && end - start < widestAlignment && taintAt(warp, 0, shadow, start - 1) == unwritten)
    --start;
  while (end % widestAlignment != 0 && taintAt(warp, 0, shadow, end) == unwritten)
    ++end;
  return start > 0 && end - start < std::min(widestAlignment, end & -end);
}

Taint ValueCheck::load(const Warp &warp, unsigned lane, const Shadow &shadow, unsigned size,
                       bool mayBePadding) {
  Taint taint = 0;
  for (size_t offset = shadow.offset; offset < shadow.offset + size; ++offset) {
    const Taint ofByte = taintAt(warp, lane, shadow, offset);
    if (ofByte == 0)
      return 0;
    taint = std::max(taint, ofByte);
  }
  if (taint != unwritten)
    return taint;
  spacesRead_[view_.site] = shadow.space;
  // Objects on the stack are often copied while they are only partly filled.
  const bool harmless =
      shadow.space == Space::Local || (mayBePadding && looksLikePadding(warp, shadow, size));
  return taintOfRead(view_.site, view_.threadOf(warp, lane), !harmless);
}

void ValueCheck::store(const Warp &warp, unsigned lane, const Shadow &shadow, unsigned size, Taint taint) {
  const bool serious = taint & seriousTaint;
  if (shadow.space == Space::Shared) {
    assert(shadow.offset + size <= shared_.size());
    std::fill_n(&shared_[shadow.offset], size, taint);
  } else if (shadow.space == Space::Local) {
    for (size_t offset = shadow.offset; offset < shadow.offset + size; offset += LocalMemory::wordBytes) {
      Taint &word = stackOf(warp)[offset / LocalMemory::wordBytes][lane];
      word = size < LocalMemory::wordBytes && word == 0 ? 0 : taint;
    }
  } else if (shadow.space == Space::Global) {
    if (serious)
      use(taint, Effect::Stored);
    if (!shadow.written.empty())
      std::fill_n(&shadow.written[shadow.offset], size, taint == 0 || serious);
  }
}

void ValueCheck::move(const Warp &warp, unsigned lane, const CheckedAccess &access, Shadow shadow,
                      bool mayBePadding) {
  const unsigned size = access.elementBytes;
  for (unsigned element = 0; element < access.elements; ++element, shadow.offset += size) {
    const bool isNeeded = element * size < access.elements * size - access.unusedTail;
    const Taint old =
        access.action == Action::Write || !isNeeded ? 0 : load(warp, lane, shadow, size, mayBePadding);
    if (access.action != Action::Read) {
      Taint next = access.valueTaints[element] ? warp.read<Taint>(access.valueTaints[element], lane) : 0;
      if (access.action == Action::Update && !access.replaces && (old | next) != 0)
        next = std::max(old, next) | seriousTaint;
      store(warp, lane, shadow, size, next);
    }
    if (element < access.resultTaints.size() && access.resultTaints[element])
      warp.lanes<Taint>(access.resultTaints[element])[lane] = old;
  }
}

void ValueCheck::setStack(const Warp &warp, uint32_t start, uint32_t end, Mask lanes, Taint taint) {
  std::vector<Lanes<Taint>> &words = stackOf(warp);
  const size_t past = LocalMemory::indexOf(end + LocalMemory::wordBytes - 1);
  words.resize(std::max(words.size(), past));
  for (size_t word = LocalMemory::indexOf(start); word < past; ++word)
    writeLanes(words[word], broadcast(taint), lanes);
}

void ValueCheck::passStackWord(const Warp &warp, uint32_t to, uint32_t from, Mask lanes) {
  std::vector<Lanes<Taint>> &words = stackOf(warp);
  // The compiler leaves out what is undefined or unused, which is no read of the program's.
  forEachLane(lanes, [&](unsigned lane) {
    const Taint taint = words[LocalMemory::indexOf(from)][lane];
    words[LocalMemory::indexOf(to)][lane] = taint == unwritten ? 0 : taint;
  });
}

void ValueCheck::use(Taint taint, Effect effect) {
  assert(taint > unwritten);
  const uint32_t origin = siteOf(taint);
  const auto overwrite = overwrites_.find(origin);
  const bool isRace = overwrite != overwrites_.end();
  const Space space = spacesRead_[origin];
  // Their merges compare what lies past the end of a tile, and drop the outcome afterwards.
  const std::string_view entry = view_.kernel.entry->name;
  const bool inLibrary = entry.starts_with("_ZN3cub") || entry.starts_with("_ZN6thrust");
  if ((effect == Effect::Decides && space == Space::Shared && inLibrary) ||
      !view_.isNew(Finding::Uninitialized, origin, origin))
    return;
  constexpr std::string_view effects[] = {"decides a branch",           "is used as an address",
                                          "is stored to global memory", "is printed",
                                          "fills a whole matrix",       "serves as an mbarrier"};
  const std::string cause =
      isRace ? overwrite->second
             : fmt::format("a read of uninitialised {} memory in {}, at {}",
                           space == Space::Global   ? "global"
                           : space == Space::Shared ? "shared"
                                                    : "local",
                           view_.describeThread(threadOf(taint)), view_.describeSite(origin));
  view_.report(isRace ? Finding::Race : Finding::Uninitialized, origin, origin,
               fmt::format("{}; its value {} at {}", cause, effects[static_cast<size_t>(effect)],
                           view_.describeSite(view_.site)));
}

void ValueCheck::use(const Warp &warp, const Lanes<Taint> &taints, Effect effect) {
  if (__builtin_reduce_or(__builtin_bit_cast(Vector<Taint>, taints)) != 0)
    forEachLane(warp.active, [&](unsigned lane) {
      if (taints[lane] != 0)
        use(taints[lane], effect);
    });
}

void ValueCheck::print(Warp &warp, unsigned lane, uint64_t address, unsigned size) {
  const Shadow shadow =
      view_.shadowOf(warp, spaceOf(address), address, locate(warp, lane, Space::Generic, address, size));
  // The compiler leaves an argument that it knows to be undefined unwritten, and there is no read to name.
  if (const Taint taint = taintAt(warp, lane, shadow, shadow.offset); taint > unwritten)
    use(taint, Effect::Printed);
}

} // namespace hone::emulator
