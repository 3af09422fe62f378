#include "driver/host_tools.h"

#include "driver/device_link.h"
#include "driver/object_files.h"
#include "support/error.h"

#include <llvm/ADT/STLExtras.h>

namespace hone::driver {
namespace fs = std::filesystem;
namespace {

Arguments dependencyFlags(const DependencyOptions &options, const Compilation &compilation) {
  Arguments flags;
  if (compilation.goal == Goal::Dependencies)
    flags = {options.systemHeaders ? "-M" : "-MM"};
  else if (!compilation.ruleFile.empty())
    flags = {options.systemHeaders ? "-MD" : "-MMD", "-MF", compilation.ruleFile};
  else
    return {};
  append(flags, {"-MT", compilation.ruleTarget});
  if (options.phonyTargets)
    flags.emplace_back("-MP");
  return flags;
}

/// The flags that link LLVM's OpenMP runtime, which some of Clang's code needs. It also serves g++'s code, so
/// it goes before libgomp.
Arguments openMpRuntime(const Options &options) {
  if (!llvm::is_contained(options.hostFlags, "-fopenmp") && !llvm::is_contained(options.libraries, "-lgomp"))
    return {};
  const fs::path library = HONE_OPENMP_RUNTIME;
  if (!fs::exists(library))
    return {};
  return {library, "-Wl,-rpath," + fs::canonical(library).parent_path().string()};
}

Arguments cudaRuntime(const Build &build) {
  const Options &options = build.options;
  Arguments libraries;
  if (options.cudadevrt)
    libraries.emplace_back("-lcudadevrt");
  if (options.cudart == "static")
    append(libraries, {"-lcudart_static", "-lrt", "-lpthread", "-ldl"});
  else if (options.cudart == "shared") // A toolkit from wheels has only the library's full name.
    libraries.emplace_back(fs::exists(build.toolkit.libraryFolder() / "libcudart.so") ? "-lcudart"
                                                                                      : "-l:libcudart.so.13");
  return libraries;
}

} // namespace

std::string hostCompiler(const Options &options, Language language) {
  if (!options.hostCompiler.empty() && !fs::is_directory(options.hostCompiler))
    return options.hostCompiler;
  return fs::path(options.hostCompiler) / (language == Language::C ? "gcc" : "g++");
}

bool isHostCompilerQuery(const Options &options) {
  llvm::StringRef previous;
  return llvm::any_of(options.hostFlags, [&](llvm::StringRef flag) {
    if (std::exchange(previous, flag).starts_with("-X")) // As in -Xlinker --version.
      return false;
    return llvm::is_contained({"--version", "--target-help", "-dumpversion", "-dumpfullversion",
                               "-dumpmachine", "-dumpspecs"},
                              flag) ||
           flag.starts_with("--help") || flag.starts_with("-print-") || flag.starts_with("--print-");
  });
}

void askHostCompiler(const Build &build) {
  const std::vector<Input> &inputs = build.options.inputs;
  Arguments command = {hostCompiler(build.options, inputs.empty() ? Language::Cxx : inputs.front().language)};
  append(command, build.options.hostFlags);
  build.run(command);
}

void compileHostSource(const Build &build, const Compilation &compilation) {
  const Options &options = build.options;
  const bool isC = compilation.input.language == Language::C;
  Arguments command = {hostCompiler(options, compilation.input.language),
                       compilation.goal == Goal::Object ? "-c" : "-E", "-x", isC ? "c" : "c++"};
  if (!isC && !options.standard.empty())
    command.push_back("-std=" + options.standard);
  append(command, build.preprocessorFlags());
  llvm::copy_if(options.languageFlags, std::back_inserter(command),
                [&](const std::string &flag) { return !isC || !flag.starts_with("-ftemplate"); });
  append(command, options.hostFlags);
  append(command, dependencyFlags(options.dependencies, compilation));
  command.push_back(compilation.input.path);
  if (compilation.output != "-")
    append(command, {"-o", compilation.output});
  build.run(command, compilation.output);
  if (options.clean && !compilation.ruleFile.empty())
    build.write(compilation.ruleFile, {});
}

void linkProgram(Build &build, const Arguments &objects, const std::string &output) {
  const Options &options = build.options;
  Arguments command = {hostCompiler(options, Language::Cxx)};
  append(command, options.hostFlags);
  append(command, options.forwardedLinkFlags);
  if (options.shared)
    command.emplace_back("-shared");
  command.emplace_back("-Wl,--start-group");
  append(command, objects);
  append(command, openMpRuntime(options));
  for (const std::string &flag : options.linkerFlags)
    append(command, {"-Xlinker", flag});
  append(command, options.libraries);
  append(command, build.toolkitLibraryFlags());
  append(command, cudaRuntime(build));
  if (command.front().find("++") == std::string::npos) // -ccbin named a C compiler.
    append(command, {"-lstdc++", "-lm"});
  append(command, {"-Wl,--end-group", "-o", output});
  if (!options.linkerScript.empty()) {
    const std::string script = build.temporary("host.lds");
    build.write(script, hostLinkerScript(build));
    append(command, {"-T", script});
  }
  build.run(command, output);
}

void linkPartly(Build &build, const Arguments &objects, const std::string &output) {
  Arguments command = {hostCompiler(build.options, Language::Cxx), "-r", "-nostdlib", "-o", output};
  command.push_back(build.temporary("joined.o"));
  build.write(command.back(), joinRelocatableCode(build, objects));
  append(command, staticInputs(build, objects));
  build.run(command, output);
}

void archive(Build &build, const Arguments &objects, const std::string &output) {
  // Made afresh, since ar would keep the members of an older library.
  const std::string draft = build.temporary("library.a");
  Arguments command = {build.options.archiver, "qcs"};
  append(command, build.options.archiverFlags);
  command.push_back(draft);
  append(command, objects);
  build.run(command);
  build.write(output, build.read(draft));
}

} // namespace hone::driver
