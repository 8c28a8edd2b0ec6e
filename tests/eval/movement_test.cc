#include <algorithm>
#include <random>

#include <absl/strings/str_cat.h>

#include "core/eval/array_view.h"
#include "core/eval/kernels/strided.h"
#include "tests/eval/running.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;

std::string OfMatrix(absl::string_view rest) {
  return ResultOf(absl::StrCat("m = s32[2,3]{1,0} constant({{1, 2, 3}, {4, 5, 6}})\n", rest));
}

TEST(MovementTest, RearrangesElements) {
  EXPECT_EQ(OfMatrix("r = transpose(m), dimensions={1,0}"), "1 4 2 5 3 6");
  EXPECT_EQ(OfMatrix("r = reverse(m), dimensions={1}"), "3 2 1 6 5 4");
  EXPECT_EQ(OfMatrix("r = s32[2,2] slice(m), slice={[0:2], [0:3:2]}"), "1 3 4 6");
  EXPECT_EQ(OfMatrix("r = concatenate(m, m), dimensions={1}"), "1 2 3 1 2 3 4 5 6 4 5 6");
  EXPECT_EQ(OfMatrix("r = s32[2,2,3] broadcast(m), dimensions={0,2}"), "1 2 3 1 2 3 4 5 6 4 5 6");
  EXPECT_EQ(ResultOf("r = bf16[2,3] iota(), iota_dimension=0"), "0 0 0 1 1 1");
}

TEST(MovementTest, PadsInsideAndCrops) {
  EXPECT_EQ(OfMatrix("z = s32[] constant(0) r = pad(m, z), padding=-1_1x-1_1_1"),
            "0 5 0 6 0 0 0 0 0 0");
}

TEST(MovementTest, DynamicStartsAreClamped) {
  EXPECT_EQ(OfMatrix(R"(
    i = u64[] constant(18446744073709551615)  j = u64[] constant(0)
    r = s32[1,2] dynamic-slice(m, i, j), dynamic_slice_sizes={1,2})"),
            "4 5");
  EXPECT_EQ(OfMatrix(R"(
    i = s8[] constant(-3)  j = s8[] constant(9)  u = s32[1,2] constant({{8, 9}})
    r = s32[2,3] dynamic-update-slice(m, u, i, j)
    ROOT both = tuple(r, m))"),
            "1 8 9 4 5 6 | 1 2 3 4 5 6");
}

TEST(MovementTest, BitcastFollowsTheLayouts) {
  EXPECT_EQ(OfMatrix("r = s32[3,2]{0,1} bitcast(m)"), "1 4 2 5 3 6");
  EXPECT_EQ(OfMatrix("c = s32[2,3]{0,1} copy(m) r = s32[6]{0} bitcast(c)"), "1 4 2 5 3 6");
}

TEST(MovementTest, BitcastFollowsTheTiles) {
  // The matrix is 1 2 3, 4 5 6. Padding reads as zero.
  const auto in_memory = [](absl::string_view layout, int size) {
    return OfMatrix(
        absl::StrCat("c = s32[2,3]", layout, " copy(m) r = s32[", size, "]{0} bitcast(c)"));
  };
  EXPECT_EQ(in_memory("{1,0:T(2,2)}", 8), "1 2 4 5 3 0 6 0");
  EXPECT_EQ(in_memory("{0,1:T(2,1)}", 8), "1 2 4 5 3 0 6 0");
  EXPECT_EQ(in_memory("{1,0:T(2,2)(2,1)}", 8), "1 4 2 5 3 6 0 0");
  EXPECT_EQ(in_memory("{1,0:T(4)}", 8), "1 2 3 0 4 5 6 0");
  EXPECT_EQ(in_memory("{1,0:T(*,4)}", 8), "1 2 3 4 5 6 0 0");
  EXPECT_EQ(in_memory("{1,0:T(*,4)}", 6), "1 2 3 4 5 6");
  EXPECT_THAT(in_memory("{1,0:T(2,2)}", 6), ::testing::HasSubstr("differ in size"));
  EXPECT_THAT(in_memory("{1,0:T(2,*)}", 6), ::testing::HasSubstr("impossible size"));
  EXPECT_EQ(ResultOf("x = s32[8]{0} iota(), iota_dimension=0 r = s32[2,3]{1,0:T(2,2)} bitcast(x)"),
            "0 1 4 2 3 6");
  EXPECT_EQ(ResultOf("x = s32[]{:T(128)} constant(7) r = s32[1]{0:T(256)} bitcast(x)"), "7");
  EXPECT_THAT(ResultOf("x = s32[]{:T(99999999999)} constant(7) r = s32[1]{0} bitcast(x)"),
              ::testing::HasSubstr("over the limit"));
}

TEST(MovementTest, BitcastConvertPutsLowBitsFirst) {
  EXPECT_EQ(ResultOf("x = f32[] constant(1) r = u16[2] bitcast-convert(x)"), "0 16256");
  EXPECT_EQ(ResultOf("x = u8[] constant(242) r = s4[2] bitcast-convert(x)"), "2 -1");
}

TEST(MovementTest, EmptyArraysMoveNothing) {
  EXPECT_EQ(OfMatrix(R"(
    e = s32[2,0] slice(m), slice={[0:2], [3:3]}
    t = transpose(e), dimensions={1,0}
    z = s32[] constant(7)
    p = pad(t, z), padding=1_0_2x0_0)"),
            "7 7");
}

TEST(MovementTest, TiledTransposesAgreeWithTheDefinition) {
  std::mt19937 random(3);
  for (const ElementType type : {ElementType::kS8, ElementType::kF16, ElementType::kF32,
                                 ElementType::kS64, ElementType::kC128}) {
    for (int round = 0; round < 8; ++round) {
      Dims sizes = {1, 3, 18, 35};
      Dims permutation = IotaDims(4);
      std::ranges::shuffle(sizes, random);
      std::ranges::shuffle(permutation, random);
      const Literal array = SmallNumbers(Shape::Array(type, sizes), round);
      const Literal fast = eval::Transposed(array, permutation);
      const Dims strides = SelectDims(eval::RowMajorStrides(sizes), permutation);
      for (int64_t i = 0; i < array.element_count(); ++i) {
        const int64_t source = eval::Offset(IndexAt(fast.shape().dimensions(), i), strides);
        ASSERT_EQ(fast.GetDouble(i), array.GetDouble(source));
      }
    }
  }
}

TEST(GatherTest, ClampsStartsAndFollowsBatchingDimensions) {
  EXPECT_EQ(OfMatrix(R"(
    i = s32[3] constant({1, -4, 9})
    r = gather(m, i), offset_dims={0}, collapsed_slice_dims={1}, start_index_map={1},
        index_vector_dim=1, slice_sizes={2,1})"),
            "2 1 3 5 4 6");
  EXPECT_EQ(OfMatrix(R"(
    i = s32[1,2] constant({{2, 0}})
    r = gather(m, i), offset_dims={}, collapsed_slice_dims={1}, start_index_map={1},
        operand_batching_dims={0}, start_indices_batching_dims={1}, index_vector_dim=0,
        slice_sizes={1,1})"),
            "3 4");
}

TEST(ScatterTest, CombinesDuplicatesAndSkipsWindowsThatOverhang) {
  EXPECT_EQ(ResultOf(R"(
    x = s32[4] constant({0, 0, 0, 0})  i = s32[4] constant({0, 1, 3, -1})
    u = s32[4,2] constant({{1, 2}, {10, 20}, {100, 200}, {1000, 2000}})
    r = scatter(x, i, u), update_window_dims={1}, inserted_window_dims={},
        scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=add_s32)"),
            "1 12 20 0");
}

TEST(ScatterTest, UpdatesSeveralArraysInBatches) {
  EXPECT_EQ(ResultOf(R"(
    x = s32[2,2] constant({{1, 2}, {3, 4}})  y = f32[2,2] constant({{5, 6}, {7, 8}})
    i = s32[2] constant({1, 0})  u = s32[2] constant({10, 20})  v = f32[2] constant({-1, -2})
    r = scatter(x, y, i, u, v), update_window_dims={}, inserted_window_dims={1},
        scatter_dims_to_operand_dims={1}, input_batching_dims={0},
        scatter_indices_batching_dims={0}, index_vector_dim=1, to_apply=both)",
                     R"(both {
    a = s32[] parameter(0)  b = f32[] parameter(1)  c = s32[] parameter(2)  d = f32[] parameter(3)
    sum = add(a, c)  ROOT t = tuple(sum, d) })"),
            "1 12 23 4 | 5 -1 -2 8");
}

std::string OfDynamic(absl::string_view rest, absl::string_view callees = "") {
  return ResultOf(absl::StrCat(R"(
    m = f32[2,3] constant({{3, 1, 50}, {4, 2, 60}})
    zero = f32[] constant(0)  two = s32[] constant(2)  three = s32[] constant(3)
    d = f32[2,<=3] set-dimension-size(m, two), dimensions={1}
    )",
                               rest),
                  callees);
}

TEST(DynamicShapeTest, PaddingNeverReachesAResult) {
  EXPECT_EQ(OfDynamic("r = reduce(d, zero), dimensions={1}, to_apply=add_f32"), "4 6");
  EXPECT_EQ(OfDynamic("r = f32[2,2] dot(d, m), lhs_contracting_dims={1}, rhs_contracting_dims={1}"),
            "10 14 14 20");
  EXPECT_EQ(OfDynamic("r = reverse(d), dimensions={1}"), "1 3 2 4");
  EXPECT_EQ(OfDynamic("r = concatenate(d, m), dimensions={1}"), "3 1 3 1 50 4 2 4 2 60");
  EXPECT_EQ(OfDynamic("r = pad(d, zero), padding=0_0x0_1"), "3 1 0 4 2 0");
  EXPECT_EQ(OfDynamic("r = f32[<=6] reshape(d)"), "3 1 4 2");
  EXPECT_EQ(OfDynamic("r = f32[2,<=3] add(d, m)"), "6 2 8 4");
  EXPECT_EQ(OfDynamic("r = f32[2,<=2] slice(d), slice={[0:2], [1:3]}"), "1 2");
  EXPECT_EQ(OfDynamic("r = f32[2,<=3,2] broadcast(d), dimensions={0,1}"), "3 3 1 1 4 4 2 2");
  EXPECT_EQ(OfDynamic("r = topk(d), k=1"), "3 4 | 0 0");
  EXPECT_EQ(OfDynamic("r = sort(d), dimensions={1}, to_apply=greater",
                      "greater { a = f32[] parameter(0) b = f32[] parameter(1) c = compare(a, b), "
                      "direction=GT }"),
            "3 1 4 2");
}

TEST(DynamicShapeTest, SizesAreReadAndChanged) {
  EXPECT_EQ(OfDynamic("n = negate(d) r = s32[] get-dimension-size(n), dimensions={1}"), "2");
  EXPECT_EQ(OfDynamic("r = f32[2,3] set-dimension-size(d, three), dimensions={1}"),
            "3 1 50 4 2 60");
  EXPECT_EQ(OfDynamic("r = f32[<=3,2] dynamic-reshape(d, two, two)"), "3 1 4 2");
  EXPECT_EQ(
      OfDynamic(R"(r = (f32[2,3], s32[], s32[]) custom-call(d), custom_call_target="PadToStatic")"),
      "3 1 50 4 2 60 | 2 | 2");
  EXPECT_EQ(
      OfDynamic(R"(r = f32[2,<=3] custom-call(m, two, two), custom_call_target="SliceToDynamic")"),
      "3 1 4 2");
}

TEST(DynamicShapeTest, ImpossibleSizesAreErrors) {
  EXPECT_EQ(OfDynamic("r = f32[<=2,3] set-dimension-size(m, three), dimensions={0}"),
            "%r gives dimension 0 of f32[<=2,3] the size 3");
  EXPECT_THAT(OfDynamic("r = f32[<=3,2] dynamic-reshape(d, three, two)"),
              HasSubstr("cannot reshape the real sizes [2,2] to [3,2]"));
}

}  // namespace
}  // namespace hloscope
