#include "emulator/instructions/tile_product.h"

#include "emulator/instructions/small_float.h"

namespace hone::emulator {
namespace {

using enum Element;

constexpr unsigned mostTilesDown = 4, mostTilesDeep = 4, mostResultRegisters = 128;
constexpr unsigned tileElements = tileRows * tileRows, quad = 4;

/// The registers of D wait here until all are known, as they may be those of any other operand.
template <class W> struct Results {
  [[gnu::always_inline]] void write(const Fragment &fragment, const Warp &warp) const {
    for (size_t index = 0; index < fragment.registers.size(); ++index)
      warp.write(fragment.registers[index], registers[index]);
  }

  alignas(Row) Lanes<W> registers[mostResultRegisters];
};

// Floating point.

template <Element Type> [[gnu::always_inline]] inline float widen(uint32_t word) {
  if constexpr (Type == F16)
    return Half::widen(word);
  else if constexpr (Type == BF16)
    return BrainHalf::widen(word);
  else if constexpr (Type == E4M3)
    return valueOfE4M3(word);
  else if constexpr (Type == E5M2)
    return Half::widen(word << 8);
  else // The hardware ignores the bits that tf32 lacks.
    return fromWord<float>(word & ~0x1fffU);
}

template <Element Type>
[[gnu::always_inline]] inline void widenTiles(const Warp &warp, std::span<const Slot> tiles, double *values) {
  using Bits = std::conditional_t<bitsOf(Type) == 8, uint8_t,
                                  std::conditional_t<bitsOf(Type) == 16, uint16_t, uint32_t>>;
  using Stored = std::conditional_t<Type == F64, double, Bits>;
  using Tile = std::array<Stored, tileRows * tileWidthOf(Type)>;
  for (const Slot slot : tiles) {
    const Tile tile = transposed<tileRows>(std::bit_cast<Tile>(warp.lanes<Stored>(slot)));
    if constexpr (Type == F64) {
      std::ranges::copy(tile, values);
    } else {
      // In two steps, so that each has the widest vectors.
      std::array<float, tileRows * tileWidthOf(Type)> singles;
      for (unsigned index = 0; index < tile.size(); ++index)
        singles[index] = widen<Type>(tile[index]);
      const auto doubles = __builtin_convertvector(__builtin_bit_cast(Vector<float, singles.size()>, singles),
                                                   Vector<double, singles.size()>);
      std::memcpy(values, &doubles, sizeof doubles);
    }
    values += tile.size();
  }
}

/// Gives the tiles' values, which double precision holds exactly: for each k in turn, those of the 8 rows.
[[gnu::always_inline]] inline void widenTiles(Element element, const Warp &warp, std::span<const Slot> tiles,
                                              double *values) {
  switch (element) {
  case F16:
    return widenTiles<F16>(warp, tiles, values);
  case BF16:
    return widenTiles<BF16>(warp, tiles, values);
  case E4M3:
    return widenTiles<E4M3>(warp, tiles, values);
  case E5M2:
    return widenTiles<E5M2>(warp, tiles, values);
  case F64:
    return widenTiles<F64>(warp, tiles, values);
  default:
    return widenTiles<TF32>(warp, tiles, values);
  }
}

/// A tile of an accumulator, in the order of rows.
template <class T> using Square = std::array<T, tileElements>;
template <class T> using Flat = Vector<T, tileElements>;

template <class T> [[gnu::always_inline]] inline Square<T> interleaved(const Warp &warp, const Slot *pair) {
  return transposed<2>(std::bit_cast<Square<T>>(std::array{warp.lanes<T>(pair[0]), warp.lanes<T>(pair[1])}));
}

template <Element D>
[[gnu::always_inline]] inline void readSums(Flat<double> &sums, const Fragment &c, const Warp &warp,
                                            size_t tile) {
  if constexpr (D == F64) {
    sums = __builtin_bit_cast(Flat<double>, interleaved<double>(warp, &c.registers[2 * tile]));
  } else {
    const Flat<float> singles =
        c.element == F32
            ? __builtin_bit_cast(Flat<float>, interleaved<float>(warp, &c.registers[2 * tile]))
            : __builtin_convertvector(
                  __builtin_bit_cast(Flat<_Float16>, warp.lanes<uint32_t>(c.registers[tile])), Flat<float>);
    sums = __builtin_convertvector(singles, Flat<double>);
  }
}

template <Element D, class W>
[[gnu::always_inline]] inline void writeSums(const Flat<double> &sums, Results<W> &results, size_t tile) {
  if constexpr (D == F16) {
    const auto values = __builtin_bit_cast(Square<double>, sums);
    Square<uint16_t> halves;
    for (unsigned index = 0; index < tileElements; ++index)
      halves[index] = Half::narrow(floatForNarrowing(values[index]));
    results.registers[tile] = std::bit_cast<Lanes<W>>(halves);
  } else {
    const auto values = __builtin_convertvector(sums, Flat<std::conditional_t<D == F64, double, float>>);
    auto words = __builtin_bit_cast(Flat<W>, values);
    if constexpr (D == F32) // NOLINTNEXTLINE(misc-redundant-expression): it tells NaNs from numbers.
      words = values == values ? words : Flat<W>{} + toWord(canonical(NAN));
    const Square<W> columns = transposed<warpSize>(__builtin_bit_cast(Square<W>, words));
    std::memcpy(&results.registers[2 * tile], &columns, sizeof columns);
  }
}

/// `Rows` of the sums fit the processor's registers. `present` may be null. Only f64 is always fused, which
/// is slow on a processor without the instruction; the other types' products are exact.
template <Element D, unsigned Rows>
[[gnu::always_inline]] inline void accumulate(Flat<double> &tile, const double *a, const double *b,
                                              const double *present, size_t values) {
#pragma clang fp contract(on)
  using Values = Vector<double, tileRows>;
  Values sums[tileRows], factors;
  std::memcpy(sums, &tile, sizeof sums);
#pragma unroll
  for (unsigned top = 0; top < tileRows; top += Rows)
#pragma unroll 4
    for (size_t step = 0; step < values; step += tileRows) {
      std::memcpy(&factors, &b[step], sizeof factors);
#pragma unroll
      for (unsigned row = top; row < top + Rows; ++row)
        if (!present || present[step + row] != 0) {
          const Values factor = a[step + row] - Values{};
          sums[row] =
              D == F64 ? __builtin_elementwise_fma(factor, factors, sums[row]) : factor * factors + sums[row];
        }
    }
  std::memcpy(&tile, sums, sizeof sums);
}

template <Element D, bool Sparse, unsigned Rows>
[[gnu::always_inline]] inline void multiplyFloats(const TileProduct &product, Warp &warp, bool addsC) {
  constexpr unsigned mostValues = mostTilesDeep * tileRows * tileWidthOf(E4M3);
  alignas(Row) double a[mostTilesDown * mostValues], present[mostTilesDown * mostValues], b[mostValues];
  const size_t down = product.a.down, across = product.b.down, deep = product.a.across;
  const size_t values = deep * tileWidthOf(product.a.element) * tileRows;
  widenTiles(product.a.element, warp, product.a.registers, a);
  if (Sparse)
    widenTiles(product.a.element, warp, product.present->registers, present);
  if (product.negates)
    std::transform(a, a + down * values, a, std::negate());

  Results<std::conditional_t<D == F64, uint64_t, uint32_t>> results;
  for (size_t column = 0; column < across; ++column) {
    widenTiles(product.b.element, warp, std::span(product.b.registers).subspan(column * deep, deep), b);
    for (size_t row = 0; row < down; ++row) {
      Flat<double> sums{};
      if (addsC)
        readSums<D>(sums, product.c, warp, row * across + column);
      accumulate<D, Rows>(sums, &a[row * values], b, Sparse ? &present[row * values] : nullptr, values);
      writeSums<D>(sums, results, row * across + column);
    }
  }
  results.write(product.d, warp);
}

template <Element D> void multiplyFloats(const TileProduct &product, Warp &warp, bool addsC) {
  if (product.present)
    withBestSimd([&] { multiplyFloats<D, true, 4>(product, warp, addsC); });
  else if (useWidestSimd)
    callWidest([&] { multiplyFloats<D, false, 8>(product, warp, addsC); });
  else
    withBestSimd([&] { multiplyFloats<D, false, 4>(product, warp, addsC); });
}

// Integers. The order of a sum does not matter, so each lane makes its own elements of D.

using Words = Vector<uint32_t>;

/// The elements at `shift` in both halves of each word, extended to 16 bits.
[[gnu::always_inline]] inline Lanes<uint32_t> planeOf(const Lanes<uint32_t> &tile, Element element,
                                                      unsigned bits, unsigned shift) {
  using Signed = Vector<int16_t, 2 * warpSize>;
  using Unsigned = Vector<uint16_t, 2 * warpSize>;
  const Unsigned raised = __builtin_bit_cast(Unsigned, tile) << (16 - bits - shift);
  return element == S8 || element == S4
             ? __builtin_bit_cast(Lanes<uint32_t>, __builtin_bit_cast(Signed, raised) >> (16 - bits))
             : __builtin_bit_cast(Lanes<uint32_t>, raised >> (16 - bits));
}

// These add the products of the two 16-bit halves of each word. x86 has an instruction for that, which the
// host's compiler does not find by itself.

void addPairs(Words &sums, const Lanes<uint32_t> &a, const Lanes<uint32_t> &b) {
  const auto product = [](int16_t left, int16_t right) { return left * right; };
  for (unsigned lane = 0; lane < warpSize; ++lane)
    sums[lane] += product(a[lane], b[lane]) + product(a[lane] >> 16, b[lane] >> 16);
}

#if defined(__x86_64__)
[[HONE_WIDE_SIMD]] void addPairsWide(Words &sums, const Lanes<uint32_t> &a, const Lanes<uint32_t> &b) {
  using Parts = std::array<Vector<int16_t, 16>, 4>;
  const auto left = __builtin_bit_cast(Parts, a), right = __builtin_bit_cast(Parts, b);
  Vector<int32_t, 8> products[4];
#pragma unroll
  for (unsigned part = 0; part < left.size(); ++part)
    products[part] = __builtin_ia32_pmaddwd256(left[part], right[part]);
  sums += __builtin_bit_cast(Words, products);
}

[[HONE_WIDEST_SIMD]] void addPairsWidest(Words &sums, const Lanes<uint32_t> &a, const Lanes<uint32_t> &b) {
  using Parts = std::array<Vector<int16_t, 32>, 2>;
  const auto left = __builtin_bit_cast(Parts, a), right = __builtin_bit_cast(Parts, b);
  const Vector<int32_t, 16> products[] = {__builtin_ia32_pmaddwd512(left[0], right[0]),
                                          __builtin_ia32_pmaddwd512(left[1], right[1])};
  sums += __builtin_bit_cast(Words, products);
}
#else
constexpr auto addPairsWide = addPairs, addPairsWidest = addPairs;
#endif

template <bool Differs>
[[gnu::always_inline]] inline void addBits(Words &sums, const Lanes<uint32_t> &a, const Lanes<uint32_t> &b) {
  const auto left = __builtin_bit_cast(Words, a), right = __builtin_bit_cast(Words, b);
  sums += __builtin_elementwise_popcount(Differs ? left ^ right : left & right);
}

/// Each lane takes word `Step` of its own row of A, and of its even and its odd column of B.
template <auto Add, unsigned Step = 0>
[[gnu::always_inline]] inline void addWords(Words (&sums)[2], const Lanes<uint32_t> &a,
                                            const Lanes<uint32_t> &b) {
  const Lanes<uint32_t> ofRow = permuted<[](size_t lane) { return lane / quad * quad + Step; }>(a);
  Add(sums[0], ofRow, permuted<[](size_t lane) { return lane % quad * 2 * quad + Step; }>(b));
  Add(sums[1], ofRow, permuted<[](size_t lane) { return (lane % quad * 2 + 1) * quad + Step; }>(b));
  if constexpr (Step + 1 < quad)
    addWords<Add, Step + 1>(sums, a, b);
}

template <unsigned Bits, auto Add>
[[gnu::always_inline]] inline void multiplyIntegers(const TileProduct &product, Warp &warp, bool addsC) {
  Results<uint32_t> results;
  const unsigned depth = product.a.across;
  for (unsigned row = 0, index = 0; row < product.a.down; ++row)
    for (unsigned column = 0; column < product.b.down; ++column) {
      Words sums[2] = {};
      for (unsigned step = 0; step < depth; ++step) {
        const Lanes<uint32_t> &a = warp.lanes<uint32_t>(product.a.registers[row * depth + step]),
                              &b = warp.lanes<uint32_t>(product.b.registers[column * depth + step]);
        if constexpr (Bits == 1)
          addWords<Add>(sums, a, b);
        else
#pragma unroll
          for (unsigned shift = 0; shift < 16; shift += Bits)
            addWords<Add>(sums, planeOf(a, product.a.element, Bits, shift),
                          planeOf(b, product.b.element, Bits, shift));
      }
#pragma unroll
      for (const Words &sum : sums) {
        using Signed = Vector<int32_t>;
        const Words c =
            addsC ? __builtin_bit_cast(Words, warp.lanes<uint32_t>(product.c.registers[index])) : Words{};
        results.registers[index++] =
            product.saturates
                ? __builtin_bit_cast(Lanes<uint32_t>,
                                     __builtin_elementwise_add_sat(__builtin_bit_cast(Signed, c),
                                                                   __builtin_bit_cast(Signed, sum)))
                : __builtin_bit_cast(Lanes<uint32_t>, c + sum);
      }
    }
  results.write(product.d, warp);
}

template <unsigned Bits> void multiplyIntegers(const TileProduct &product, Warp &warp, bool addsC) {
  if (useWidestSimd)
    callWidest([&] { multiplyIntegers<Bits, addPairsWidest>(product, warp, addsC); });
  else if (useWideSimd)
    callWide([&] { multiplyIntegers<Bits, addPairsWide>(product, warp, addsC); });
  else
    multiplyIntegers<Bits, addPairs>(product, warp, addsC);
}

} // namespace

void TileProduct::validate(const Decoder &decoder) const {
  const bool ofIntegers = d.element == S32;
  decoder.require(isAccumulator(d.element) && isAccumulator(c.element) && ofIntegers == (c.element == S32) &&
                  ofIntegers == (a.element >= S8) && ofIntegers == (b.element >= S8) &&
                  bitsOf(a.element) == bitsOf(b.element) && (a.element == F64) == (d.element == F64) &&
                  (c.element == F64) == (d.element == F64) && a.element != F32 && a.element != S32 &&
                  b.element != F32 && b.element != S32 && a.down <= mostTilesDown &&
                  a.across <= mostTilesDeep && d.registers.size() <= mostResultRegisters);
}

void TileProduct::run(Warp &warp, bool addsC) const {
  if (d.element == F32)
    multiplyFloats<F32>(*this, warp, addsC);
  else if (d.element == F16)
    multiplyFloats<F16>(*this, warp, addsC);
  else if (d.element == F64)
    withBestSimd([&] { multiplyFloats<F64, false, 4>(*this, warp, addsC); });
  else if (bitsOf(a.element) == 8)
    multiplyIntegers<8>(*this, warp, addsC);
  else if (bitsOf(a.element) == 4)
    multiplyIntegers<4>(*this, warp, addsC);
  else if (differs)
    withBestSimd([&] { multiplyIntegers<1, addBits<true>>(*this, warp, addsC); });
  else
    withBestSimd([&] { multiplyIntegers<1, addBits<false>>(*this, warp, addsC); });
}

} // namespace hone::emulator
