// Loads a library, runs its two programs and unloads it, twice.
#include <dlfcn.h>
#include <initializer_list>

int main(int, char **argv) {
  for (int round = 0; round < 2; ++round) {
    void *library = dlopen(argv[1], RTLD_NOW);
    for (const char *name : {"_Z5firstiPPc", "_Z6secondiPPc"})
      if (!library || reinterpret_cast<int (*)(int, char **)>(dlsym(library, name))(1, argv) != 0)
        return 1;
    dlclose(library);
  }
}
