#include "tune/spec/spec.h"

#include "driver/options/written_arguments.h"
#include "protocol/messages.h"
#include "support/mapped_file.h"
#include "support/text.h"

namespace hone::tune {
namespace {

namespace fs = std::filesystem;

/// Kernel Tuner also looks in the current folder, and in the one above the spec.
fs::path findKernelFile(const Field &field, const fs::path &folder) {
  for (const fs::path &base : {folder, fs::current_path(), folder.parent_path()})
    if (std::error_code ignored; fs::is_regular_file(base / field.text(), ignored))
      return (base / field.text()).lexically_normal();
  field.refuse(fmt::format("names no file: {}", (folder / field.text()).string()));
}

void readCompilerOptions(const Field &options, Spec &spec) {
  std::vector<std::string> words;
  for (const Field &option : options.items())
    for (const std::string &word : split(option.text(), ' '))
      if (!word.empty())
        words.push_back(word);
  for (const driver::WrittenArgument &argument : driver::argumentsIn(words)) {
    if (argument.option && !argument.option->value.empty() && !argument.value)
      options.refuse(fmt::format("ends with {}, which needs a value", argument.words[0]));
    if (const std::string arch = argument.value.value_or(""); argument.is("gpu-architecture"))
      spec.arch = std::strtoul(arch.c_str() + (arch.find('_') + 1), nullptr, 10);
    else
      std::ranges::copy(argument.words, std::back_inserter(spec.compilerOptions));
  }
}

Budget readBudget(const Field &list, size_t spaceSize) {
  enum { Duration, Count, Fraction };
  Budget budget;
  // Some of BAT's specs have one budget in place of the list.
  const bool isSingle = list && list.value().is_object();
  for (const Field &field : isSingle ? std::vector{list} : list.items()) {
    const size_t type =
        field["Type"].oneOf({"TuningDuration", "ConfigurationCount", "ConfigurationFraction"});
    const double value = toReal(field["BudgetValue"].number()), size = static_cast<double>(spaceSize);
    if (value <= 0)
      field["BudgetValue"].refuse("must be above 0");
    if (type == Duration)
      budget.seconds = std::min(budget.seconds, value);
    else
      budget.configurations =
          std::min(budget.configurations,
                   static_cast<size_t>(std::clamp(type == Count ? value : value * size, 1.0, size)));
  }
  return budget;
}

std::string digestOfDataFiles(const Field &kernel, const fs::path &folder) {
  std::string digests;
  for (const char *list : {"Arguments", "ReferenceArguments"})
    for (const Field &field : kernel[list].items())
      if (field["FillType"] && field["FillType"].text() == "BinaryRaw" && field["DataSource"])
        digests += protocol::digestOf(MappedFile(folder / field["DataSource"].text()).contents());
  return digests;
}

Spec specIn(const Field &root, const fs::path &folder) {
  const Field kernel = root["KernelSpecification"], description = root["ConfigurationSpace"];
  const std::string identity = description.value().dump() + kernel.value().dump();
  kernel["Language"].oneOf({"CUDA"});
  const std::string name = kernel["KernelName"].text();
  const fs::path file = findKernelFile(kernel["KernelFile"], folder);
  Space space(description);
  Arguments arguments = readArguments(kernel, space, folder);
  ShapeRule shapeRule(kernel, space, arguments.sharedBytes);
  Spec spec{.identity = identity + digestOfDataFiles(kernel, folder),
            .folder = folder,
            .space = std::move(space),
            .arguments = std::move(arguments),
            .shapeRule = std::move(shapeRule),
            .kernelName = name,
            .kernelFile = file,
            .source = readTextFile(file)};
  readCompilerOptions(kernel["CompilerOptions"], spec);
  if (const Field device = kernel["Device"]["Name"])
    spec.deviceName = device.text();
  if (const Field index = kernel["Device"]["DeviceId"])
    spec.deviceIndex = static_cast<int>(index.whole(0));
  if (const Field output = root["General"]["OutputFile"])
    spec.outputFile = output.text();
  spec.budget = readBudget(root["Budget"], spec.space.configurations().size());
  // A mistake in a size shows here, with the file's name.
  spec.shapeOf(spec.space.preferred());
  return spec;
}

} // namespace

Spec readSpec(const fs::path &path) {
  try {
    const Value document = readJsonFile(path);
    return specIn(Field(document), fs::absolute(path).lexically_normal().parent_path());
  } catch (const Error &error) {
    fail("{}: {}", path.string(), error.what());
  }
}

} // namespace hone::tune
