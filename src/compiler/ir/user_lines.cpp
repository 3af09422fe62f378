#include "compiler/ir/user_lines.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace hone::ir {

bool isInLibrary(const DIScope &scope, const std::filesystem::path &toolkit) {
  const std::string path =
      (std::filesystem::path(scope.getDirectory().str()) / scope.getFilename().str()).string();
  return path.starts_with((toolkit / "").string()) || StringRef(path).contains("/__hone/") ||
         StringRef(path).contains("/__clang_cuda");
}

void attributeToUserLines(Module &module, const std::filesystem::path &toolkit) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function)) {
      const DILocation *place = instruction.getDebugLoc();
      while (place && isInLibrary(*place->getScope(), toolkit))
        place = place->getInlinedAt();
      // A library's own kernel has no line of the user's.
      if (place)
        instruction.setDebugLoc(place);
    }
}

} // namespace hone::ir
