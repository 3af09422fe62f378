#pragma once

// The buffers and arguments of a generated program.

#include "device.h"

/// A thread owns one column of each buffer that is written. So buffers may overlap by whole rows.
constexpr int columns = 512, rows = 16;
constexpr int sourceSize = 1 << 16, tableSize = 64, patternSize = 160, sharedObjects = 8;

struct alignas(16) Quad {
  unsigned a, b, c, d;
};

struct Arguments {
  unsigned *in, *out;
  /// All floats that are compared between compilers lie between 0 and 1.
  float *inReal, *outReal;
  /// Four neighbours for each thread, at any alignment; and the same, aligned.
  unsigned *wideIn, *wideOut;
  Quad *quads;
  /// Its bits are up to the compiler, but the same in all variants.
  float *raw;
  unsigned *totals;
  /// One row in an allocation of its own, which lies `distance` elements behind `out`.
  unsigned *spare;
  long distance;
  /// One row of pointers, which start as null and are only compared.
  const void **tags;
  /// Null or not.
  const unsigned *maybe;
  const unsigned *source;
  /// It has exactly `n` elements, and `text` exactly `size`.
  const float *edge;
  const void *text;
  /// From 0 to 7, as are those that `links` points to.
  const int *table;
  const int *const *links;
  const signed char *patterns;
  /// `tableSize` bytes, which are not all 0 or 1.
  const void *flags;
  void **objects;
  int n, m, count, size, divisor;
  int extents[3];
  unsigned seed;
  unsigned long long big;
  float scale, wild;
  /// Often near an end of their range.
  signed char tiny;
  unsigned short brief;
  int limit;
};

/// The memory of one program. With `pooled`, the buffers that are written lie in one allocation.
class World {
public:
  World(const char *name, unsigned seed, bool pooled, int textElementSize, int letters);
  ~World();

  unsigned random();
  /// Makes a result of host code part of what is printed.
  void note(unsigned value);
  /// They are valid until the next call.
  const int *numbers();
  void changeTable();
  void changeTableAt(int index);
  void changeLinked();
  void changePatternAt(int index);

  /// Completes `v` for a launch. Returns false for all but the first if the variable ONLY_FIRST is set.
  bool prepare();
  /// Returns the stream for one launch, which `end` then waits for.
  CUstream_st *begin();
  void end();
  void print(unsigned variable);

  Arguments v{};
  /// For the next launch only.
  Route route = Route::plain;
  /// `2 * rows` rows each, for `v` to point into.
  unsigned *words, *wide;
  float *reals;
  /// Two tables, one after the other.
  int *tables;

private:
  struct State;
  State *state_;
};
