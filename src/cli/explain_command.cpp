#include "cli/commands.h"
#include "cli/kernel_account.h"
#include "gpu/devices.h"
#include "gpu/installed_devices.h"
#include "gpu/register_fitting.h"
#include "protocol/messages.h"
#include "protocol/naming.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/process.h"
#include "support/scratch_folder.h"

#include <map>
#include <unistd.h>

namespace hone::cli {
namespace {

constexpr unsigned usualThreads = 256, usualMultiprocessors = 100;

gpu::ResourcesByFunction resourcesOf(const protocol::ModuleExplanation &module, unsigned arch) {
  const protocol::DeviceOptions options = protocol::decode<protocol::ModuleImage>(module.image).options;
  Words flags = options.ptxasOptions;
  if (module.relocatable)
    flags.emplace_back("--compile-only");
  const auto run = !module.relocatable && options.fitsRegisters() ? gpu::assembleToFit : gpu::assemble;
  return gpu::readCubinResources(run({module.kernels.front().summary.toolkitRoot}, module.ptx,
                                     "sm_" + options.machineCodeFor(arch), flags)
                                     .cubin);
}

struct Subject {
  const protocol::ModuleExplanation *module;
  const protocol::KernelExplanation *kernel;
};

/// The code for a later architecture, and that of a device link, takes the place of what came before.
std::vector<Subject> subjectsIn(const std::vector<protocol::ModuleExplanation> &modules,
                                const gpu::Device *gpu) {
  std::vector<Subject> subjects;
  std::map<std::pair<std::string, std::string>, size_t> places;
  for (const protocol::ModuleExplanation &module : modules)
    for (const protocol::KernelExplanation &kernel : module.kernels) {
      if (gpu && kernel.summary.arch > gpu->capability())
        continue;
      const auto [place, isNew] = places.try_emplace({kernel.summary.name, kernel.line}, subjects.size());
      (isNew ? subjects.emplace_back() : subjects[place->second]) = {&module, &kernel};
    }
  return subjects;
}

void print(const std::vector<protocol::ModuleExplanation> &modules, const ExplainSettings &settings,
           const gpu::Device *device) {
  std::vector<Subject> subjects = subjectsIn(modules, device);
  if (subjects.empty())
    fail("the sources have no kernel{}",
         device ? " for that GPU" : "; a template counts only where it is used");
  const size_t passedOver = std::erase_if(subjects, [&](const Subject &subject) {
    return settings.kernel.empty()
               ? subject.kernel->inToolkit
               : protocol::identifyEntry(subject.kernel->summary.name).name.find(settings.kernel) ==
                     std::string::npos;
  });
  if (subjects.empty() && !settings.kernel.empty())
    fail("no kernel has '{}' in its name", settings.kernel);

  std::map<const protocol::ModuleExplanation *, gpu::ResourcesByFunction> assembled;
  for (const auto &[module, kernel] : subjects) {
    const unsigned arch = device ? device->capability() : kernel->summary.arch;
    if (!assembled.contains(module))
      assembled[module] = resourcesOf(*module, arch);
    const auto resources = assembled[module].find(kernel->summary.name);
    if (resources == assembled[module].end()) // --entries has left it out.
      continue;
    const unsigned threads = settings.threads     ? settings.threads
                             : kernel->maxThreads ? kernel->maxThreads
                                                  : usualThreads;
    const std::string archName = fmt::format("sm_{}", arch);
    const gpu::Device *product = device ? device : gpu::findProduct(archName);
    fmt::print("{}\n", accountFor(*module, *kernel, resources->second,
                                  {gpu::architectureOf(arch),
                                   product ? fmt::format("the {}", product->product) : archName, threads,
                                   settings.dynamicSharedBytes,
                                   product ? product->multiprocessors : usualMultiprocessors}));
  }
  if (passedOver && settings.kernel.empty())
    fmt::print("Left out: {} of the toolkit's own. --kernel=TEXT explains those with TEXT in their names.\n",
               passedOver);
}

} // namespace

int explainCommand(const Request &request, const ExplainSettings &settings) {
  const gpu::Device *device = settings.gpu.empty() ? nullptr : &gpu::productNamed(settings.gpu);
  if (!request.firstSource())
    fail("nothing to explain; give CUDA sources");
  const ScratchFolder folder;
  const std::string file = folder.path() / "explanation";
  Words command = {installPrefix() / "bin/honecc", "--hone-explain=" + file};
  if (!request.choosesArchitecture() && device)
    command.push_back(fmt::format("-arch=sm_{}", device->capability()));
  else if (!request.choosesArchitecture() && !gpu::installedComputeCapabilities().empty())
    command.emplace_back("-arch=native");
  command.insert(command.end(), request.buildArguments.begin(), request.buildArguments.end());
  if (const int status = runProcess({.arguments = command, .descriptors = {{STDOUT_FILENO, STDERR_FILENO}}}))
    return status;
  if (!std::filesystem::exists(file))
    fail("these options compile nothing; remove --dryrun, --version or the like");
  print(protocol::decode<std::vector<protocol::ModuleExplanation>>(readFile(file)), settings, device);
  return 0;
}

} // namespace hone::cli
