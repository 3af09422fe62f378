#include "dialect/flags.h"

#include "support/environment.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace hone::dialect {

std::vector<std::string> clangFlags() {
  // clang-format off
  return {
      "-isystem", installPrefix() / "lib/hone/headers",
      "-isystem", HONE_CLANG_WRAPPERS,
      "-iquote", installPrefix() / "lib/hone/headers/__hone/quoted",
      "-include", "__hone/cuda.h",
      // By these a library tells Clang's own CUDA from nvcc's. It is to see nvcc, with Clang as the host compiler.
      "-U__CUDA__", "-U__CLANG_RDC__", "-U__NVPTX__", "-U__PTX__",
      // A function for both sides is checked only on the sides that use it.
      "-fgpu-defer-diag",
      // Programs that work under nvcc and g++ pass unset values, and fall off the end of functions.
      "-Xclang", "-no-enable-noundef-analysis", "-fno-strict-return",
      // They also read memory as other types: nvcc draws no conclusions from those, and g++ draws other ones.
      "-fno-strict-aliasing",
      // Templates are mangled as by nvcc and g++, whose objects ours link with.
      "-fclang-abi-compat=17",
  };
  // clang-format on
}

std::vector<std::string> deviceFlags() {
  // clang-format off
  return {
      // The GPU's conversions saturate.
      "-fno-strict-float-cast-overflow",
      // See lowerLongDouble.
      "-Xclang", "-mlong-double-80",
      // Vtables and virtual calls name their classes.
      "-Xclang", "-fwhole-program-vtables", "-Xclang", "-flto-unit",
  };
  // clang-format on
}

std::vector<std::string> hostDefaults(llvm::ArrayRef<std::string> userFlags) {
  bool fuses = false, checksOverflow = false;
  for (const llvm::StringRef flag : userFlags) {
    if (flag.starts_with("-O"))
      fuses = !llvm::is_contained({"-O0", "-O", "-O1", "-Og"}, flag);
    checksOverflow |= flag.starts_with("-fsanitize=");
  }
  // g++ fuses multiplications and additions across statements, but from -O2 on, and never when it folds them.
  // It keeps an endless loop, and its code wraps in most places where LLVM's would assume no overflow.
  return {fuses ? "-ffp-contract=fast" : "-ffp-contract=off", "-fno-finite-loops",
          checksOverflow ? "-fno-wrapv" : "-fwrapv"};
}

} // namespace hone::dialect
