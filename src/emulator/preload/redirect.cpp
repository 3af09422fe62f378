// A static CUDA runtime or cuBLAS is beyond the reach of the dynamic loader. This library is preloaded just
// before the emulator. Before any constructor runs, it finds such libraries by their symbols, in the program
// and the libraries that it starts with, and turns each entry point into a jump to the emulator's. Only
// memory changes.

#include <array>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <span>
#include <string_view>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

extern "C" [[gnu::weak]] void __tsan_init();

namespace hone::emulator {
namespace {

constexpr const char *runtimeName = "libcudart.so.13";
constexpr const char *registrationName = "__cudaRegisterFatBinary";

bool isOfRuntime(std::string_view name) { return name.starts_with("cuda") || name.starts_with("__cuda"); }

/// Each of the emulator's libraries gives its calls its own name as their version.
void *emulatorEntry(const char *name) {
  const char *blasName =
      std::string_view(name).starts_with("cublasLt") ? "libcublasLt.so.13" : "libcublas.so.13";
  return dlvsym(RTLD_NEXT, name, isOfRuntime(name) ? runtimeName : blasName);
}

/// The loader does not know that a library with a static runtime needs the emulator's constructors before its
/// own.
void **startAndRegister(void *fatbin) {
  dlopen(runtimeName, RTLD_LAZY | RTLD_NOLOAD);
  return reinterpret_cast<decltype(&startAndRegister)>(emulatorEntry(registrationName))(fatbin);
}

/// The full symbol table of a file, which the loader does not map. Empty if the file is stripped or damaged.
class SymbolTable {
public:
  explicit SymbolTable(const char *path) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (struct stat status{}; descriptor >= 0 && fstat(descriptor, &status) == 0)
      if (void *start = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
          start != MAP_FAILED)
        file_ = {static_cast<char *>(start), static_cast<size_t>(status.st_size)};
    if (descriptor >= 0)
      close(descriptor);
    const auto header = part<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr));
    if (header.empty())
      return;
    const auto sections = part<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
    for (const Elf64_Shdr &section : sections)
      if (section.sh_type == SHT_SYMTAB && section.sh_link < sections.size()) {
        symbols_ = part<Elf64_Sym>(section.sh_offset, section.sh_size);
        names_ = part<char>(sections[section.sh_link].sh_offset, sections[section.sh_link].sh_size);
      }
  }
  ~SymbolTable() {
    if (!file_.empty())
      munmap(file_.data(), file_.size());
  }
  SymbolTable(const SymbolTable &) = delete;
  SymbolTable &operator=(const SymbolTable &) = delete;

  /// Calls `visit(name, symbol)`.
  void forEachFunction(const auto &visit) const {
    if (names_.empty() || names_.back() != '\0')
      return;
    for (const Elf64_Sym &symbol : symbols_)
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
          symbol.st_name < names_.size())
        visit(&names_[symbol.st_name], symbol);
  }

private:
  template <class T> std::span<const T> part(size_t offset, size_t bytes) const {
    if (offset > file_.size() || bytes > file_.size() - offset)
      return {};
    return {reinterpret_cast<const T *>(file_.data() + offset), bytes / sizeof(T)};
  }

  std::span<char> file_;
  std::span<const Elf64_Sym> symbols_;
  std::span<const char> names_;
};

/// A static runtime's functions are hidden, while the emulator, and any tool that stands in front of it,
/// export theirs. A static cuBLAS's need not be, but the loader then leads a library's own calls to the
/// emulator.
bool isOfStaticLibrary(std::string_view name, const Elf64_Sym &symbol, bool isInProgram) {
  const bool isHidden =
      ELF64_ST_BIND(symbol.st_info) == STB_LOCAL || ELF64_ST_VISIBILITY(symbol.st_other) == STV_HIDDEN;
  return isOfRuntime(name) ? isHidden : name.starts_with("cublas") && (isHidden || isInProgram);
}

[[noreturn]] void giveUp(const char *path, bool hasRuntime, const char *why) {
  dprintf(STDERR_FILENO, "hone: error: cannot replace the static %s in %s: %s; link it with %s\n",
          hasRuntime ? "CUDA runtime" : "cuBLAS", path, why, hasRuntime ? "-cudart shared" : "-lcublas");
  _exit(1);
}

/// Returns whether the system allows it.
bool protectCode(const dl_phdr_info &module, int access) {
  for (const Elf64_Phdr &segment : std::span(module.dlpi_phdr, module.dlpi_phnum))
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X)) {
      const uintptr_t start = module.dlpi_addr + segment.p_vaddr, slack = start % getpagesize();
      if (mprotect(reinterpret_cast<void *>(start - slack), segment.p_memsz + slack, access) != 0)
        return false;
    }
  return true;
}

int redirectModule(dl_phdr_info *module, size_t, void *) {
  const bool isProgram = !*module->dlpi_name;
  const char *path = isProgram ? "/proc/self/exe" : module->dlpi_name;
  const SymbolTable table(path);
  bool hasRuntime = false, isOfCuda13 = false, hasCublas = false;
  table.forEachFunction([&](std::string_view name, const Elf64_Sym &symbol) {
    if (!isOfStaticLibrary(name, symbol, isProgram))
      return;
    hasRuntime |= name == registrationName;
    isOfCuda13 |= name == "cudaMemDiscardBatchAsync";
    hasCublas |= name == "cublasCreate_v2" || name == "cublasLtCreate";
  });
  if (!hasRuntime && !hasCublas)
    return 0;
  if (hasRuntime && !isOfCuda13)
    giveUp(path, hasRuntime, "it is older than CUDA 13");
  if (!protectCode(*module, PROT_READ | PROT_WRITE))
    giveUp(path, hasRuntime, "the system forbids changing code");
  table.forEachFunction([&](const char *name, const Elf64_Sym &symbol) {
    if (!isOfStaticLibrary(name, symbol, isProgram) || !(isOfRuntime(name) ? hasRuntime : hasCublas))
      return;
    const void *target = std::strcmp(name, registrationName) ? emulatorEntry(name)
                                                             : reinterpret_cast<void *>(startAndRegister);
    if (!target)
      return;
    // movabs $target, %rax; jmp *%rax. No entry point is variadic, so %rax is free.
    std::array<unsigned char, 12> jump = {0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xe0};
    std::memcpy(&jump[2], static_cast<const void *>(&target), sizeof target);
    // NVIDIA's functions start at multiples of 16, so a shorter one is followed by padding.
    if (symbol.st_size < jump.size() && symbol.st_value % 16 != 0)
      giveUp(path, isOfRuntime(name), "one of its functions is too short");
    std::memcpy(reinterpret_cast<void *>(module->dlpi_addr + symbol.st_value), jump.data(), jump.size());
  });
  if (!protectCode(*module, PROT_READ | PROT_EXEC))
    giveUp(path, hasRuntime, "the system forbids changing code");
  return 0;
}

[[gnu::constructor]] void redirectStaticLibraries() {
  // The thread sanitizer intercepts the calls below, and crashes in them unless it has started.
  if (__tsan_init)
    __tsan_init();
  if (emulatorEntry(registrationName))
    dl_iterate_phdr(redirectModule, nullptr);
}

} // namespace
} // namespace hone::emulator
