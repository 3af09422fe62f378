#include "tune/run/compiler.h"

#include "driver/options/written_arguments.h"
#include "gpu/register_fitting.h"
#include "protocol/messages.h"
#include "support/environment.h"
#include "support/make_rule.h"
#include "support/process.h"
#include "support/text.h"
#include "tune/run/signature.h"
#include "tune/run/worker.h"

#include <csignal>
#include <regex>
#include <unistd.h>

namespace hone::tune {
namespace {

namespace fs = std::filesystem;

constexpr double compileSeconds = 300;
/// Fixed, as a file's name can reach its code. A worker has these in use, so none of its new files gets them.
constexpr int sourceDescriptor = 3, outputDescriptor = 4;

std::string pathOf(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

std::string stringLiteral(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text)
    literal += c < ' ' || c == '"' || c == '\\' ? fmt::format("\\{:03o}", c) : std::string(1, c);
  return literal + '"';
}

/// The first that is an error, or else the last.
std::string mainLineOf(const std::string &messages) {
  const std::vector<std::string> lines = split(messages, '\n');
  const auto error =
      std::ranges::find_if(lines, [](const auto &line) { return line.find("error") != line.npos; });
  return error != lines.end() ? *error : lines.empty() ? "the compiler failed" : lines.back();
}

bool hasWord(std::string_view text, std::string_view word) {
  const auto isLetter = [&](size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) || text[at] == '_');
  };
  for (size_t at = 0; (at = text.find(word, at)) != text.npos; ++at)
    if (!isLetter(at - 1) && !isLetter(at + word.size()))
      return true;
  return false;
}

std::vector<std::string> ptxasOptionsAmong(std::span<const std::string> words) {
  std::vector<std::string> options;
  for (const driver::WrittenArgument &argument : driver::argumentsIn(words))
    if (argument.is("maxrregcount"))
      options.push_back("--maxrregcount=" + argument.value.value_or(""));
    else if (argument.is("ptxas-options"))
      driver::append(options, argument.items());
  return options;
}

} // namespace

Compiler::Compiler(const Spec &spec, const std::string &program, unsigned arch)
    : spec_(spec), program_(program.empty()                     ? installPrefix() / "bin/honecc"
                            : program.find('/') != program.npos ? fs::absolute(program)
                                                                : findOnPath(program).value_or("")),
      arch_(std::to_string(arch)) {
  if (access(program_.c_str(), X_OK) != 0)
    fail("cannot find the compiler {}", program.empty() ? program_.string() : program);
  readSources();
}

/// It also has honecc precompile its headers, once and before any workers race to.
void Compiler::readSources() {
  std::vector<std::string> texts = spec_.compilerOptions;
  texts.insert(texts.end(), {spec_.source, spec_.kernelName});
  bool knowsAll = true;
  try {
    const Configuration preferred = spec_.space.preferred();
    for (const fs::path &file : prerequisitesIn(Worker([&] { return run(preferred, "-M"); }).answer()))
      if (std::error_code ignored;
          file != pathOf(sourceDescriptor) && fs::is_regular_file(spec_.folder / file, ignored))
        texts.push_back(readFile(spec_.folder / file));
    Worker([&] { return run(preferred, "-ptx"); }).answer();
  } catch (const Rejection &) {
    knowsAll = false;
  }
  // Another configuration may include another file, or paste a name together.
  knowsAll &=
      spec_.source.find("##") == std::string::npos && spec_.source.find("#include \"") == std::string::npos;
  for (const std::string &name : spec_.space.names())
    isNamed_.push_back(!knowsAll ||
                       std::ranges::any_of(texts, [&](const auto &text) { return hasWord(text, name); }));
  identity_ = fmt::format("{} {} {}", arch_, fs::file_size(program_),
                          fs::last_write_time(program_).time_since_epoch().count());
  for (const std::string &text : texts)
    identity_ += protocol::digestOf(text);
}

/// The macros are in the text, after CUDA's headers: those stay precompiled, and no name in them is replaced.
std::string Compiler::sourceOf(Configuration configuration) const {
  std::map<std::string, std::string> macros;
  if (const auto shape = spec_.shapeOf(configuration); shape && spec_.shapeRule.dividesProblem()) {
    macros["kernel_tuner"] = "1";
    for (size_t axis = 0; axis < 3; ++axis) {
      macros[fmt::format("grid_size_{}", "xyz"[axis])] = std::to_string(shape->grid[axis]);
      macros[fmt::format("block_size_{}", "xyz"[axis])] = std::to_string(shape->block[axis]);
    }
  }
  for (auto name = spec_.space.names().begin(); const Value &value : spec_.space.valuesOf(configuration))
    macros[*name++] = macroText(value);
  std::string text, source = spec_.source;
  for (const auto &[name, value] : macros) {
    text += fmt::format("#define {} {}\n\n", name, value);
    // With Kernel Tuner, this leaves the loop to the compiler.
    if (name.find("loop_unroll_factor") != std::string::npos && value == "0")
      source =
          std::regex_replace(source, std::regex(fmt::format("#pragma[ \t]+unroll[ \t]+{}\\b", name)), "");
  }
  text += fmt::format("#line 1 {}\n{}\n", stringLiteral(spec_.kernelFile.string()), source);
  if (spec_.kernelName.find('<') != std::string::npos)
    text += fmt::format("\nvoid *honeInstantiate() {{ return (void *)({}); }}\n", spec_.kernelName);
  return text;
}

std::string Compiler::run(Configuration configuration, const char *goal) const {
  const MemoryFile source(sourceOf(configuration)), output;
  Command command{
      .arguments = {program_, goal, "-arch=sm_" + arch_, "-I", spec_.kernelFile.parent_path()},
      .descriptors = {{sourceDescriptor, source.descriptor()}, {outputDescriptor, output.descriptor()}},
      .folder = spec_.folder};
  std::vector<std::string> &words = command.arguments;
  words.insert(words.end(), spec_.compilerOptions.begin(), spec_.compilerOptions.end());
  words.insert(words.end(), {"-x", "cu", pathOf(sourceDescriptor), "-o", pathOf(outputDescriptor)});
  setDeadline(compileSeconds, "compiling");
  const auto [status, messages] = runCaptured(command, Streams::Both);
  setDeadline(0);
  if (status == 128 + SIGKILL || status == 128 + SIGTERM)
    std::raise(status - 128);
  if (status != 0)
    throw Rejection(Validity::CompileError, mainLineOf(messages));
  return output.read();
}

KernelCode Compiler::compile(Configuration configuration) const {
  const auto start = std::chrono::steady_clock::now();
  KernelCode code{.ptx = run(configuration, "-ptx")};
  code.compileSeconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  try {
    const ptx::Module module = ptx::parseModule(code.ptx);
    code.entry = findKernel(module, spec_).name;
    for (const Argument &argument : spec_.arguments.list)
      if (const ptx::Variable *variable = findVariable(module, argument))
        code.variables[&argument] = variable->name;
  } catch (const Error &error) {
    throw Rejection(Validity::CompileError, error.what());
  }
  return code;
}

MachineCode Compiler::assemble(const KernelCode &code) const {
  const std::vector<std::string> options = ptxasOptionsAmong(spec_.compilerOptions);
  try {
    setDeadline(compileSeconds, "ptxas");
    gpu::Assembly assembly = (program_.filename() == "honecc" ? gpu::assembleToFit : hone::gpu::assemble)(
        toolkit_, code.ptx, "sm_" + arch_, options);
    setDeadline(0);
    const gpu::ResourcesByFunction kernels = gpu::readCubinResources(assembly.cubin);
    const auto kernel = kernels.find(code.entry);
    if (kernel == kernels.end())
      fail("ptxas has left the kernel out");
    return {std::move(assembly.cubin), kernel->second};
  } catch (const Error &error) {
    const std::string message = mainLineOf(error.what());
    throw Rejection(
        message.find("too much shared") != message.npos ? Validity::Unfit : Validity::CompileError, message);
  }
}

std::string Compiler::pack(const KernelCode &code, const MachineCode &machineCode) const {
  const gpu::FatbinImage images[] = {{gpu::FatbinImage::Kind::Cubin, arch_, machineCode.cubin},
                                     {gpu::FatbinImage::Kind::Ptx, arch_, code.ptx}};
  return gpu::packFatbin(toolkit_, images);
}

} // namespace hone::tune
