#pragma once

#include "variant/facts.h"

#include <llvm/IR/Module.h>

#include <map>

namespace hone {

// Facts travel in the module, so that each pass can run alone on text. A row of !hone.facts is
//   !{!"parameter" | "block" | "grid", index, offset, size, !"unknown" | "equals" | "below" | "aligned",
//   value, group}
// with group -1 where overlap is not checked. A row of !hone.extents is !{index, offset, begin, end}.

struct KnownFact {
  Fact fact;
  bool overlapChecked = false;
};

using KnownFacts = std::map<Place, KnownFact>;

void attachFacts(llvm::Module &module, std::span<const Slot> slots, std::span<const Fact> facts);
KnownFacts attachedFacts(const llvm::Module &module);

void attachExtent(llvm::Module &module, const Place &place, Extent extent);
/// Unbounded if none was attached.
Extent attachedExtent(const llvm::Module &module, const Place &place);

} // namespace hone
