#pragma once

#include <llvm/IR/IRBuilder.h>

namespace hone::transforms {

/// A list in global memory with a record for each thread that has come to the heavy arm.
class ThreadList {
public:
  /// The records hold these values, each in as few bits as it needs.
  explicit ThreadList(llvm::ArrayRef<llvm::Instruction *> values);

  /// Whether the values can be kept, and are few enough.
  bool fits() const;
  /// Has the launch plan provide its memory, and give the second kernel a grid that just fills the device.
  /// The next two need that.
  void addToPlan(llvm::Function &first, llvm::Function &second);

  /// `values` stand for those of the constructor, as they are at the builder's place.
  void createAppend(llvm::IRBuilderBase &builder, llvm::ArrayRef<llvm::Value *> values) const;

  /// Makes the kernel's threads run its body once for each record, and returns the values as that body gets
  /// them.
  llvm::SmallVector<llvm::Value *> createWalk(llvm::Function &kernel) const;

private:
  struct Field {
    llvm::Type *type;
    unsigned offset;
    unsigned bits;
  };

  unsigned recordBytes() const { return bits_ / 8; }
  llvm::Value *createPlace(llvm::IRBuilderBase &builder, llvm::Value *position) const;

  llvm::SmallVector<Field> fields_;
  unsigned bits_ = 0;
  llvm::Constant *count_ = nullptr, *nextCount_ = nullptr, *records_ = nullptr;
};

} // namespace hone::transforms
