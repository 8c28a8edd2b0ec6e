#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "core/eval/kernels/product_tiles.h"
#include "core/eval/kernels/random_bits.h"
#include "core/eval/lanes/loop_templates.h"
#include "core/eval/lanes/loops.h"
#include "core/eval/lanes/uniform_numbers.h"
#include "tests/eval/running.h"

namespace hloscope::eval {
namespace {

template <typename T>
constexpr ElementType kTypeOf = sizeof(T) == 4 ? ElementType::kF32 : ElementType::kF64;

// Special values, whole numbers, numbers of everyday size and any bits at all.
template <typename T>
std::vector<T> NumbersOfEveryKind(int seed) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> special;
  for (const T x : {T{0}, T{1}, T{2}, T{3}, T{0.5}, T{88.6}, T{89.2}, T{103}, T{709.782712},
                    T{710.2}, T{744}, Limits::denorm_min(), Limits::min(), Limits::max(),
                    Limits::infinity(), Limits::quiet_NaN()}) {
    special.insert(special.end(), {x, -x});
  }
  std::vector<T> numbers;
  for (const T x : special) {
    for (const T y : special) numbers.push_back(seed == 0 ? x : y);
  }
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<T> spread(-100, 100);
  while (numbers.size() < 4000) {
    numbers.push_back(std::ldexp(spread(random), -static_cast<int>(random() % 12)));
    const uint64_t bits = random();
    std::memcpy(&numbers.emplace_back(), &bits, sizeof(T));
  }
  return numbers;
}

// `at_once` elements at a time, in place.
template <typename T>
std::vector<T> Applied(Loop loop, std::vector<T> x, const std::vector<T>& y, size_t at_once) {
  for (size_t i = 0; i < x.size(); i += at_once) {
    loop(std::array<const void*, 2>{&x[i], &y[i]}.data(), &x[i], std::min(at_once, x.size() - i),
         {});
  }
  return x;
}

template <typename T>
bool IsWithinUnits(T x, T plain, int units) {
  if (std::isnan(plain) || std::isnan(x)) return std::isnan(plain) && std::isnan(x);
  for (int i = 0; i < units && std::isfinite(x) && std::isfinite(plain); ++i) {
    if (x != plain) x = std::nextafter(x, plain);
  }
  return x == plain && std::signbit(x) == std::signbit(plain);
}

template <typename T>
void ExpectEachUnitNearTheBaseline(Opcode opcode, int units) {
  const std::vector<T> x = NumbersOfEveryKind<T>(0);
  const std::vector<T> y = NumbersOfEveryKind<T>(1);
  std::vector<T> plain;
  ForEachVectorUnit([&] {
    Loop loop = UnaryLoop(opcode, kTypeOf<T>);
    if (loop == nullptr) loop = BinaryLoop(opcode, kTypeOf<T>);
    const std::vector<T> whole = Applied(loop, x, y, x.size());
    const std::vector<T> in_tails = Applied(loop, x, y, 3);
    if (plain.empty()) plain = whole;
    for (size_t i = 0; i < x.size(); ++i) {
      ASSERT_TRUE(IsWithinUnits(whole[i], plain[i], units) &&
                  IsWithinUnits(in_tails[i], whole[i], 0))
          << Spelling(opcode) << " of " << Spelling(kTypeOf<T>) << " " << x[i] << ", " << y[i]
          << std::hexfloat << " is " << whole[i] << " and " << in_tails[i] << ", not " << plain[i];
    }
  });
}

// The baseline is the C library, which itself is up to two units off.
TEST(VectorUnitsTest, TranscendentalsAreNearTheLibrarysAndAlikeInBodyAndTail) {
  using enum Opcode;
  for (const Opcode opcode :
       {kAcos, kAcosh, kAsin, kAsinh, kAtan2,    kAtanh, kCbrt, kCos,  kCosh, kErf,
        kExp,  kExpm1, kLog,  kLog1p, kLogistic, kPower, kSin,  kSinh, kTan,  kTanh}) {
    ExpectEachUnitNearTheBaseline<float>(opcode, 3);
    ExpectEachUnitNearTheBaseline<double>(opcode, 3);
  }
}

TEST(VectorUnitsTest, ArithmeticGivesTheSameBitsOnEach) {
  using enum Opcode;
  for (const Opcode opcode : {kAbs, kAdd, kCeil, kDivide, kFloor, kMaximum, kMinimum, kMultiply,
                              kNegate, kRoundNearestEven, kRsqrt, kSqrt, kSubtract}) {
    ExpectEachUnitNearTheBaseline<float>(opcode, 0);
    ExpectEachUnitNearTheBaseline<double>(opcode, 0);
  }
}

TEST(VectorUnitsTest, SeededNumbersAreTheSameOnEach) {
  const UniformNumbers uniform = {.key = 7, .low = -1, .scale = 0.3};
  ForEachVectorUnit([&] {
    std::array<float, 99> narrow;
    std::array<double, 99> wide;
    uniform.Write(5, 99, narrow.data());
    uniform.Write(5, 99, wide.data());
    for (int i = 0; i < 99; ++i) {
      const double fraction = std::ldexp(RandomBits(7, 5 + i) >> 11, -53);
      ASSERT_EQ(wide[i], 0.3 * (2 * fraction - 1));
      ASSERT_EQ(narrow[i], static_cast<float>(wide[i]));
    }
  });
}

using Floats16 = VectorOf<float, 64>::Type;

void SubtractVectors(const Floats16* x, Floats16* result) { *result = x[0] - x[1]; }

// These two run the code that is for AVX-512 on any processor, without its instructions.
TEST(WidestVectorsTest, AFunctionOfVectorsReachesEachElementAndNoOther) {
  for (int count = 0; count < 40; ++count) {
    std::vector<float> x(count), y(count, 1), result(count + 1, -7);
    std::iota(x.begin(), x.end(), 1);
    InWholeVectors<float, 64, 2, SubtractVectors>(
        std::array<const void*, 2>{x.data(), y.data()}.data(), result.data(), count, {});
    for (int i = 0; i <= count; ++i) ASSERT_EQ(result[i], i < count ? i : -7);
  }
}

template <typename T>
void ExpectPlainProductOfWidestTiles(int64_t rows, int64_t depth, int64_t columns, bool turned) {
  const Literal a = SmallNumbers(Shape::Array(kTypeOf<T>, {rows, depth}), 1);
  const Literal b = SmallNumbers(Shape::Array(kTypeOf<T>, {depth, columns}), 2);
  const Strided<const T> lhs = {a.data<T>().data(), turned ? 1 : depth, turned ? rows : 1};
  const Strided<const T> rhs = {b.data<T>().data(), turned ? 1 : columns, turned ? depth : 1};
  std::vector<T> result(rows * columns, 9);
  std::vector<T> block(kBlockDepth * kBlockRowBytes / sizeof(T));
  Tiles<T, 64, 4>::Multiply({lhs, rhs, {result.data(), columns, 1}, rows, depth, columns, {}},
                            block.data());
  for (int64_t i = 0; i < rows * columns; ++i) {
    T sum = 0;
    for (int64_t k = 0; k < depth; ++k) sum += *lhs.at(i / columns, k) * *rhs.at(k, i % columns);
    ASSERT_EQ(result[i], sum) << rows << "x" << depth << "x" << columns << " at " << i;
  }
}

TEST(WidestVectorsTest, TilesAgreeWithThePlainProduct) {
  for (const bool turned : {false, true}) {
    for (const auto [rows, depth, columns] :
         {std::array{1, 9, 64}, {6, 257, 65}, {7, 3, 128}, {17, 258, 33}, {13, 70, 127}}) {
      ExpectPlainProductOfWidestTiles<float>(rows, depth, columns, turned);
      ExpectPlainProductOfWidestTiles<double>(rows, depth, columns, turned);
    }
  }
}

}  // namespace
}  // namespace hloscope::eval
