#include "driver/object_files.h"

#include "dialect/marks.h"

#include <fmt/format.h>
#include <llvm/Object/Archive.h>

namespace hone::driver {
namespace fs = std::filesystem;
namespace {

using namespace llvm;

/// The archive that the linker would take for -l`name`; nothing if a shared library comes first.
std::optional<std::string> findStaticLibrary(StringRef name, const Arguments &flags) {
  for (StringRef folder : flags) {
    if (!folder.consume_front("-L"))
      continue;
    const bool exact = name.starts_with(':');
    const std::string stem =
        fmt::format("{}/{}{}", folder.str(), exact ? "" : "lib", name.substr(exact).str());
    std::error_code ignored;
    if (!exact && fs::exists(stem + ".so", ignored))
      break;
    if (std::string path = exact ? stem : stem + ".a"; fs::exists(path, ignored))
      return path;
  }
  return std::nullopt;
}

bool isSharedLibrary(const fs::path &path) {
  return path.extension() == ".so" || StringRef(path.filename().native()).contains(".so.");
}

/// Whether it is an object file that neither holds device code nor can load any.
bool isHostObject(const Input &input) {
  const auto file = expectedToOptional(object::ObjectFile::createObjectFile(input.path));
  if (!file || !file->getBinary()->isRelocatableObject())
    return false;
  return none_of(file->getBinary()->symbols(), [](const object::SymbolRef &symbol) {
    const StringRef name = expectedToOptional(symbol.getName()).value_or("");
    // An object for GCC's link-time optimiser keeps its symbols to itself.
    return name.starts_with("__cudaRegister") || name == "__gnu_lto_slim" ||
           any_of(dialect::marks::codeLoaders, [&](StringRef start) { return name.starts_with(start); });
  });
}

} // namespace

Arguments staticInputs(const Build &build, const Arguments &inputs) {
  Arguments files = inputs, flags = build.options.libraries;
  append(flags, build.toolkitLibraryFlags());
  for (StringRef library : flags)
    if (library.consume_front("-l") && library != "cudadevrt")
      if (const auto path = findStaticLibrary(library, flags); path && !is_contained(files, *path))
        files.push_back(*path);
  std::erase_if(files, isSharedLibrary);
  return files;
}

bool linksOneModule(const Build &build) {
  const Options &options = build.options;
  const auto isPlainLibrary = [](StringRef flag) {
    return flag.starts_with("-L") ||
           is_contained({"-lm", "-lpthread", "-lrt", "-lgomp", "-lcudart", "-lcudart_static", "-lcublas",
                         "-lcufft", "-lcurand", "-lcusolver", "-lcusparse"},
                        flag);
  };
  const auto mayAddCode = [](StringRef flag) {
    return !flag.starts_with("-") || flag.starts_with("-l") || flag.starts_with("-Wl,") || flag == "-shared";
  };
  const auto isCuda = [](const Input &input) { return input.language == Language::Cuda; };
  return options.goal <= Goal::Run && !options.shared && !options.device.relocatable &&
         count_if(options.inputs, isCuda) == 1 &&
         all_of(options.inputs, [&](const Input &input) { return isCuda(input) || isHostObject(input); }) &&
         all_of(options.libraries, isPlainLibrary) && options.linkerFlags.empty() &&
         none_of(options.forwardedLinkFlags, mayAddCode) && none_of(options.hostFlags, mayAddCode);
}

void forEachObject(const Arguments &files, function_ref<void(const object::ObjectFile &)> visit) {
  for (const std::string &file : files) {
    const auto binary = expectedToOptional(object::createBinary(file));
    if (!binary)
      continue;
    if (const auto *object = dyn_cast<object::ObjectFile>(binary->getBinary())) {
      visit(*object);
    } else if (const auto *archive = dyn_cast<object::Archive>(binary->getBinary())) {
      llvm::Error error = llvm::Error::success();
      for (const object::Archive::Child &child : archive->children(error))
        if (const auto member = expectedToOptional(child.getAsBinary()))
          if (const auto *object = dyn_cast<object::ObjectFile>(member->get()))
            visit(*object);
      consumeError(std::move(error));
    }
  }
}

StringRef sectionOf(const object::ObjectFile &object, StringRef name) {
  for (const object::SectionRef &section : object.sections())
    if (expectedToOptional(section.getName()) == name)
      return expectedToOptional(section.getContents()).value_or("");
  return {};
}

} // namespace hone::driver
