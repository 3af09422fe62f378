// wgmma in each type, layout and swizzle, and the sparse forms of wgmma and mma, against products on the host. The
// values are small integers, so no rounding enters.
// ON A GPU: -gencode arch=compute_90a,code=sm_90a
// RUN: nvcc -gencode arch=compute_90a,code=compute_90a -cudart shared %s -o %t.nvcc && %emulate --check %t.nvcc
// RUN: honecc -gencode arch=compute_90a,code=sm_90a -cudart shared %s -o %t && %emulate %t

#include "Inputs/hopper.cuh"

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

constexpr int rows = 64, threads = 128, mostSums = 32, bytesOfA = 10 * 1024, sharedBytes = 30 * 1024;

struct Operands {
  uint32_t shared[sharedBytes / 4];
  /// For shared memory that starts at 0.
  uint64_t descriptorOfA, descriptorOfB;
  uint32_t addsD;
  struct {
    uint32_t a[4], b[4], metadata, d[mostSums];
  } ofThread[threads];
};

template <class Instruction> __global__ void multiply(Operands *given) {
  __shared__ alignas(1024) uint32_t shared[sharedBytes / 4];
  for (unsigned index = threadIdx.x; index < sharedBytes / 4; index += threads)
    shared[index] = given->shared[index];
  fenceProxies();
  __syncthreads();
  auto own = given->ofThread[threadIdx.x];
  const unsigned start = (sharedAddress(shared) & 0x3ffff) >> 4;
  Instruction::run(own.d, own.a, own.b, own.metadata, given->descriptorOfA + start,
                   given->descriptorOfB + start, given->addsD);
  given->ofThread[threadIdx.x] = own;
}

struct Type {
  const char *name;
  int bits, least, count;
  uint32_t (*encode)(int);
};

uint32_t asInteger(int value) { return value; }
uint32_t asFloat(int value) {
  const float real = value;
  uint32_t bits;
  std::memcpy(&bits, &real, sizeof bits);
  return bits;
}
/// For a value that the format holds exactly.
template <int ExponentBits, int FractionBits> uint32_t asSmallFloat(int value) {
  const uint32_t magnitude = asFloat(std::abs(value)) - ((128 - (1 << (ExponentBits - 1))) << 23);
  return value == 0 ? 0 : magnitude >> (23 - FractionBits) | (value < 0) << (ExponentBits + FractionBits);
}

const Type &typeNamed(const std::string &name) {
  static const Type types[] = {{"f16", 16, -3, 7, asSmallFloat<5, 10>},
                               {"bf16", 16, -3, 7, asSmallFloat<8, 7>},
                               {"tf32", 32, -3, 7, asFloat},
                               {"f32", 32, -3, 7, asFloat},
                               {"e4m3", 8, -3, 7, asSmallFloat<4, 3>},
                               {"e5m2", 8, -3, 7, asSmallFloat<5, 2>},
                               {"s8", 8, -128, 256, asInteger},
                               {"u8", 8, 0, 256, asInteger},
                               {"s4", 4, -8, 16, asInteger},
                               {"u4", 4, 0, 16, asInteger},
                               {"b1", 1, 0, 2, asInteger},
                               {"s32", 32, -1000, 2000, asInteger}};
  return *std::find_if(std::begin(types), std::end(types),
                       [&](const Type &type) { return name == type.name; });
}

/// Counts bits from `start`.
void put(void *start, int bit, const Type &type, int value) {
  uint32_t &word = static_cast<uint32_t *>(start)[bit / 32];
  const uint32_t mask = ~0U >> (32 - type.bits) << bit % 32;
  word = (word & ~mask) | (type.encode(value) << bit % 32 & mask);
}

/// What a form does besides a plain product of two matrices in shared memory.
enum Trait {
  registersOfA = 1,
  registersOfB = 2,
  transposesA = 4,
  transposesB = 8,
  negates = 16,
  sparse = 32
};

struct Form {
  const char *text;
  void (*kernel)(Operands *);
  int n, k;
  const Type &d, &a, &b;
  int traits, selector;
};

/// The canonical layouts of the PTX ISA. A line is a row of A or a column of B.
struct SharedLayout {
  unsigned start, span;
  int lines;
  bool transposed;

  unsigned leading() const { return span == 16 ? lines * 16 : transposed ? 32 * span : 16; }
  unsigned stride() const { return 8 * span; }
  /// Where the swizzle's pattern starts, in lines of 128 bytes.
  unsigned baseOffset() const { return start / 128 % 8; }
  uint64_t descriptor() const {
    return descriptorOf(start, leading(), stride(), span) | uint64_t{baseOffset()} << 49;
  }

  int bitOf(int line, int k, int bits) const {
    const unsigned along = (transposed ? line : k) * bits / 8, across = transposed ? k : line;
    const unsigned outer = span != 16 ? across / 8 * stride() + along / span * leading()
                                      : line / 8 * stride() + k * bits / 128 * leading();
    const unsigned pattern = start / 128 * 128;
    return 8 * (pattern + swizzle(start - pattern + outer + across % 8 * span + along % span, span)) +
           k * bits % 8;
  }
};

/// Chooses two of each four units of a row, notes them in the metadata, and gives the columns of their elements.
std::vector<int> chooseColumns(const Form &form, int row, Operands &operands) {
  constexpr int choices[] = {0b0100, 0b1110, 0b1000, 0b1001, 0b1100, 0b1101};
  const int bits = form.a.bits, unitBits = bits <= 8 ? 8 : 16, groups = form.k * bits / unitBits / 4;
  std::vector<int> columns;
  for (int group = 0; group < groups; ++group) {
    const int choice = choices[lrand48() % (bits == 32 ? 2 : 6)], lower = row % 16 / 8;
    for (const int unit : {4 * group + choice % 4, 4 * group + choice / 4})
      for (int bit = unit * unitBits; bit < (unit + 1) * unitBits; ++bit)
        if (bit % bits == 0)
          columns.push_back(bit / bits);
    const int lane = unitBits == 16 ? (form.selector * groups + group) / 4
                                    : (form.selector * groups + group) / 8 * 2 + lower;
    operands.ofThread[row / 16 * 32 + row % 8 * 4 + lane].metadata |=
        uint32_t(choice) << (unitBits == 16 ? group % 4 + 4 * lower : group % 8) * 4;
  }
  return columns;
}

bool isRight(const Form &form, unsigned span, unsigned shift, bool addsD) {
  static Operands &operands = *managed<Operands>();
  operands = {};
  const SharedLayout ofA{shift, span, rows, (form.traits & transposesA) != 0},
      ofB{bytesOfA + shift, span, form.n, (form.traits & transposesB) != 0};
  operands.descriptorOfA = ofA.descriptor();
  operands.descriptorOfB = ofB.descriptor();
  operands.addsD = addsD;
  const auto random = [](const Type &type) -> int { return type.least + lrand48() % type.count; };

  std::vector<int> b(form.k * form.n);
  for (int k = 0; k < form.k; ++k)
    for (int column = 0; column < form.n; ++column) {
      const int value = b[k * form.n + column] = random(form.b), bit = k * form.b.bits;
      if (!(form.traits & registersOfB))
        put(operands.shared, ofB.bitOf(column, k, form.b.bits), form.b, value);
      for (int warp = 0; (form.traits & registersOfB) && warp < 4; ++warp)
        put(&operands.ofThread[warp * 32 + column * 4 + bit / 32 % 4].b[bit / 128], bit % 32, form.b, value);
    }

  uint32_t expected[threads][mostSums] = {};
  for (int row = 0; row < rows; ++row) {
    const int firstThread = row / 16 * 32 + row % 8 * 4, lower = row % 16 / 8;
    std::vector<int> columns, sums(form.n);
    if (form.traits & sparse)
      columns = chooseColumns(form, row, operands);
    for (int k = 0; !(form.traits & sparse) && k < form.k; ++k)
      columns.push_back(k);
    for (size_t k = 0; k < columns.size(); ++k) {
      const int value = random(form.a), bit = k * form.a.bits;
      if (form.traits & registersOfA)
        put(&operands.ofThread[firstThread + bit / 32 % 4].a[bit / 128 * 2 + lower], bit % 32, form.a, value);
      else
        put(operands.shared, ofA.bitOf(row, k, form.a.bits), form.a, value);
      for (int column = 0; column < form.n; ++column)
        sums[column] += (form.traits & negates ? -value : value) * b[columns[k] * form.n + column];
    }
    for (int column = 0; column < form.n; ++column) {
      const int thread = firstThread + column % 8 / 2,
                bit = (column / 8 * 4 + lower * 2 + column % 2) * form.d.bits;
      const int before = random(form.d);
      put(operands.ofThread[thread].d, bit, form.d, before);
      put(expected[thread], bit, form.d, sums[column] + (addsD ? before : 0));
    }
  }

  form.kernel<<<1, threads>>>(&operands);
  finish();
  for (int thread = 0; thread < threads; ++thread)
    if (std::memcmp(operands.ofThread[thread].d, expected[thread], sizeof expected[thread]) != 0)
      return false;
  return true;
}

int failures = 0;

void check(const Form &form) {
  const auto checkWith = [&](unsigned span, unsigned shift, bool addsD) {
    if (isRight(form, span, shift, addsD))
      return;
    std::fprintf(stderr, "wrong, with a swizzle over %u bytes, from byte %u, and scale-d %d: %s\n", span,
                 shift, addsD, form.text);
    ++failures;
  };
  checkWith(16, 0, true);
  if (form.traits & registersOfB)
    return;
  checkWith(64, 0, false);
  checkWith(128, 0, true);
  // A column of a sparse product's B has 64 bytes.
  if (!(form.traits & sparse))
    checkWith(32, 0, true);
  // A later step along k, and a pattern that starts off its boundary.
  if (!(form.traits & (transposesA | transposesB)))
    checkWith(128, 64, true);
  if (form.traits == 0 && form.n == 8)
    checkWith(128, 384, true);
}

#define D2 "{%0, %1}"
#define D4 "{%0, %1, %2, %3}"
#define D12 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11}"
#define D32                                                                                                  \
  "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, "    \
  "%22, %23, %24, %25, %26, %27, %28, %29, %30, %31}"
#define A2 ", {%32, %33}"
#define A4 ", {%32, %33, %34, %35}"
#define B2 ", {%36, %37}"
#define B4 ", {%36, %37, %38, %39}"
#define METADATA ", %40"
#define SHARED_A ", %41"
#define SHARED_B ", %42"
#define EIGHT_SUMS(first)                                                                                    \
  "+r"(d[first]), "+r"(d[first + 1]), "+r"(d[first + 2]), "+r"(d[first + 3]), "+r"(d[first + 4]),            \
      "+r"(d[first + 5]), "+r"(d[first + 6]), "+r"(d[first + 7])

#define FORM(name, text, n, k, dType, aType, bType, traits, selector)                                        \
  struct name {                                                                                              \
    __device__ static void run(uint32_t *d, const uint32_t *a, const uint32_t *b, uint32_t metadata,         \
                               uint64_t sharedA, uint64_t sharedB, uint32_t addsD) {                         \
      asm volatile("{ .reg .pred adds; setp.ne.b32 adds, %43, 0;" text "; }"                                 \
                   : EIGHT_SUMS(0), EIGHT_SUMS(8), EIGHT_SUMS(16), EIGHT_SUMS(24)                            \
                   : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]), \
                     "r"(metadata), "l"(sharedA), "l"(sharedB), "r"(addsD)                                   \
                   : "memory");                                                                              \
    }                                                                                                        \
  };                                                                                                         \
  const bool name##IsListed = (forms.push_back({text, multiply<name>, n, k, typeNamed(#dType),               \
                                                typeNamed(#aType), typeNamed(#bType), traits, selector}),    \
                               true);

#define AWAITED(product)                                                                                     \
  "wgmma.fence.sync.aligned; wgmma.mma_async" product                                                        \
  "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0"
#define DENSE(name, n, k, d, a, b, operands, traits)                                                         \
  FORM(name, AWAITED(".sync.aligned.m64n" #n "k" #k "." #d "." #a "." #b operands), n, k, d, a, b, traits, 0)
#define SPARSE(name, n, k, d, a, b, factors, selector, scales, traits)                                       \
  FORM(name,                                                                                                 \
       AWAITED(".sp.sync.aligned.m64n" #n "k" #k "." #d "." #a "." #b factors METADATA ", " #selector        \
               ", adds" scales),                                                                             \
       n, k, d, a, b, sparse | (traits), selector)
#define SPARSE_MMA(name, k, d, a, b, sums, factors, selector)                                                \
  FORM(name,                                                                                                 \
       "mma.sp::ordered_metadata.sync.aligned.m16n8k" #k ".row.col." #d "." #a "." #b "." #d sums factors    \
       ", " sums METADATA ", " #selector,                                                                    \
       8, k, d, a, b, sparse | registersOfA | registersOfB, selector)

std::vector<Form> forms;

// clang-format off
DENSE(Plain, 8, 16, f32, f16, f16, D4 SHARED_A SHARED_B ", adds, 1, 1, 0, 0", 0)
DENSE(Transposed, 128, 16, f16, f16, f16, D32 SHARED_A SHARED_B ", adds, -1, -1, 1, 1", transposesA | transposesB)
DENSE(TransposedA, 24, 16, f32, bf16, bf16, D12 SHARED_A SHARED_B ", adds, -1, 1, 1, 0", transposesA | negates)
DENSE(TransposedB, 64, 16, f32, bf16, bf16, D32 A4 SHARED_B ", adds, 1, 1, 1", registersOfA | transposesB)
DENSE(Tf32, 24, 8, f32, tf32, tf32, D12 SHARED_A SHARED_B ", adds, 1, -1", negates)
DENSE(Tf32InRegisters, 64, 8, f32, tf32, tf32, D32 A4 SHARED_B ", adds, 1, 1", registersOfA)
DENSE(Fp8, 64, 32, f32, e4m3, e5m2, D32 SHARED_A SHARED_B ", adds, 1, 1", 0)
DENSE(Fp8InRegisters, 8, 32, f16, e5m2, e4m3, D2 A4 SHARED_B ", adds, -1, 1", registersOfA | negates)
DENSE(Bytes, 24, 32, s32, s8, u8, ".satfinite" D12 SHARED_A SHARED_B ", adds", 0)
DENSE(BytesInRegisters, 64, 32, s32, u8, s8, D32 A4 SHARED_B ", adds", registersOfA)
DENSE(Bits, 24, 256, s32, b1, b1, ".and.popc" D12 SHARED_A SHARED_B ", adds", 0)
SPARSE(SparseHalves, 24, 32, f32, f16, f16, D12 SHARED_A SHARED_B, 1, ", 1, 1, 0, 0", 0)
SPARSE(SparseTransposed, 64, 32, f32, bf16, bf16, D32 A4 SHARED_B, 0, ", 1, 1, 1", registersOfA | transposesB)
SPARSE(SparseTf32, 24, 16, f32, tf32, tf32, D12 A4 SHARED_B, 1, ", 1, 1", registersOfA)
SPARSE(SparseFp8, 24, 64, f32, e4m3, e4m3, D12 SHARED_A SHARED_B, 0, ", 1, 1", 0)
SPARSE(SparseBytes, 24, 64, s32, s8, s8, D12 A4 SHARED_B, 0, "", registersOfA)
SPARSE_MMA(ShortHalves, 16, f16, f16, f16, D2, A2 B2, 3)
SPARSE_MMA(LongHalves, 32, f32, bf16, bf16, D4, A4 B4, 1)
SPARSE_MMA(ShortTf32, 8, f32, tf32, tf32, D4, A2 B2, 2)
SPARSE_MMA(LongTf32, 16, f32, tf32, tf32, D4, A4 B4, 0)
SPARSE_MMA(ShortBytes, 32, s32, u8, s8, D4, A2 B2, 1)
SPARSE_MMA(LongFp8, 64, f32, e4m3, e5m2, D4, A4 B4, 0)
SPARSE_MMA(ShortNibbles, 64, s32, s4, u4, D4, A2 B2, 1)
SPARSE_MMA(LongNibbles, 128, s32, u4, s4, D4, A4 B4, 0)
// clang-format on

int main() {
  skipUnlessHopper();
  for (const Form &form : forms)
    check(form);
  return failures != 0;
}
