#include "tune/run/signature.h"

#include "protocol/naming.h"

#include <fmt/ranges.h>

namespace hone::tune {
namespace {

/// "void space::work<1, 2>(float*)" becomes "space::work<1,2>".
std::string plainName(std::string name) {
  name.erase(0, name.starts_with("void ") ? 5 : 0);
  if (constexpr std::string_view hidden = "(anonymous namespace)::"; name.starts_with(hidden))
    name.erase(0, hidden.size());
  name.erase(std::min(name.find('('), name.size()));
  std::erase(name, ' ');
  return name;
}

std::string withoutTemplateArguments(const std::string &name) { return name.substr(0, name.find('<')); }

void checkParameters(const ptx::Function &kernel, const Arguments &arguments) {
  auto parameter = kernel.parameters.begin();
  for (const Argument &argument : arguments.list) {
    const bool isPastEnd = parameter == kernel.parameters.end();
    if (argument.passing == Argument::Passing::Nothing || (isPastEnd && argument.isSymbol))
      continue;
    if (isPastEnd)
      fail("{} is too many: the kernel has {} parameters", argument.field, kernel.parameters.size());
    const size_t size = argument.passing == Argument::Passing::Value ? argument.data.size() : sizeof(void *);
    if (size != parameter++->size)
      fail("{} is passed in {} bytes, but the kernel's parameter has {}", argument.field, size,
           parameter[-1].size);
  }
  if (parameter != kernel.parameters.end())
    fail("KernelSpecification.Arguments are too few: the kernel has {} parameters", kernel.parameters.size());
}

} // namespace

const ptx::Function &findKernel(const ptx::Module &module, const Spec &spec) {
  const std::string wanted = plainName(spec.kernelName);
  std::vector<const ptx::Function *> exact, instances;
  std::vector<std::string> names;
  for (const ptx::Function &function : module.functions) {
    if (!function.isKernel || function.bodyText.empty())
      continue;
    const std::string &name = names.emplace_back(plainName(protocol::identifyEntry(function.name).name));
    if (name == wanted || function.name == wanted)
      exact.push_back(&function);
    // The arguments may be macros, or be spelt in another way.
    else if (withoutTemplateArguments(name) == withoutTemplateArguments(wanted))
      instances.push_back(&function);
  }
  const auto &found = exact.empty() ? instances : exact;
  if (found.size() != 1)
    fail("KernelSpecification.KernelName must name one of the file's kernels: {}",
         names.empty() ? "it has none" : fmt::to_string(fmt::join(names, ", ")));
  checkParameters(*found[0], spec.arguments);
  return *found[0];
}

const ptx::Variable *findVariable(const ptx::Module &module, const Argument &argument) {
  for (const ptx::Variable &variable : module.variables)
    if (argument.isSymbol && variable.space != ptx::Space::Shared &&
        protocol::identifyEntry(variable.name).name == argument.name) {
      if (variable.size < argument.data.size())
        fail("{} has {} bytes, but the variable {} only {}", argument.field, argument.data.size(),
             argument.name, variable.size);
      return &variable;
    }
  return nullptr;
}

} // namespace hone::tune
