// Preloading does not reach a program that opens one of NVIDIA's libraries by its path and asks that handle
// for its calls, as Python's bindings do. So this library stands in front of dlopen and dlsym too. What those
// do depends on their caller, whose return address a tail call leaves in place.

#include "emulator/preload/real_calls.h"

#include <cstdio>
#include <dlfcn.h>
#include <string_view>
#include <unistd.h>

namespace hone::emulator {
namespace {

struct WrappedLibrary {
  const char *prefix, *soname;
};

constexpr WrappedLibrary wrappedLibraries[] = {{"nvrtc", "libnvrtc.so.13"},
                                               {"nvJitLink", "libnvJitLink.so.13"},
                                               {"__nvJitLink", "libnvJitLink.so.13"},
                                               {"curand", "libcurand.so.10"}};

constexpr std::string_view emulatedLibraries[] = {"libcudart.so.13",
#if HONE_EMULATES_CUBLAS
                                                  "libcublas.so.13", "libcublasLt.so.13"
#endif
};

const WrappedLibrary *libraryOf(std::string_view call) {
  for (const WrappedLibrary &library : wrappedLibraries)
    if (call.starts_with(library.prefix))
      return &library;
  return nullptr;
}

auto realDlsym() {
  static constinit decltype(&dlsym) known = nullptr;
  auto *found = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (!found) {
    found = reinterpret_cast<decltype(&dlsym)>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
    __atomic_store_n(&known, found, __ATOMIC_RELAXED);
  }
  return found;
}

/// Null if the library is not loaded.
void *realAddressIn(const WrappedLibrary &library, const char *name) {
  void *address = realDlsym()(RTLD_NEXT, name);
  // The library may have been loaded for one plugin alone, where that search does not look.
  if (void *handle = address ? nullptr : dlopen(library.soname, RTLD_LAZY | RTLD_NOLOAD)) {
    address = realDlsym()(handle, name);
    dlclose(handle);
  }
  return address;
}

/// This library's form of a call that `handle` has, or null.
void *wrapperFor(void *handle, const WrappedLibrary &library, const char *name) {
  void *wrapper = realDlsym()(RTLD_DEFAULT, name), *real = realDlsym()(handle, name);
  Dl_info found{}, own{};
  const bool isOwn = dladdr(wrapper, &found) && dladdr(&library, &own) && found.dli_fbase == own.dli_fbase;
  // A second copy or another version of the library must not get the first one's calls.
  return isOwn && real && real == realAddressIn(library, name) ? wrapper : nullptr;
}

/// The emulator's library for a path such as lib/libcublas.so or libcublas.so.13.1.0.3, or else that path.
const char *emulatedFormOf(const char *path) {
  std::string_view file = path ? path : "";
  file.remove_prefix(file.rfind('/') + 1);
  for (const std::string_view soname : emulatedLibraries)
    if (file.starts_with(soname) || (file.ends_with(".so") && soname.starts_with(file)))
      return soname.data();
  return path;
}

} // namespace

void *realAddressOf(const char *name) {
  const WrappedLibrary &library = *libraryOf(name);
  if (void *address = realAddressIn(library, name))
    return address;
  dprintf(STDERR_FILENO, "hone: error: %s is called, but %s is not loaded\n", name, library.soname);
  _exit(1);
}

} // namespace hone::emulator

extern "C" [[gnu::visibility("default")]] void *dlopen(const char *path, int flags) noexcept {
  auto *real = reinterpret_cast<decltype(&dlopen)>(hone::emulator::realDlsym()(RTLD_NEXT, "dlopen"));
  [[clang::musttail]] return real(hone::emulator::emulatedFormOf(path), flags);
}

extern "C" [[gnu::visibility("default")]] void *dlsym(void *handle, const char *name) noexcept {
  // A sanitizer's runtime asks with these two handles before it can serve the C library's string functions.
  if (const auto *library =
          handle != RTLD_NEXT && handle != RTLD_DEFAULT ? hone::emulator::libraryOf(name) : nullptr)
    if (void *wrapper = hone::emulator::wrapperFor(handle, *library, name))
      return wrapper;
  [[clang::musttail]] return hone::emulator::realDlsym()(handle, name);
}
