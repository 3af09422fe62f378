#pragma once

#include "compiler/virtual_calls/class_table.h"

namespace hone::virtual_calls {

/// A module's copy of the allocator in src/objects, and calls to it.
class ObjectStore {
public:
  struct Needs {
    /// The classes from 1 to this number are packed.
    uint32_t classes;
    bool looksUpClasses, frees;
  };

  /// Links the allocator in.
  ObjectStore(llvm::Module &module, const Needs &needs);

  llvm::Value *allocate(llvm::IRBuilderBase &builder, uint32_t number, uint64_t size, bool isTyped) const;
  /// A function that takes the place of free.
  llvm::Function &makeFree() const;
  /// Computes the class of the object at an address, or more than objects::maxClasses if the address does not
  /// tell.
  llvm::Value *classAt(llvm::IRBuilderBase &builder, llvm::Value *address, bool mayBeMixed) const;
  void noteClass(llvm::IRBuilderBase &builder, llvm::Value *address, llvm::Value *number) const;

private:
  llvm::Value *call(llvm::IRBuilderBase &builder, llvm::StringRef name,
                    llvm::ArrayRef<llvm::Value *> arguments) const;

  llvm::Module &module_;
  llvm::Constant *state_;
};

} // namespace hone::virtual_calls
