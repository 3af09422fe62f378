#pragma once

#include "compiler/tables/input_window.h"

#include <llvm/IR/ValueHandle.h>

#include <map>

namespace hone::tables {

/// A condition that holds only if the window has certain bytes.
struct MatchTest {
  llvm::WeakTrackingVH condition;
  std::map<unsigned, uint8_t> bytes;
};

/// Turns each run of tests of single bytes that fail in the same way into one test of whole words. It removes
/// blocks, so `region` is of no use afterwards.
llvm::SmallVector<MatchTest> mergeMatchTests(const SearchRegion &region, const InputWindow &window);

/// Puts one lookup of the window's first bytes before the region. Where no test can hold, a copy of the
/// region without them runs instead.
void screenMatchTests(const SearchRegion &region, const InputWindow &window, llvm::ArrayRef<MatchTest> tests);

} // namespace hone::tables
