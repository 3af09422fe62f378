#include "driver/clang_arguments.h"

#include "dialect/flags.h"
#include "driver/host_flags.h"

#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/xxhash.h>

namespace hone::driver {
namespace {

using llvm::StringRef;

bool startsWithAny(StringRef flag, std::initializer_list<StringRef> prefixes) {
  return llvm::any_of(prefixes, [&](StringRef prefix) { return flag.starts_with(prefix); });
}

/// Whether a host flag changes how the source is read, so that both sides need it.
bool affectsParsing(StringRef flag) {
  return startsWithAny(flag, {"-D",
                              "-U",
                              "-I",
                              "-i",
                              "-std=",
                              "-P",
                              "-Wp,",
                              "-w",
                              "-pthread",
                              "-march",
                              "-mavx",
                              "-msse",
                              "-mssse",
                              "-mfma",
                              "-mf16c",
                              "-mbmi",
                              "-fsigned-char",
                              "-funsigned-char",
                              "-fno-signed-char",
                              "-fno-unsigned-char",
                              "-fshort-",
                              "-fpack-struct",
                              "-fno-exceptions",
                              "-fno-rtti",
                              "-fms-extensions",
                              "-fchar8_t",
                              "-fno-char8_t",
                              "-fconstexpr-",
                              "-ftemplate-",
                              "-fno-operator-names",
                              "-fno-access-control",
                              "-fdiagnostics-",
                              "-ffile-prefix-map",
                              "-fmacro-prefix-map",
                              "--sysroot=",
                              "--gcc-install-dir=",
                              "-stdlib="});
}

Arguments hostFlagsForDevice(const Arguments &hostFlags) {
  Arguments flags;
  bool kept = false;
  for (const std::string &flag : hostFlags) {
    if (flag.starts_with('-')) // Else it is the value of the flag before it.
      kept = affectsParsing(flag);
    if (kept)
      flags.push_back(flag);
  }
  return flags;
}

Arguments commonArguments(const Build &build, const std::string &source) {
  const Options &options = build.options;
  // Clang is told nothing of the toolkit: it knows neither this version nor all of its layouts.
  Arguments flags = {HONE_CLANG,
                     "-nocudainc",
                     "-nocudalib",
                     "--no-offload-new-driver",
                     "--cuda-path=/dev/null",
                     "-Xclang",
                     "-target-sdk-version=12.9",
                     "-Qunused-arguments",
                     "-Wno-ignored-optimization-argument"};
  flags.push_back("-cuid=" + unitIdentity(build, source));
  flags.push_back("-std=" + (options.standard.empty() ? "gnu++17" : options.standard));
  append(flags, dialect::clangFlags());
  for (const auto &[defined, macro] : {std::pair{options.device.relocatable, "-D__CUDACC_RDC__"},
                                       {options.deviceDebug, "-D__CUDACC_DEBUG__"},
                                       {options.extendedLambda, "-D__CUDACC_EXTENDED_LAMBDA__"},
                                       {options.relaxedConstexpr, "-D__CUDACC_RELAXED_CONSTEXPR__"}})
    if (defined)
      flags.emplace_back(macro);
  if (options.device.relocatable)
    flags.emplace_back("-fgpu-rdc");
  // Clang defines this one too, from the one architecture that it is given.
  flags.emplace_back("-U__CUDA_ARCH_LIST__");
  // The version that g++ claims.
  if (llvm::is_contained(options.hostFlags, "-fopenmp"))
    append(flags, {"-U_OPENMP", "-D_OPENMP=201511"});
  append(flags, build.preprocessorFlags());
  append(flags, options.languageFlags);
  return flags;
}

/// Clang knows no family such as sm_100f. Only the back end, which is told otherwise, needs to.
std::string architectureFlag(const ArchitectureName &architecture) {
  return fmt::format("--cuda-gpu-arch=sm_{}{}", architecture.capability,
                     architecture.suffix == "a" ? "a" : "");
}

Arguments architectureMacros(const ArchitectureName &architecture) {
  Arguments macros = {"-DCUDA_DOUBLE_MATH_FUNCTIONS"};
  if (!architecture.suffix.empty())
    macros.push_back(fmt::format("-D__CUDA_ARCH_FAMILY_SPECIFIC__={}0", architecture.capability));
  if (architecture.suffix == "a")
    macros.push_back(fmt::format("-D__CUDA_ARCH_SPECIFIC__={}0", architecture.capability));
  return macros;
}

} // namespace

std::string unitIdentity(const Build &build, const std::string &source) {
  const std::string description =
      fmt::format("{} {} {}", std::filesystem::absolute(source).string(), build.options.output,
                  fmt::join(build.options.preprocessor, " "));
  return fmt::format("{:x}", llvm::xxh3_64bits(description));
}

Arguments deviceArguments(const Build &build, const std::string &source,
                          const ArchitectureName &architecture) {
  const Options &options = build.options;
  Arguments flags = commonArguments(build, source);
  append(flags, {"--cuda-device-only", architectureFlag(architecture), "--cuda-feature=+ptx90",
                 "-ffp-contract=off"});
  append(flags, architectureMacros(architecture));
  append(flags, dialect::deviceFlags());
  append(flags, hostFlagsForDevice(hostFlagsForClang(options)));
  append(flags, options.cudaWarnings);
  if (!options.device.optimize)
    append(flags, {"-O0", "-g", "--cuda-noopt-device-debug"});
  else if (options.device.explains) // Types give the names of the fields of arguments.
    append(flags, {"-O3", "-g", "-Xclang", "-debug-info-kind=standalone", "--cuda-noopt-device-debug"});
  else if (options.lineInfo || options.deviceDebug)
    append(flags, {"-O3", "-gline-directives-only"});
  else
    flags.emplace_back("-O3");
  append(flags, {"-x", "cuda", source});
  return flags;
}

Arguments hostArguments(const Build &build, const std::string &source) {
  Arguments flags = commonArguments(build, source);
  append(flags, {"--cuda-host-only", architectureFlag(build.targets.back().virtualArchitecture)});
  append(flags, dialect::hostDefaults(build.options.hostFlags));
  append(flags, hostFlagsForClang(build.options));
  append(flags, build.options.cudaWarnings);
  append(flags, {"-x", "cuda", source});
  return flags;
}

Arguments plainCxxArguments(const Build &build, const std::string &source) {
  Arguments flags = {HONE_CLANG, "-fPIC", "-w", "-isystem", build.toolkit.includeFolder()};
  llvm::copy_if(build.options.hostFlags, std::back_inserter(flags), [](StringRef flag) {
    return startsWithAny(flag, {"-mcmodel=", "-fvisibility=", "-fcf-protection"});
  });
  append(flags, {"-x", "c++", source});
  return flags;
}

} // namespace hone::driver
