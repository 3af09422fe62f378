// Host code that Clang has instrumented for --coverage calls LLVM's runtime, but a link line that works for
// nvcc has GCC's. honecc links these calls into such an object. They write .gcda files as gcov reads them.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace {

using Action = void (*)();

struct Object {
  Action write, reset;
  Object *next;
};

constexpr uint32_t dataMagic = 0x67636461, summaryTag = 0xa1000000, functionTag = 0x01000000,
                   countersTag = 0x01a10000;
/// From this version on, "B2" for GCC 12, the header has a checksum, and lengths count bytes and not words.
constexpr uint32_t firstWithBytes = 'B' << 24 | '2' << 16;

Object *objects;

/// The file that is being written. An earlier run's has the same layout, so counts are added in place.
int file = -1;
off_t position;
uint32_t lengthOfWord;

template <class Number> void put(Number number) {
  if (pwrite(file, &number, sizeof number, position) == sizeof number)
    position += sizeof number;
}

template <class Number> void add(Number number) {
  Number earlier = 0;
  put(pread(file, &earlier, sizeof earlier, position) == sizeof earlier ? earlier + number : number);
}

void beginRecord(uint32_t tag, uint32_t words) {
  put(tag);
  put(words * lengthOfWord);
}

/// Heeds GCC's variables for a program that runs elsewhere than it was built.
int openCounts(const char *name) {
  const char *prefix = secure_getenv("GCOV_PREFIX"), *strip = secure_getenv("GCOV_PREFIX_STRIP");
  for (long folders = strip ? std::strtol(strip, nullptr, 10) : 0; folders > 0 && std::strchr(name + 1, '/');
       --folders)
    name = std::strchr(name + 1, '/');
  char path[PATH_MAX];
  std::snprintf(path, sizeof path, "%s%s", prefix ? prefix : strip ? "." : "", name);
  for (char *slash = path; (slash = std::strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0777);
    *slash = '/';
  }
  const int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0)
    std::fprintf(stderr, "profiling: cannot open %s\n", path);
  return descriptor;
}

} // namespace

extern "C" {

void llvm_gcda_start_file(const char *name, uint32_t version, uint32_t stamp) {
  file = openCounts(name);
  flock(file, LOCK_EX);
  const uint32_t header[] = {dataMagic, version, stamp};
  uint32_t earlier[3] = {};
  const bool isOfThisBuild = pread(file, earlier, sizeof earlier, 0) == sizeof earlier &&
                             std::memcmp(earlier, header, sizeof header) == 0;
  if (!isOfThisBuild)
    static_cast<void>(!ftruncate(file, 0));
  position = 0;
  for (const uint32_t word : header)
    put(word);
  lengthOfWord = version >= firstWithBytes ? 4 : 1;
  if (version >= firstWithBytes)
    put(stamp);
  beginRecord(summaryTag, 2);
  add(uint32_t{1}); // Runs.
  put(uint32_t{0}); // The largest count, which only optimisers read.
}

void llvm_gcda_emit_function(uint32_t identity, uint32_t lineChecksum, uint32_t graphChecksum) {
  beginRecord(functionTag, 3);
  put(identity);
  put(lineChecksum);
  put(graphChecksum);
}

void llvm_gcda_emit_arcs(uint32_t count, const uint64_t *counters) {
  beginRecord(countersTag, 2 * count);
  for (uint32_t arc = 0; arc < count; ++arc)
    add(counters[arc]);
}

void llvm_gcda_summary_info() {}

void llvm_gcda_end_file() {
  put(uint32_t{0});
  close(file);
}

void llvm_writeout_files() {
  for (const Object *object = objects; object; object = object->next)
    object->write();
}

void llvm_reset_counters() {
  for (const Object *object = objects; object; object = object->next)
    object->reset();
}

void llvm_gcov_init(Action write, Action reset) {
  auto *object = static_cast<Object *>(std::malloc(sizeof(Object)));
  if (!object)
    return;
  if (!objects)
    std::atexit(llvm_writeout_files);
  *object = {write, reset, objects};
  objects = object;
}

} // extern "C"
