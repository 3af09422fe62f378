#pragma once

#include "compiler/tables/search_region.h"
#include "protocol/tables.h"

namespace hone::tables {

/// The bytes from one address on, which a search loads again and again, as words that are loaded once.
class InputWindow {
public:
  struct Field {
    unsigned offset;
    unsigned size;
  };

  static constexpr unsigned wordSize = 4;

  /// Replaces the region's largest group of such loads, if there is one in a buffer for which `isFixed`
  /// holds. The region then requires that the window lies in the buffer's allocation.
  static std::optional<InputWindow> load(const SearchRegion &region,
                                         llvm::function_ref<bool(const protocol::Place &)> isFixed);

  /// The bytes that a value is, if it has taken a load's place.
  std::optional<Field> fieldOf(const llvm::Value *value) const;
  llvm::Value *word(unsigned position) const { return words_[position]; }
  /// Loads the first bytes, a word at most, as an i32.
  llvm::Value *createPrefix(llvm::IRBuilderBase &builder, unsigned size) const;

private:
  llvm::SmallVector<llvm::Value *> createWords(llvm::IRBuilderBase &builder, unsigned count) const;

  llvm::Value *start_ = nullptr;
  llvm::SmallVector<llvm::Value *> words_;
  llvm::DenseMap<const llvm::Value *, Field> fields_;
};

} // namespace hone::tables
