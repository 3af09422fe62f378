#include "world.h"

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

constexpr size_t bufferSize = size_t{2} * rows * columns, quadsSize = size_t{4} * columns, totalsSize = 8;
constexpr size_t wordsSize = 2 * bufferSize + quadsSize + totalsSize;
constexpr size_t stripes = 7;

unsigned draw(unsigned &seed) {
  seed = seed * 1664525 + 1013904223;
  return seed ^ seed >> 16;
}

template <class T> std::vector<T> download(const T *from, size_t count) {
  std::vector<T> values(count);
  device::copy(values.data(), from, count * sizeof(T));
  return values;
}

unsigned digest(unsigned hash, const void *buffer, size_t count) {
  for (const unsigned word : download(static_cast<const unsigned *>(buffer), count))
    hash = (hash ^ hash >> 15) * 1000003 + word;
  return hash;
}

/// No kernel writes it, so all programs share one.
const unsigned *sharedSource() {
  static const unsigned *const source = [] {
    std::vector<unsigned> values(sourceSize);
    unsigned seed = 1;
    for (unsigned &value : values)
      value = draw(seed);
    void *memory = device::allocate(sourceSize * sizeof(unsigned));
    device::copy(memory, values.data(), sourceSize * sizeof(unsigned));
    return static_cast<unsigned *>(memory);
  }();
  return source;
}

} // namespace

struct World::State {
  unsigned next() { return draw(seed); }

  template <class T> T *reserve(size_t count) {
    return static_cast<T *>(owned.emplace_back(device::allocate(count * sizeof(T))));
  }

  template <class T, class Make> T *fill(T *buffer, size_t count, Make make) {
    std::vector<T> values(count);
    for (T &value : values)
      value = static_cast<T>(make());
    device::copy(buffer, values.data(), count * sizeof(T));
    return buffer;
  }

  template <class T, class Make> T *create(size_t count, Make make) {
    return fill(reserve<T>(count), count, make);
  }

  int small() { return static_cast<int>(next() % 8); }
  int letter() { return static_cast<int>(next() % letters) - 1; }
  float fraction() { return static_cast<float>(next() % 1000) / 1000; }

  const char *name;
  unsigned seed;
  unsigned letters;
  std::vector<void *> owned{};
  int *linked = nullptr;
  int numbers[tableSize]{};
  unsigned notes = 0;
  bool hasLaunched = false, wasRefused = false;
};

World::World(const char *name, unsigned seed, bool pooled, int textElementSize, int letters)
    : state_(new State{name, seed, static_cast<unsigned>(letters)}) {
  State &s = *state_;
  const auto word = [&] { return s.next(); };
  const auto letter = [&] { return s.letter(); };
  unsigned *pool = pooled ? s.reserve<unsigned>(wordsSize + bufferSize + size_t{2} * tableSize) : nullptr;
  const auto carve = [&](size_t count) -> void * {
    return pooled ? (pool += count) - count : s.reserve<unsigned>(count);
  };
  words = s.fill(static_cast<unsigned *>(carve(bufferSize)), bufferSize, word);
  tables = s.fill(static_cast<int *>(carve(size_t{2} * tableSize)), size_t{2} * tableSize,
                  [&] { return s.small(); });
  wide = s.fill(static_cast<unsigned *>(carve(bufferSize)), bufferSize, word);
  reals = s.fill(static_cast<float *>(carve(bufferSize)), bufferSize, [&] { return s.fraction(); });
  v.quads = reinterpret_cast<Quad *>(s.fill(static_cast<unsigned *>(carve(quadsSize)), quadsSize, word));
  v.totals = s.fill(static_cast<unsigned *>(carve(totalsSize)), totalsSize, word);

  v.out = words, v.in = words + bufferSize / 2;
  v.outReal = reals, v.inReal = reals + bufferSize / 2;
  v.wideOut = wide, v.wideIn = wide + bufferSize / 2;
  v.raw = s.create<float>(columns, [] { return 1; });
  v.source = sharedSource();
  v.spare = s.create<unsigned>(columns, word);
  v.distance = v.spare - v.out;
  v.tags = s.create<const void *>(columns, [] { return nullptr; });
  v.flags = s.create<unsigned char>(tableSize, [&] { return s.next() % 3 ? s.next() | 2 : 0; });
  v.size = 170 + static_cast<int>(s.next() % 30);
  const size_t skip = s.next() % 4, length = skip + v.size;
  v.text = textElementSize == 1   ? static_cast<void *>(s.create<signed char>(length, letter) + skip)
           : textElementSize == 2 ? static_cast<void *>(s.create<short>(length, letter) + skip)
                                  : s.create<int>(length, letter) + skip;
  v.patterns = s.create<signed char>(skip + patternSize, letter) + skip;
  v.table = tables;
  s.linked = s.create<int>(size_t{2} * tableSize, [&] { return s.small(); });
  const int *link = s.linked + size_t{2} * tableSize;
  v.links = s.create<const int *>(2, [&] { return link -= tableSize; });
  v.objects = s.reserve<void *>(columns + sharedObjects);
  v.n = 5, v.m = 7, v.count = columns, v.divisor = 3, v.seed = seed, v.big = 11;
  v.extents[0] = 2, v.extents[1] = 3, v.extents[2] = 5;
  v.scale = 0.5F, v.wild = 3;
  v.tiny = -128, v.brief = 65535, v.limit = 2147483640;
}

World::~World() {
  for (void *memory : state_->owned)
    device::release(memory);
  delete state_;
}

unsigned World::random() { return state_->next(); }

void World::note(unsigned value) { state_->notes = state_->notes * 1000003 + value; }

const int *World::numbers() {
  for (int &number : state_->numbers)
    number = state_->small();
  return state_->numbers;
}

void World::changeTable() { device::copy(v.table, numbers(), tableSize * sizeof(int)); }

void World::changeTableAt(int index) {
  const int changed = (download(v.table + index, 1)[0] + 1) % 8;
  device::copy(v.table + index, &changed, sizeof changed);
}

void World::changeLinked() { device::copy(state_->linked, numbers(), tableSize * sizeof(int)); }

void World::changePatternAt(int index) {
  const signed char changed = download(v.patterns + index, 1)[0] == 0 ? -1 : 0;
  device::copy(v.patterns + index, &changed, 1);
}

bool World::prepare() {
  v.edge = v.n ? state_->create<float>(v.n, [&] { return state_->fraction(); }) : nullptr;
  return !state_->hasLaunched || !std::getenv("ONLY_FIRST");
}

CUstream_st *World::begin() {
  // CUDA loads a kernel at its first launch, and `eager` and `verify` at any. Each waits for the device.
  const char *setting = std::getenv("HONE_SPECIALIZE");
  const std::string_view mode = setting ? setting : "";
  const bool loads = !state_->hasLaunched || mode == "eager" || mode == "verify";
  const bool waits = route == Route::besideWait || route == Route::behindWait;
  state_->hasLaunched = true;
  return device::beginLaunch(loads && waits ? Route::stream : route, v.table, tableSize * sizeof(int));
}

void World::end() {
  state_->wasRefused = !device::endLaunch();
  route = Route::plain;
}

void World::print(unsigned variable) {
  if (state_->wasRefused) {
    std::printf("%s is refused\n", state_->name);
    return;
  }
  unsigned integers = digest(variable + state_->notes, words, bufferSize);
  integers = digest(digest(integers, wide, bufferSize), v.quads, quadsSize);
  integers = digest(digest(integers, v.totals, totalsSize), v.spare, columns);
  std::printf("%s %08x %08x %08x", state_->name, integers, digest(0, reals, bufferSize),
              digest(0, v.raw, columns));
  // For where compilers may round differently.
  double sums[stripes]{};
  const std::vector<float> values = download(reals, bufferSize);
  for (size_t i = 0; i < values.size(); ++i)
    sums[i % stripes] += values[i];
  for (const double sum : sums)
    std::printf(" %.5f", sum);
  std::printf("\n");
}
