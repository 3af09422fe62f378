#pragma once

#include "protocol/facts.h"

#include <llvm/IR/Module.h>

#include <map>

namespace hone::ir {

// Facts travel in the module, so that each pass can run alone on text. A row of !hone.facts is
//   !{SOURCE, index, offset, size, KIND, value, ACCESS, group}
// where the capitals are enumerators' names, as in !"parameter", !"equals" and !"write". A row of
// !hone.extents is !{index, offset, begin, end, first begin, first end}, and one of !hone.limits is
// !{index, offset, begin, formula}.

struct KnownFact {
  protocol::Fact fact;
  /// The runtime checks the overlap of a pointer that is written with all that are read or written.
  protocol::Slot::Access access = protocol::Slot::Access::None;

  bool overlapChecked() const { return access != protocol::Slot::Access::None; }
};

using KnownFacts = std::map<protocol::Place, KnownFact>;

void attachFacts(llvm::Module &module, std::span<const protocol::Slot> slots,
                 std::span<const protocol::Fact> facts);
KnownFacts attachedFacts(const llvm::Module &module);
void dropFact(llvm::Module &module, const protocol::Place &place);

/// They take the place of earlier ones.
void attachExtents(llvm::Module &module, const std::map<protocol::Place, protocol::Extent> &extents);
std::map<protocol::Place, protocol::Extent> attachedExtents(const llvm::Module &module);
/// Unbounded if none was attached.
protocol::Extent attachedExtent(const llvm::Module &module, const protocol::Place &place);

/// A variable whose address a variant takes as a parameter. It is declared if the module lacks it.
llvm::Constant *passedVariable(llvm::Module &module, llvm::StringRef name);

} // namespace hone::ir
