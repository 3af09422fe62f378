#include "driver/device_source.h"

#include "driver/device_tools.h"
#include "driver/link_stub.h"
#include "support/error.h"

namespace hone::driver {
namespace {

std::vector<gpu::FatbinImage> imagesOf(const Build &build, const Input &input) {
  const std::string contents = build.read(input.path);
  std::vector<gpu::FatbinImage> images;
  for (const CodeTarget &target : build.targets) {
    for (const ArchitectureName &real : target.machineCode)
      images.push_back({gpu::FatbinImage::Kind::Cubin, real.name(),
                        input.language == Language::Cubin ? contents : runPtxas(build, real, contents)});
    if (input.language == Language::Ptx && target.ptx)
      images.push_back({gpu::FatbinImage::Kind::Ptx, target.virtualArchitecture.name(), contents});
  }
  return images;
}

std::string produce(Build &build, const Input &input, Goal goal) {
  const std::vector<gpu::FatbinImage> images = imagesOf(build, input);
  const auto isCubin = [](const gpu::FatbinImage &image) {
    return image.kind == gpu::FatbinImage::Kind::Cubin;
  };
  if ((goal == Goal::Cubin || input.language == Language::Cubin) &&
      std::ranges::count_if(images, isCubin) != 1)
    fail("a cubin is for exactly one real architecture; give one -arch=sm_NN");
  if (goal == Goal::Cubin)
    return std::ranges::find_if(images, isCubin)->contents;
  if (goal == Goal::Fatbin)
    return runFatbinary(build, images, fatbinFlagsFor(build.options, input.path));
  return compileRelocatableStub(build, images, input.path);
}

} // namespace

void compileDeviceSource(Build &build, const Compilation &compilation) {
  build.write(compilation.output, produce(build, compilation.input, compilation.goal));
}

} // namespace hone::driver
