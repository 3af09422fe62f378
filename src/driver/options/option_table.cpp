#include "driver/options/option_table.h"

#include "driver/options/option_actions.h"
#include "support/error.h"

namespace hone::driver {
namespace {

using namespace actions;

std::vector<Option> forWholeCommand(std::vector<Option> options) {
  for (Option &option : options)
    option.wholeCommand = true;
  return options;
}

Option forWholeCommand(Option option) {
  option.wholeCommand = true;
  return option;
}

Option harmless(std::string_view longName, std::string_view shortName, std::string_view value,
                std::string_view why) {
  return {longName, shortName, value, why, {}, Option::Support::Harmless};
}

Option refused(std::string_view longName, std::string_view shortName, std::string_view advice) {
  return {longName, shortName, "", advice, {}, Option::Support::Refused};
}

std::vector<Option> phases() {
  return {
      {"link", "link", "", "Compile and link a program (the default)", produce(Goal::Program)},
      {"run", "run", "", "Compile, link and run", produce(Goal::Run)},
      {"lib", "lib", "", "Compile into a static library", produce(Goal::Library)},
      {"compile", "c", "", "Compile each source to an object", produce(Goal::Object)},
      {"device-c", "dc", "", "-c with -rdc=true", compileObject(true)},
      {"device-w", "dw", "", "-c with -rdc=false", compileObject(false)},
      {"device-link", "dlink", "",
       "Link relocatable device code into one object, or what -fatbin, -cubin or -ptx names", linkDeviceOnly},
      {"relocatable-link", "r", "", "Join objects into one, whose device code stays relocatable",
       produce(Goal::PartialLink)},
      {"cuda", "cuda", "",
       "Write a .cu.cpp.ii file that a C++ compiler turns into the object; it holds assembly",
       produce(Goal::HostSource)},
      {"fatbin", "fatbin", "", "Write device code as a fatbin", produce(Goal::Fatbin)},
      {"cubin", "cubin", "", "Write machine code for one architecture", produce(Goal::Cubin)},
      {"ptx", "ptx", "", "Write PTX for one architecture", produce(Goal::Ptx)},
      {"preprocess", "E", "", "Preprocess (the device side of CUDA sources)", produce(Goal::Preprocessed)},
      {"generate-dependencies", "M", "", "Write a Make rule of included files",
       listDependencies(false, true)},
      {"generate-nonsystem-dependencies", "MM", "", "-M without system headers",
       listDependencies(false, false)},
      {"generate-dependencies-with-compile", "MD", "", "Compile, and write the rule of -M to a .d file",
       listDependencies(true, true)},
      {"generate-nonsystem-dependencies-with-compile", "MMD", "", "-MD without system headers",
       listDependencies(true, false)},
      {"dependency-output", "MF", "FILE", "Where the rule goes",
       [](Options &options, Value file) { options.dependencies.file = file; }},
      {"dependency-target-name", "MT", "TARGET", "The rule's target",
       [](Options &options, Value target) { options.dependencies.target = target; }},
      {"generate-dependency-targets", "MP", "", "Add an empty rule for each header",
       [](Options &options, Value) { options.dependencies.phonyTargets = true; }},
  };
}

std::vector<Option> filesAndPaths() {
  return {
      forWholeCommand({"output-file", "o", "FILE", "The output", store(&Options::output)}),
      forWholeCommand(
          {"output-directory", "odir", "FOLDER", "The folder of the output", store(&Options::outputFolder)}),
      {"x", "x", "c|c++|cu", "The language of all sources, whatever their names", setLanguage},
      {"define-macro", "D", "MACRO,...", "Define a macro", add(&Options::preprocessor, "-D")},
      {"undefine-macro", "U", "MACRO,...", "Undefine a macro", add(&Options::preprocessor, "-U")},
      {"include-path", "I", "FOLDER,...", "Search for headers", add(&Options::preprocessor, "-I")},
      {"system-include", "isystem", "FOLDER,...", "Search for system headers",
       add(&Options::preprocessor, "-isystem")},
      {"pre-include", "include", "FILE,...", "Include a header first",
       add(&Options::preprocessor, "-include")},
      {"library", "l", "NAME,...", "Link a library", add(&Options::libraries, "-l")},
      {"library-path", "L", "FOLDER,...", "Search for libraries", add(&Options::libraries, "-L")},
      forWholeCommand({"options-file", "optf", "FILE,...", "Read more options from a file", {}}),
      {"libdevice-directory", "ldir", "FOLDER", "With -noprof, the folder of libdevice.10.bc",
       store(&Options::libdeviceFolder)},
      {"dont-use-profile", "noprof", "", "Heed -ldir; Hone has no profile to leave out",
       set(&Options::withoutProfile, true)},
  };
}

std::vector<Option> language() {
  return {
      {"std", "std", "c++11|c++14|c++17|c++20", "The C++ standard (default c++17)",
       store(&Options::standard)},
      {"extended-lambda", "extended-lambda", "",
       "Define __CUDACC_EXTENDED_LAMBDA__; such lambdas are always allowed",
       set(&Options::extendedLambda, true)},
      {"expt-extended-lambda", "expt-extended-lambda", "", "The same", set(&Options::extendedLambda, true)},
      {"expt-relaxed-constexpr", "expt-relaxed-constexpr", "",
       "Define __CUDACC_RELAXED_CONSTEXPR__; both sides may always call constexpr functions",
       set(&Options::relaxedConstexpr, true)},
      {"default-stream", "default-stream", "legacy|null|per-thread", "What stream 0 means",
       [](Options &options, Value kind) { options.perThreadStream = kind == "per-thread"; }},
      {"ftemplate-depth", "ftemplate-depth", "NUMBER", "Limit the depth of template instantiation",
       add(&Options::languageFlags, "-ftemplate-depth=")},
      {"ftemplate-backtrace-limit", "ftemplate-backtrace-limit", "NUMBER", "Limit the notes on one error",
       add(&Options::languageFlags, "-ftemplate-backtrace-limit=")},
      {"no-exceptions", "noeh", "", "Turn exceptions off", add(&Options::languageFlags, "-fno-exceptions")},
      {"disable-warnings", "w", "", "Print no warnings", silenceWarnings},
      {"Werror", "Werror", "KIND,...",
       "Make errors of all-warnings, cross-execution-space-call, deprecated-declarations, or one of the four "
       "warnings below",
       treatAsError},
      {"Wreorder", "Wreorder", "", "Warn of reordered member initialisers",
       add(&Options::cudaWarnings, "-Wreorder")},
      {"Wdefault-stream-launch", "Wdefault-stream-launch", "", "Warn of a launch that names no stream",
       warn("default-stream-launch")},
      {"Wmissing-launch-bounds", "Wmissing-launch-bounds", "", "Warn of a kernel without __launch_bounds__",
       warn("missing-launch-bounds")},
      {"Wext-lambda-captures-this", "Wext-lambda-captures-this", "",
       "Warn of an extended lambda that implicitly captures this", warn("ext-lambda-captures-this")},
      {"Wno-deprecated-declarations", "Wno-deprecated-declarations", "", "Do not warn of deprecated names",
       add(&Options::languageFlags, "-Wno-deprecated-declarations")},
      {"diag-suppress", "diag-suppress", "NUMBER,...",
       "Turn off Clang's warning for this one of nvcc's, if it has one", suppressWarning},
      {"diag-warn", "diag-warn", "NUMBER,...", "Turn it on", enableWarning},
      {"diag-error", "diag-error", "NUMBER,...", "Make it an error", promoteWarning},
      {"cudafe-options", "Xcudafe", "OPTIONS",
       "--diag_suppress, --diag_warning and --diag_error act likewise; others have no effect", tuneFrontEnd},
      {"brief-diagnostics", "brief-diag", "true|false", "Leave the source line and column out of diagnostics",
       [](Options &options, Value on) {
         append(options.cudaWarnings, on == "true" ? Arguments{"-fno-caret-diagnostics", "-fno-show-column"}
                                                   : Arguments{"-fcaret-diagnostics", "-fshow-column"});
       }},
  };
}

std::vector<Option> deviceCode() {
  return {
      {"gpu-architecture", "arch", "ARCH", "sm_NN, compute_NN, native, all or all-major (default sm_75)",
       [](Options &options, Value arch) { options.architectures.arch = arch; }},
      {"gpu-code", "code", "CODE,...", "What to make from -arch=compute_NN",
       [](Options &options, Value code) { options.architectures.codes.push_back(code); }},
      {"generate-code", "gencode", "SPECIFICATION",
       "arch=compute_NN,code=CODE or code=[CODE,...]; may be repeated. lto_NN is taken as sm_NN and its PTX",
       [](Options &options, Value text) { options.architectures.specifications.push_back(text); }},
      {"relocatable-device-code", "rdc", "true|false", "Let device code refer to other files",
       [](Options &options, Value on) { options.device.relocatable = on == "true"; }},
      {"dlink-time-opt", "dlto", "",
       "-rdc=true, and optimise across files even with --hone-no-specialize or with no call between them",
       optimizeAtLink},
      {"lto", "lto", "", "The same", optimizeAtLink},
      {"entries", "e", "KERNEL,...", "Make machine code only for these kernels, by their mangled names",
       addPtxas("--entry=")},
      {"keep-device-functions", "keep-device-functions", "", "Keep unused device functions in the PTX",
       [](Options &options, Value) { options.device.keepFunctions = true; }},
      {"device-debug", "G", "", "Debug information for device code, neither optimised nor specialised",
       set(&Options::deviceDebug, true)},
      {"dopt", "dopt", "on", "Optimise under -G, keeping line information only",
       set(&Options::optimizeDebugCode, true)},
      {"generate-line-info", "lineinfo", "", "Line information for device code",
       set(&Options::lineInfo, true)},
      {"use_fast_math", "use_fast_math", "",
       "-ftz=true -prec-div=false -prec-sqrt=false, and intrinsics for sinf, expf, powf and their kin",
       [](Options &options, Value) { options.device.fastMath = true; }},
      {"ftz", "ftz", "true|false", "Flush single-precision denormals to zero",
       storeBoolean(&Options::flushToZero)},
      {"prec-div", "prec-div", "true|false", "Round single-precision division correctly",
       storeBoolean(&Options::preciseDivision)},
      {"prec-sqrt", "prec-sqrt", "true|false", "Round single-precision square roots correctly",
       storeBoolean(&Options::preciseSqrt)},
      {"fmad", "fmad", "true|false", "Fuse multiplications and additions",
       [](Options &options, Value on) { options.device.fuseMultiplyAdd = on == "true"; }},
      {"restrict", "restrict", "", "Treat all pointer parameters of kernels as __restrict__",
       set(&Options::restrictKernelPointers, true)},
      {"maxrregcount", "maxrregcount", "NUMBER", "Limit the registers of a thread",
       addPtxas("--maxrregcount=")},
      {"resource-usage", "res-usage", "", "Print each kernel's registers and memory",
       [](Options &options, Value) {
         options.device.ptxasOptions.emplace_back("-v");
         options.nvlinkFlags.emplace_back("--verbose");
       }},
      {"device-stack-protector", "device-stack-protector", "true|false", "Have ptxas add stack canaries",
       addPtxas("--device-stack-protector=")},
      {"sanitize", "sanitize", "TOOL", "Have ptxas instrument the code for compute-sanitizer",
       addPtxas("--sanitize=")},
      {"ptxas-options", "Xptxas", "OPTION,...", "Options for ptxas, also used for variants", addPtxas("")},
      {"fatbin-options", "Xfatbin", "OPTION,...", "Options for fatbinary", add(&Options::fatbinFlags)},
      {"no-compress", "no-compress", "", "Do not compress the fatbin",
       add(&Options::fatbinFlags, "--compress=false")},
      {"compress-mode", "compress-mode", "default|size|speed|balance|none", "How to compress the fatbin",
       add(&Options::fatbinFlags, "--compress-mode=")},
      {"hone-no-specialize", "", "", "Embed nothing for launch-time specialisation",
       [](Options &options, Value) { options.device.specialize = false; }},
      {"hone-disable", "", "PASS,...", "Leave out optional passes, in variants too",
       [](Options &options, Value pass) { options.device.disabledPasses.insert(pass); }},
      {"hone-reorder-atomics", "", "", "Let variants sum floating-point atomics in another order",
       [](Options &options, Value) { options.device.reordersAtomics = true; }},
      {"hone-virtual", "", virtualModes, "Choose how virtual calls are made and where their objects lie",
       setVirtualMode},
      {"hone-arena", "", "MIB", "Set the size of the arena of --hone-virtual=type-pointer (default 256)",
       setArenaSize},
      {"hone-explain", "", "FILE", "Write only what `hone explain` needs to know",
       store(&Options::explanationFile)},
      forWholeCommand({"hone-reproducer", "", "FILE",
                       "Compile nothing, but pack the sources and options into a tar file",
                       store(&Options::reproducerFile)}),
      {"hone-fallback", "", "", "Hand a file or command that Hone rejects to nvcc, with a warning",
       set(&Options::fallback, true)},
  };
}

std::vector<Option> hostCodeAndLinking() {
  return {
      {"optimize", "O", "LEVEL", "Optimise host code", add(&Options::hostFlags, "-O")},
      {"debug", "g", "", "Debug information for host code", add(&Options::hostFlags, "-g")},
      {"profile", "pg", "", "Instrument host code for gprof", add(&Options::hostFlags, "-pg")},
      {"compiler-options", "Xcompiler", "OPTION,...", "Options for host code and the link",
       add(&Options::hostFlags)},
      {"compiler-bindir", "ccbin", "PATH", "The compiler, or its folder, for C and C++ files and the link",
       store(&Options::hostCompiler)},
      {"shared", "shared", "", "Link a shared library", set(&Options::shared, true)},
      {"cudart", "cudart", "none|shared|static", "Which CUDA runtime to link (default static)",
       store(&Options::cudart)},
      {"cudadevrt", "cudadevrt", "none|static", "Whether to link the device runtime",
       [](Options &options, Value kind) { options.cudadevrt = kind == "static"; }},
      {"no-device-link", "nodlink", "", "Skip the device link", set(&Options::deviceLink, false)},
      {"relocatable-ptx", "reloc-ptx", "", "Copy the objects' PTX into the device link's fatbin",
       set(&Options::relocatablePtx, true)},
      {"static-global-template-stub", "static-global-template-stub", "true|false",
       "Without -rdc, keep a kernel template's host function local to its file (default true)",
       storeBoolean(&Options::localTemplateStubs)},
      {"device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", "true|false",
       "Hide all kernels and device variables from other shared libraries (default false; nvcc's is true)",
       storeBoolean(&Options::hiddenDeviceEntities)},
      {"host-linker-script", "hls", "use-lcs|gen-lcs",
       "Link with, or write, a linker script for very large device code", store(&Options::linkerScript)},
      {"augment-host-linker-script", "aug-hls", "", "Make that script an addition to your own",
       set(&Options::augmentLinkerScript, true)},
      {"linker-options", "Xlinker", "OPTION,...", "Options for the linker", add(&Options::linkerFlags)},
      {"nvlink-options", "Xnvlink", "OPTION,...", "Options for nvlink", add(&Options::nvlinkFlags)},
      {"archiver-binary", "arbin", "PATH", "The archiver for -lib", store(&Options::archiver)},
      {"archive-options", "Xarchive", "OPTION,...", "Options for the archiver", add(&Options::archiverFlags)},
      {"run-args", "run-args", "ARGUMENT,...", "Arguments for -run", add(&Options::runArguments)},
      {"forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", "",
       "Treat unknown options as -Xcompiler", set(&Options::forwardToCompiler, true)},
      {"forward-unknown-to-host-linker", "forward-unknown-to-host-linker", "",
       "Give unknown options to the link", set(&Options::forwardToLinker, true)},
      {"forward-unknown-opts", "forward-unknown-opts", "", "Both of these",
       set(&Options::forwardToCompiler, true)},
  };
}

std::vector<Option> information() {
  return {
      {"verbose", "v", "", "Print each step", set(&Options::verbose, true)},
      {"dryrun", "dryrun", "", "Print each step and run none", set(&Options::dryRun, true)},
      {"keep", "keep", "", "Keep PTX, cubins and fatbins", set(&Options::keep, true)},
      {"save-temps", "save-temps", "", "The same", set(&Options::keep, true)},
      {"keep-dir", "keep-dir", "FOLDER", "Where to keep them", store(&Options::keepFolder)},
      {"clean-targets", "clean", "", "Delete the files that the command would make",
       set(&Options::clean, true)},
      {"time", "time", "FILE", "Add each step's time to a table, or print it if FILE is -",
       store(&Options::timeTable)},
      forWholeCommand({"fdevice-time-trace", "fdevice-time-trace", "FILE",
                       "Write a trace of the compilation to FILE.json, or beside the output if FILE is -",
                       store(&Options::timeTrace)}),
      {"list-gpu-arch", "arch-ls", "", "List virtual architectures", list(Query::VirtualArchitectures)},
      {"list-gpu-code", "code-ls", "", "List real architectures", list(Query::RealArchitectures)},
      {"version", "V", "", "Print the versions of Hone and the toolkit",
       set(&Options::query, Query::Version)},
      {"help", "h", "", "Print this list", set(&Options::query, Query::Help)},
      {"hone-help-markdown", "", "", "Print this list as Markdown",
       set(&Options::query, Query::OptionReference)},
  };
}

std::vector<Option> withoutEffect() {
  constexpr std::string_view numbers = "Clang's diagnostics have names, and always show them";
  constexpr std::string_view speed = "Affects only how fast nvcc compiles";
  constexpr std::string_view windows = "Only for Windows";
  return {
      harmless("machine", "m", "64", "Code is always 64-bit"),
      harmless("m64", "m64", "", "Code is always 64-bit"),
      harmless("Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", "", "Hone has no such warning"),
      harmless("allow-unsupported-compiler", "allow-unsupported-compiler", "", "No host compiler is refused"),
      harmless("threads", "t", "NUMBER", speed),
      harmless("split-compile", "split-compile", "NUMBER", speed),
      harmless("split-compile-extended", "split-compile-extended", "NUMBER", speed),
      harmless("Ofast-compile", "Ofc", "LEVEL", speed),
      harmless("jobserver", "jobserver", "", speed),
      harmless("display-error-number", "err-no", "", numbers),
      harmless("no-display-error-number", "no-err-no", "", numbers),
      harmless("fdevice-syntax-only", "fdevice-syntax-only", "", speed),
      harmless("gen-opt-lto", "gen-opt-lto", "", "Bitcode is always optimised"),
      harmless("cicc-options", "Xcicc", "OPTION,...", "Tunes an optimiser that is not used"),
      harmless("optimization-info", "opt-info", "KIND,...", "Reports on an optimiser that is not used"),
      harmless("extra-device-vectorization", "extra-device-vectorization", "",
               "Accesses are always vectorised"),
      harmless("jump-table-density", "jtd", "NUMBER", "LLVM decides where to use jump tables"),
      harmless("source-in-ptx", "src-in-ptx", "", "Would add only comments to the PTX"),
      harmless("objdir-as-tempdir", "objtemp", "", "Temporary files go to TMPDIR"),
      harmless("frandom-seed", "frandom-seed", "SEED", "Generated names are always reproducible"),
      harmless("no-host-device-initializer-list", "nohdinitlist", "", "Would only reject more programs"),
      harmless("no-host-device-move-forward", "nohdmoveforward", "", "Would only reject more programs"),
      harmless("target-directory", "target-dir", "x86_64-linux", "This is the only target"),
      harmless("no-align-double", "", "", "Only for 32-bit hosts"),
      harmless("use-local-env", "use-local-env", "", windows),
      harmless("force-cl-env-setup", "force-cl-env-setup", "", windows),
      harmless("input-drive-prefix", "idp", "PREFIX", windows),
      harmless("dependency-drive-prefix", "ddp", "PREFIX", windows),
      harmless("drive-prefix", "dp", "PREFIX", windows),
  };
}

std::vector<Option> unsupported() {
  return {
      refused("device-emulation", "deviceemu",
              "remove it, and run the program with `hone run --device=emulator`"),
      refused("ltoir", "ltoir", "only nvcc writes NVIDIA's own IR; use -ptx, or add --hone-fallback"),
      refused("optix-ir", "optix-ir", "only nvcc writes NVIDIA's own IR; use -ptx, or add --hone-fallback"),
      refused("extensible-whole-program", "ewp", "use -rdc=true"),
      refused("compile-as-tools-patch", "astoolspatch", "add --hone-fallback"),
      refused("qpp-config", "qpp-config", "remove it; it is for QNX"),
  };
}

} // namespace

std::span<const OptionGroup> optionGroups() {
  static const std::vector<OptionGroup> groups = {
      {"What to produce", forWholeCommand(phases())},  {"Files and paths", filesAndPaths()},
      {"Language and warnings", language()},           {"Device code", deviceCode()},
      {"Host code and linking", hostCodeAndLinking()}, {"Information", information()},
      {"Accepted, with no effect", withoutEffect()},   {"Refused", unsupported()},
  };
  return groups;
}

} // namespace hone::driver
