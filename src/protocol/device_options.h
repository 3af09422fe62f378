#pragma once

#include "protocol/virtual_options.h"

#include <set>
#include <string>
#include <vector>

namespace hone::protocol {

/// How device code is compiled. A variant is compiled with the options of its generic kernel.
struct DeviceOptions {
  /// The virtual architecture, without a prefix: "80", "90a".
  std::string arch = "75";
  /// The real architectures that the generic kernels are assembled for.
  std::vector<unsigned> machineCode;
  /// False under -G, which also turns specialisation off.
  bool optimize = true;
  bool fuseMultiplyAdd = true;
  bool flushToZero = false;
  bool preciseDivision = true;
  bool preciseSqrt = true;
  /// Variants may sum floating-point atomics in another order and grouping.
  bool reordersAtomics = false;
  /// Under --use_fast_math an imprecise division is div.approx; under -prec-div=false alone, div.full.
  bool fastMath = false;
  /// Other modules may use this one's functions and variables, and define those it declares.
  bool relocatable = false;
  /// Sets this module's names apart from those of the others in a device link.
  std::string unitIdentity;
  /// -dlto: bitcode is kept for the device link even if not for variants.
  bool linkTimeOptimization = false;
  /// Device functions stay in the PTX of a whole program even if nothing calls them.
  bool keepFunctions = false;
  /// False under --hone-no-specialize.
  bool specialize = true;
  /// The code is for `hone explain`, and not to be run.
  bool explains = false;
  VirtualOptions virtualCalls;
  std::set<std::string> disabledPasses;
  /// Everything that ptxas is given besides the architecture and files.
  std::vector<std::string> ptxasOptions;

  /// The name under which to assemble for a device. Code for "90a" runs on that architecture alone.
  std::string machineCodeFor(unsigned deviceArch) const {
    return std::to_string(deviceArch) +
           arch.substr(std::min(arch.find_first_not_of("0123456789"), arch.size()));
  }

  static constexpr std::string_view reorderingCure = "compile with --hone-reorder-atomics";
  static constexpr const char *fitRegistersName = "fit-registers";
  bool fitsRegisters() const { return optimize && !disabledPasses.contains(fitRegistersName); }
};

} // namespace hone::protocol
