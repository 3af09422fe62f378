#include "driver/link_stub.h"

#include "driver/clang_arguments.h"
#include "driver/device_tools.h"

#include <fmt/format.h>

namespace hone::driver {

std::string compileLinkStub(Build &build, std::string_view stub, std::span<const gpu::FatbinImage> images,
                            Arguments fatbinFlags, const std::string &macro,
                            const Frontend::ModuleStep &prepare) {
  const std::string fatbin = build.temporary("fatbin.c");
  fatbinFlags.push_back("--embedded-fatbin=" + fatbin);
  runFatbinary(build, images, fatbinFlags);

  Arguments arguments = plainCxxArguments(build, build.toolkit.tool("crt") / stub);
  append(arguments, {fmt::format("-DFATBINFILE=\"{}\"", fatbin), "-D" + macro, "-D__NV_EXTRA_INITIALIZATION=",
                     "-D__NV_EXTRA_FINALIZATION=", "-D__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__"});
  return build.announce({"(in-process)"}, arguments) ? Frontend(build.options).compile(arguments, prepare)
                                                     : "";
}

std::string compileRelocatableStub(Build &build, std::span<const gpu::FatbinImage> images,
                                   const std::string &source) {
  return compileLinkStub(build, "prelink.stub", images, fatbinFlagsFor(build.options, source),
                         "__NV_MODULE_ID=_" + unitIdentity(build, source), [](llvm::Module &) {});
}

} // namespace hone::driver
