#include "driver/whole_program.h"

#include "compiler/pipeline/link_pipeline.h"
#include "compiler/pipeline/pass_registry.h"
#include "driver/device_tools.h"
#include "driver/object_files.h"
#include "support/error.h"
#include "support/log.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/Endian.h>

namespace hone::driver {
namespace {

using llvm::StringRef;

struct Unit : protocol::LinkUnit {
  protocol::ModuleImage image;
  std::string imageDigest;
};

/// For each virtual architecture, by module id.
using Units = std::map<ArchitectureName, std::map<std::string, Unit>>;

ArchitectureName architectureNamed(const std::string &name) {
  size_t digits = 0;
  const auto capability = static_cast<unsigned>(std::stoul(name, &digits));
  return {capability, name.substr(digits)};
}

StringRef takeField(StringRef &records) {
  if (records.size() < sizeof(uint64_t))
    fail("an object's bitcode is cut short");
  const StringRef field = records.substr(sizeof(uint64_t), llvm::support::endian::read64le(records.data()));
  records = records.drop_front(sizeof(uint64_t) + field.size());
  return field;
}

Units readUnits(const Arguments &files, const std::set<std::string> &moduleIds) {
  Units units;
  forEachObject(files, [&](const llvm::object::ObjectFile &object) {
    for (StringRef records = sectionOf(object, protocol::linkSection); !records.empty();) {
      auto description = protocol::decode<protocol::LinkUnit>(takeField(records));
      const StringRef image = takeField(records);
      if (!moduleIds.contains(description.moduleId))
        continue;
      Unit unit{std::move(description), protocol::decode<protocol::ModuleImage>(image),
                protocol::digestOfImage(image)};
      auto &slot = units[architectureNamed(unit.image.options.arch)][unit.moduleId];
      slot = std::move(unit);
    }
  });
  return units;
}

bool asksForReport(const std::string &ptxasOption) {
  return ptxasOption == "-v" || ptxasOption == "--verbose";
}

protocol::DeviceOptions optionsOf(const Unit &unit) {
  protocol::DeviceOptions options = unit.image.options;
  options.flushToZero = unit.flushToZero;
  options.specialize = unit.specialize;
  std::erase_if(options.ptxasOptions, asksForReport);
  return options;
}

/// Throws the reason if one module cannot do what each of the objects asked for.
void checkJoinable(const Build &build, const Units &units, const std::set<std::string> &moduleIds) {
  if (units.empty())
    fail("no object holds bitcode");
  for (const auto &[architecture, group] : units) {
    for (const std::string &id : moduleIds)
      if (!group.contains(id))
        fail("{} has no bitcode for compute_{}", id, architecture.name());
    const protocol::DeviceOptions first = optionsOf(group.begin()->second);
    if (first.disabledPasses.contains(pipeline::linkPassName) ||
        build.options.device.disabledPasses.contains(pipeline::linkPassName))
      fail("--hone-disable={} was given", pipeline::linkPassName);
    for (const auto &[id, unit] : group)
      if (const protocol::DeviceOptions other = optionsOf(unit);
          std::tie(other.flushToZero, other.specialize, other.reordersAtomics, other.ptxasOptions,
                   other.disabledPasses) != std::tie(first.flushToZero, first.specialize,
                                                     first.reordersAtomics, first.ptxasOptions,
                                                     first.disabledPasses))
        fail("the objects differ in -ftz, -fmad, -lineinfo, -maxrregcount, -Xptxas or Hone's own options");
  }
}

bool gainsFromJoining(const Units &units) {
  for (const auto &[architecture, group] : units) {
    std::set<std::string_view> kernels;
    for (const auto &[id, unit] : group)
      if (unit.hasOpenCalls || llvm::any_of(unit.sharedKernels, [&](const std::string &name) {
            return !kernels.insert(name).second;
          }))
        return true;
  }
  return false;
}

/// The virtual architecture that the objects' machine code for `real` comes from, or else the newest that can
/// serve.
ArchitectureName sourceFor(const ArchitectureName &real, const Units &units) {
  std::optional<ArchitectureName> source;
  for (const auto &[architecture, group] : llvm::reverse(units)) {
    if (llvm::is_contained(group.begin()->second.machineCode, real.name()))
      return architecture;
    if (!source && (architecture == real || (architecture.suffix.empty() && architecture <= real)))
      source = architecture;
  }
  if (!source)
    fail("no bitcode suits sm_{}", real.name());
  return *source;
}

WholeProgram join(const Build &build, const Units &units,
                  const std::set<ArchitectureName> &realArchitectures) {
  WholeProgram program;
  for (const auto &[architecture, group] : units) {
    protocol::DeviceOptions options = optionsOf(group.begin()->second);
    options.specialize &= build.options.device.specialize;
    options.virtualCalls = build.options.device.virtualCalls;
    llvm::copy_if(build.options.device.ptxasOptions, std::back_inserter(options.ptxasOptions), asksForReport);
    const auto members = llvm::make_second_range(group);
    const auto images = llvm::map_to_vector<0>(members, [](const Unit &unit) { return unit.image; });

    build.announce({"(in-process)", "-dlto", "-arch", "compute_" + architecture.name()});
    pipeline::DeviceCode code = pipeline::linkDevice(images, options, build.toolkit.root);
    build.noteExplanation(code);
    build.keep(fmt::format("a_dlink.compute_{}.ptx", architecture.name()), code.ptx);
    std::set<ArchitectureName> reals = realArchitectures;
    std::erase_if(reals,
                  [&](const ArchitectureName &real) { return sourceFor(real, units) != architecture; });
    options.relocatable = false;
    llvm::append_range(program.images,
                       assembleForProgram(build, options, code.ptx, reals,
                                          llvm::any_of(members, [](const Unit &unit) { return unit.ptx; })));
    if (!options.ptxasOptions.empty())
      program.fatbinFlags = {driverOptionsFlag(options)};

    host::LinkedKernels &linked = program.kernels.emplace_back(std::move(code.image.bitcode));
    for (const Unit &unit : members)
      for (const std::string &kernel : unit.kernels)
        if (const auto summary = code.image.summaries.find(kernel); summary != code.image.summaries.end())
          linked.kernels.push_back({unit.imageDigest, kernel, summary->second});
  }
  return program;
}

/// nvlink keeps any one copy of a template kernel. Ours is sure to be it unless an object that we cannot read
/// names the kernel too. (The runtime sees for itself if several of ours do.)
host::LinkedKernels confirmSharedKernels(const Arguments &files, const Units &units) {
  std::vector<host::LinkedKernel> kernels;
  for (const auto &[architecture, group] : units)
    for (const auto &[id, unit] : group)
      for (const std::string &kernel : unit.sharedKernels)
        if (unit.specialize)
          kernels.push_back({unit.imageDigest, kernel});
  if (kernels.empty())
    return {};
  forEachObject(files, [&](const llvm::object::ObjectFile &object) {
    if (!holdsRelocatableCode(object))
      return;
    StringRef records = sectionOf(object, protocol::linkSection);
    if (records.empty() || !protocol::decode<protocol::LinkUnit>(takeField(records)).specialize)
      std::erase_if(kernels, [&](const auto &kernel) { return object.getData().contains(kernel.name); });
  });
  return {.kernels = std::move(kernels)};
}

} // namespace

WholeProgram optimizeAcrossFiles(const Build &build, const Arguments &files,
                                 const std::set<std::string> &moduleIds,
                                 const std::set<ArchitectureName> &realArchitectures) {
  Units units;
  try {
    units = readUnits(files, moduleIds);
    checkJoinable(build, units, moduleIds);
    if (!build.options.device.linkTimeOptimization && !gainsFromJoining(units))
      fail("no kernel calls into another file");
    return join(build, units, realArchitectures);
  } catch (const Error &error) {
    // nvlink has already made a program that works.
    log("not optimising across files: {}", error.what());
    return {.kernels = {confirmSharedKernels(files, units)}};
  }
}

} // namespace hone::driver
