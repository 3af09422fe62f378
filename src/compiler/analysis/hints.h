#pragma once

#include "protocol/place.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Function.h>

#include <set>

namespace hone::analysis {

/// The arguments and variables that the program has named through hone/specialize.h.
struct HintTargets {
  std::set<protocol::Place> values;
  std::set<protocol::Place> buffers;
  llvm::SmallPtrSet<const llvm::Value *, 2> variables;
  /// Some data was named through a pointer of unknown origin.
  bool otherData = false;

  /// `root` is a pointer among the arguments, or a variable.
  bool namesData(const llvm::Value *root) const;
  bool namesAnyData() const { return otherData || !buffers.empty() || !variables.empty(); }
};

struct Hints {
  HintTargets wanted;
  HintTargets forbidden;
};

Hints findHints(llvm::Function &kernel);

} // namespace hone::analysis
