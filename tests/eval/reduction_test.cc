#include <algorithm>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/substitute.h>

#include "core/eval/array_view.h"
#include "core/eval/kernels/strided.h"
#include "tests/eval/running.h"

namespace hloscope {
namespace {

// The same sum three ways: one op, compiled scalar code, and code that has to be interpreted.
constexpr char kSums[] = R"(
  compiled { a = f32[] parameter(0)  b = f32[] parameter(1)  n = negate(b)  ROOT c = subtract(a, n) }
  interpreted {
    a = f32[] parameter(0)  b = f32[] parameter(1)
    twice = f32[2] broadcast(b), dimensions={}
    ROOT c = f32[] reduce(twice, a), dimensions={0}, to_apply=half_sum
  })";
constexpr char kHalfSum[] = R"(
  half_sum {
    a = f32[] parameter(0)  b = f32[] parameter(1)  half = f32[] constant(0.5)
    part = multiply(b, half)  ROOT c = add(a, part)
  })";

TEST(ReduceTest, EveryPathAgreesWithTheDefinitionOnEverySetOfDimensions) {
  const Dims sizes = {3, 1, 7, 11};
  const Literal input = SmallNumbers(Shape::Array(ElementType::kF32, sizes), 1);
  for (int mask = 0; mask < 16; ++mask) {
    Dims reduced;
    for (int d = 0; d < 4; ++d) {
      if (mask >> d & 1) reduced.push_back(d);
    }
    const Dims kept = OtherDims(4, reduced);
    std::vector<double> plain(Product(SelectDims(sizes, kept)), 5);
    for (int64_t i = 0; i < input.element_count(); ++i) {
      plain[eval::Offset(SelectDims(IndexAt(sizes, i), kept),
                         eval::RowMajorStrides(SelectDims(sizes, kept)))] += input.GetDouble(i);
    }
    for (const char* reducer : {"add_f32", "compiled", "interpreted"}) {
      const auto module = ModuleOf(absl::Substitute(R"(
        x = f32[3,1,7,11] parameter(0)  five = f32[] constant(5)
        r = reduce(x, five), dimensions={$0}, to_apply=$1)",
                                                    absl::StrJoin(reduced, ","), reducer),
                                   absl::StrCat(kHalfSum, kSums));
      EXPECT_EQ(NumbersOf(Must(Evaluate(*module, {input}))), plain) << reducer << " " << mask;
    }
  }
}

TEST(ReduceTest, TilesAgreeWithTheSumInOrderAtTheirEdges) {
  for (const auto& [sizes, dimensions] : {std::pair("3,4099", "1"),
                                          {"1500,3", "1"},
                                          {"37,130", "1"},
                                          {"2,17,1025", "1"},
                                          {"4100,1,3", "0"},
                                          {"19,2,300,2", "0,2"}}) {
    const auto module = ModuleOf(absl::Substitute(R"(
      x = f32[$0] parameter(0)  five = f32[] constant(5)
      fast = reduce(x, five), dimensions={$1}, to_apply=add_f32
      plain = reduce(x, five), dimensions={$1}, to_apply=compiled  r = tuple(fast, plain))",
                                                  sizes, dimensions),
                                 absl::StrCat(kHalfSum, kSums));
    const Literal both =
        Must(Evaluate(*module, {SmallNumbers(module->entry()->parameter(0)->shape(), 1)}));
    EXPECT_EQ(NumbersOf(both.elements()[0]), NumbersOf(both.elements()[1])) << sizes;
  }
}

TEST(ReduceTest, ItAndItsKinGiveTheSameBitsOnAnyNumberOfThreads) {
  const Literal all =
      ResultOnAnyThreads(*ModuleOf(R"(
    x = f32[1100,130] parameter(0)  at = s32[5000] parameter(1)  zero = f32[] constant(0)
    windows = reduce-window(x, zero), window={size=1x130 pad=0_0x129_0}, to_apply=compiled
    last = f32[1100,1] slice(windows), slice={[0:1100], [129:130]}  ends = f32[1100] reshape(last)
    in_order = reduce(x, zero), dimensions={1}, to_apply=compiled
    sorted = sort(x), dimensions={1}, to_apply=greater
    front = f32[1100,3] slice(sorted), slice={[0:1100], [0:3]}
    top = topk(x), k=3  best = get-tuple-element(top), index=0
    rows = f32[5000,130] gather(x, at), offset_dims={1}, collapsed_slice_dims={0},
        start_index_map={0}, index_vector_dim=1, slice_sizes={1,130}
    spread = f32[1100,130] select-and-scatter(x, windows, zero), window={size=1x2 pad=0_0x1_0},
        select=greater, scatter=add_f32
    r = tuple(ends, in_order, front, best, rows, spread))",
                                   absl::StrCat(kHalfSum, kSums,
                                                "greater { a = f32[] parameter(0) b = f32[] "
                                                "parameter(1) c = compare(a, b), direction=GT }")));
  EXPECT_TRUE(all.elements()[0] == all.elements()[1]);
  EXPECT_TRUE(all.elements()[2] == all.elements()[3]);
}

TEST(ReduceTest, LongSumsOfNarrowFloatsDoNotStall) {
  EXPECT_EQ(ResultOf(R"(
    one = bf16[] constant(1)  zero = bf16[] constant(0)  x = bf16[512] broadcast(one), dimensions={}
    r = reduce(x, zero), dimensions={0}, to_apply=sum)",
                     "sum { a = bf16[] parameter(0) b = bf16[] parameter(1) c = add(a, b) }"),
            "512");
}

TEST(ReduceTest, FindsTheFirstMaximumAndItsIndex) {
  EXPECT_EQ(ResultOf(R"(
    x = f32[2,3] constant({{1, 7, 7}, {9, 2, 3}})  i = s32[2,3] iota(), iota_dimension=1
    low = f32[] constant(-inf)  none = s32[] constant(-1)
    r = reduce(x, i, low, none), dimensions={1}, to_apply=argmax)",
                     R"(argmax {
    a = f32[] parameter(0)  i = s32[] parameter(1)  b = f32[] parameter(2)  j = s32[] parameter(3)
    keep = compare(a, b), direction=GE
    value = select(keep, a, b)  index = select(keep, i, j)  ROOT t = tuple(value, index) })"),
            "7 9 | 1 0");
}

TEST(ReduceTest, AReducerMaySwapItsAccumulators) {
  EXPECT_EQ(ResultOf(R"(
    x = s32[3] constant({0, 0, 0})  one = s32[] constant(1)  two = s32[] constant(2)
    r = reduce(x, x, one, two), dimensions={0}, to_apply=swap)",
                     R"(swap {
    a = s32[] parameter(0)  b = s32[] parameter(1)  c = s32[] parameter(2)  d = s32[] parameter(3)
    ROOT t = tuple(b, a) })"),
            "2 | 1");
}

TEST(ReduceTest, NothingReducesToTheInitialValue) {
  EXPECT_EQ(ResultOf(R"(
    x = f32[2,0] parameter(0)  low = f32[] constant(-inf)
    r = reduce(x, low), dimensions={1}, to_apply=max_f32)"),
            "-inf -inf");
}

std::string WindowSums(absl::string_view window, int initial = 0) {
  return ResultOf(absl::Substitute(R"(
    x = s32[4] constant({1, 10, 100, 1000})  initial = s32[] constant($1)
    r = reduce-window(x, initial), window={$0}, to_apply=add_s32)",
                                   window, initial));
}

TEST(ReduceWindowTest, StridesPadsAndDilates) {
  EXPECT_EQ(WindowSums("size=2 stride=2"), "11 1100");
  EXPECT_EQ(WindowSums("size=4 pad=3_0"), "1 11 111 1111");
  EXPECT_EQ(WindowSums("size=2 rhs_dilate=2"), "101 1010");
  EXPECT_EQ(WindowSums("size=2 stride=2 lhs_dilate=3"), "1 10 0 100 1000");
  EXPECT_EQ(WindowSums("size=2 pad=-1_0"), "110 1100");
}

TEST(ReduceWindowTest, SkipsPaddingAndHoles) {
  EXPECT_EQ(WindowSums("size=2 pad=2_1", 2), "2 3 13 112 1102 1002");
  EXPECT_EQ(WindowSums("size=2 lhs_dilate=2", 2), "3 12 12 102 102 1002");
}

TEST(SelectAndScatterTest, AddsEachSourceAtItsWindowsChoice) {
  EXPECT_EQ(
      ResultOf(
          R"(
    x = f32[4] constant({-5, -1, -1, -3})  source = f32[4] constant({1, 10, 100, 1000})
    zero = f32[] constant(0)
    r = f32[4] select-and-scatter(x, source, zero), window={size=2 pad=1_0}, select=ge, scatter=add_f32)",
          "ge { a = f32[] parameter(0) b = f32[] parameter(1) c = compare(a, b), direction=GE }"),
      "1 110 1000 0");
}

constexpr char kByKey[] = R"(by_key {
  a = f32[] parameter(0)  b = f32[] parameter(1)  i = s32[] parameter(2)  j = s32[] parameter(3)
  ROOT less = compare(a, b), direction=LT })";

TEST(SortTest, IsStableAlongAnyDimension) {
  EXPECT_EQ(ResultOf(R"(
    x = f32[3,2] constant({{2, 9}, {1, 8}, {2, 7}})  i = s32[3,2] iota(), iota_dimension=0
    r = sort(x, i), dimensions={0}, is_stable=true, to_apply=by_key)",
                     kByKey),
            "1 7 2 8 2 9 | 1 2 0 1 2 0");
}

TEST(SortTest, AgreesWithTheStandardStableSort) {
  const auto module = ModuleOf(R"(
    x = f32[3,301] parameter(0)  i = s32[3,301] iota(), iota_dimension=1
    r = sort(x, i), dimensions={1}, is_stable=true, to_apply=by_key)",
                               kByKey);
  const Literal keys = SmallNumbers(ShapeOf("f32[3,301]"), 5);
  const Literal positions = Must(Evaluate(*module, {keys})).elements()[1];
  for (int64_t first = 0; first < keys.element_count(); first += 301) {
    Dims plain = IotaDims(301);
    std::ranges::stable_sort(plain, {}, [&](int64_t i) { return keys.GetDouble(first + i); });
    for (int i = 0; i < 301; ++i) ASSERT_EQ(positions.GetInteger(first + i), plain[i]);
  }
}

TEST(SortTest, KeepsEveryElementWhenTheComparatorIsNoOrdering) {
  EXPECT_EQ(ResultOf(R"(
    x = s32[100] iota(), iota_dimension=0  zero = s32[] constant(0)
    sorted = sort(x), dimensions={0}, to_apply=always
    r = reduce(sorted, zero), dimensions={0}, to_apply=add_s32)",
                     "always { a = s32[] parameter(0) b = s32[] parameter(1) ROOT c = pred[] "
                     "constant(true) }"),
            "4950");
}

TEST(TopKTest, BreaksTiesByPositionAndRanksNanHighest) {
  EXPECT_EQ(ResultOf("x = f32[5] constant({1, 3, nan, 3, -2}) r = topk(x), k=3"),
            "nan 3 3 | 2 1 3");
  EXPECT_EQ(
      ResultOf("x = u64[3] constant({18446744073709551615, 2, 1}) r = topk(x), k=2, largest=false"),
      "1 2 | 2 1");
  EXPECT_EQ(ResultOf(R"(
    x = s32[1,3] constant({{4, 6, 5}})
    r = (s32[1,2], s32[1,2]) custom-call(x), custom_call_target="TopK")"),
            "6 5 | 1 2");
}

TEST(MapTest, MayChangeTheType) {
  EXPECT_EQ(ResultOf(R"(
    x = f32[3] constant({1, 5, 2})  y = s32[3] constant({2, 2, 2})
    r = pred[3] map(x, y), dimensions={0}, to_apply=below)",
                     R"(below {
    a = f32[] parameter(0)  b = s32[] parameter(1)  c = f32[] convert(b)
    ROOT d = compare(a, c), direction=LT })"),
            "true false false");
}

TEST(BatchNormTest, TrainsInfersAndGivesGradients) {
  const auto of_batch = [](absl::string_view op) {
    return ResultOf(absl::StrCat(R"(
      x = f32[2,1] constant({{1}, {3}})  scale = f32[1] constant({4})  offset = f32[1] constant({10})
      mean = f32[1] constant({2})  variance = f32[1] constant({1})  g = f32[2,1] constant({{8}, {0}})
      r = )",
                                 op, ", epsilon=3, feature_index=1"));
  };
  EXPECT_EQ(of_batch("batch-norm-training(x, scale, offset)"), "8 12 | 2 | 1");
  EXPECT_EQ(of_batch("batch-norm-inference(x, scale, offset, offset, variance)"), "-8 -4");
  EXPECT_EQ(of_batch("batch-norm-grad(x, scale, mean, variance, g)"), "6 -6 | -4 | 8");
}

}  // namespace
}  // namespace hloscope
