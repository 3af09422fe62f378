// Preloading does not reach a program that opens one of NVIDIA's libraries by its path and asks that handle
// for its calls, as Python's bindings do. So this library stands in front of dlsym too.

#include "redirect/real_calls.h"

#include <cstdio>
#include <dlfcn.h>
#include <unistd.h>

// A sanitizer's runtime calls dlsym before it can check anything, or serve the C library's string functions.
#define UNSANITIZED [[clang::disable_sanitizer_instrumentation]]

namespace hone {
namespace {

struct Library {
  const char *prefix, *soname;
  /// Whether the emulator has a library of that name. Otherwise this one wraps some of its calls.
  bool isEmulated = false;
};

/// The first prefix that matches counts.
constexpr Library libraries[] = {{"nvrtc", "libnvrtc.so.13"},
                                 {"nvJitLink", "libnvJitLink.so.13"},
                                 {"__nvJitLink", "libnvJitLink.so.13"},
                                 {"curand", "libcurand.so.10"},
                                 {"cublasLt", "libcublasLt.so.13", true},
                                 {"cublas", "libcublas.so.13", true}};

UNSANITIZED const Library *libraryOf(const char *name) {
  for (const Library &library : libraries)
    for (size_t index = 0; !library.prefix[index] || library.prefix[index] == name[index]; ++index)
      if (!library.prefix[index])
        return &library;
  return nullptr;
}

UNSANITIZED auto realDlsym() {
  static constinit decltype(&dlsym) known = nullptr;
  auto *found = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (!found) {
    found = reinterpret_cast<decltype(&dlsym)>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
    __atomic_store_n(&known, found, __ATOMIC_RELAXED);
  }
  return found;
}

/// The library may have been loaded for one plugin alone, where a global search does not look.
void *addressIn(const Library &library, const char *name) {
  void *handle = dlopen(library.soname, RTLD_LAZY | RTLD_NOLOAD);
  if (!handle)
    return nullptr;
  void *address = realDlsym()(handle, name);
  dlclose(handle);
  return address;
}

void *wrapped(const Library &library, const char *name) {
  void *next = realDlsym()(RTLD_NEXT, name);
  return next ? next : addressIn(library, name);
}

bool isInThisLibrary(const void *address) {
  Dl_info found{}, own{};
  return dladdr(address, &found) && dladdr(libraries, &own) && found.dli_fbase == own.dli_fbase;
}

/// What is to take the place of a call that `handle` has, or null.
void *replacementFor(void *handle, const Library &library, const char *name) {
  void *real = realDlsym()(handle, name);
  if (!real)
    return nullptr;
  if (library.isEmulated)
    return addressIn(library, name);
  // A second copy of the library must not get the first one's calls.
  void *wrapper = realDlsym()(RTLD_DEFAULT, name);
  return isInThisLibrary(wrapper) && real == wrapped(library, name) ? wrapper : nullptr;
}

} // namespace

void *realAddressOf(const char *name) {
  const Library &library = *libraryOf(name);
  if (void *address = wrapped(library, name))
    return address;
  dprintf(STDERR_FILENO, "hone: error: %s is called, but %s is not loaded\n", name, library.soname);
  _exit(1);
}

} // namespace hone

extern "C" [[gnu::visibility("default")]] UNSANITIZED void *dlsym(void *handle, const char *name) noexcept {
  if (const auto *library = handle != RTLD_NEXT && handle != RTLD_DEFAULT ? hone::libraryOf(name) : nullptr)
    if (void *address = hone::replacementFor(handle, *library, name))
      return address;
  // The result depends on the caller, whose return address a tail call leaves in place.
  [[clang::musttail]] return hone::realDlsym()(handle, name);
}
