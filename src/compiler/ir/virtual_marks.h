#pragma once

#include "protocol/virtual_options.h"

#include <llvm/IR/Module.h>

namespace hone::ir {

// What markVirtualCode leaves in a module for the passes on virtual functions. All of it survives
// optimisation and the device link, or is lost without harm, and none of it changes what the module means.
namespace marks {

/// Attributes of a virtual call: the class that it is made through, and its offset in that class's vtable.
inline constexpr llvm::StringLiteral staticClass = "hone-static-class", slot = "hone-slot";
/// An attribute of a call through a pointer to a member.
inline constexpr llvm::StringLiteral memberCall = "hone-member-call";
/// An attribute of a call to malloc: the name of the class whose object it is for.
inline constexpr llvm::StringLiteral newClass = "hone-new-class";
/// Named metadata of a module whose program can load more device code as it runs. The dialect sets it.
inline constexpr llvm::StringLiteral loadsCode = "hone.loads_code";
/// In a vtable's type metadata, the class that every address point serves.
inline constexpr llvm::StringLiteral anyClass = "hone.any";
/// Metadata of a vtable: its class's name, and the offset of its first address point.
inline constexpr llvm::StringLiteral vtable = "hone.vtable";
/// Named metadata of a module that copies bytes to what may be an object in the heap.
inline constexpr llvm::StringLiteral copiesBytes = "hone.copies_bytes";
/// In hone/objects.h, the function from any vtable pointer to the device's.
inline constexpr llvm::StringLiteral deviceVtable = "__hone_device_vtable";

} // namespace marks

/// The name in marks of the class that a constructor makes; empty for any other function.
std::string classMadeBy(const llvm::Function &function);

/// The vtables that a module defines or declares, those for use during construction included.
llvm::SmallVector<llvm::GlobalVariable *> vtablesOf(llvm::Module &module);

struct VtableMark {
  llvm::StringRef className;
  uint64_t firstAddressPoint;
};
std::optional<VtableMark> markOf(const llvm::GlobalVariable &vtable);

bool isMarkedVirtual(const llvm::Instruction &instruction);

/// Records the options in the module, as the device link may have none. Of several records, the one with the
/// most cautious mode counts.
void recordVirtualOptions(llvm::Module &module, const protocol::VirtualOptions &options,
                          bool replace = false);
protocol::VirtualOptions virtualOptionsOf(const llvm::Module &module);

} // namespace hone::ir
