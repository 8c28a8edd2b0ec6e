#include <algorithm>
#include <random>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/substitute.h>

#include "core/eval/evaluator.h"
#include "core/io/text/printer.h"
#include "core/ir/build/builder.h"
#include "tests/passes/lowering_support.h"

namespace hloscope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kAdd[] = R"(add {
  a = s32[] parameter(0)
  b = s32[] parameter(1)
  ROOT sum = s32[] add(a, b)
}
)";

std::vector<int64_t> ValuesOf(const PipelineResult& result) {
  const Literal value = Must(Evaluate(*result.module, {}));
  std::vector<int64_t> values;
  for (int64_t i = 0; i < value.element_count(); ++i) values.push_back(value.GetInteger(i));
  return values;
}

TEST(ScatterExpanderTest, TakesAnOperandWhoseLayoutWasCleared) {
  const auto module = ParseVerified(absl::StrCat(kAdd, R"(ENTRY main {
    operand = s32[5]{0} iota(), iota_dimension=0
    indices = s32[1]{0} constant({3})
    update = s32[] constant(10)
    ROOT scatter = s32[5]{0} scatter(operand, indices, update), update_window_dims={}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=0, to_apply=add
  })"));
  const Op operand = module->FindInstruction("operand");
  module->Mutable(operand).set_shape(operand->shape().WithoutLayouts());
  ASSERT_EQ(Problems(*module), "");

  const PipelineResult result = RunChecked("scatter_expander", *module);
  EXPECT_EQ(CountOf(result, Opcode::kScatter), 0);
  EXPECT_TRUE(result.module->FindInstruction("scatter_loop")->shape().HasAllLayouts());
  EXPECT_THAT(ValuesOf(result), ElementsAre(0, 1, 2, 13, 4));
}

TEST(ScatterExpanderTest, SkipsAWindowThatOverhangsAndAccumulatesRepeats) {
  const PipelineResult result = RunChecked("scatter_expander", absl::StrCat(kAdd, R"(ENTRY main {
    zeros = s32[5] constant({0, 0, 0, 0, 0})
    at = s32[4] constant({-1, 1, 4, 1})
    ones = s32[4,2] constant({{1, 1}, {1, 1}, {1, 1}, {1, 1}})
    ROOT s = s32[5] scatter(zeros, at, ones), update_window_dims={1}, inserted_window_dims={}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=add
  })"));
  EXPECT_THAT(ValuesOf(result), ElementsAre(0, 2, 2, 0, 0));
  EXPECT_THAT(result.log.rewrites.at(0).why, HasSubstr("%s becomes a loop of 4 trips"));
}

TEST(ScatterExpanderTest, WidensIndicesThatCannotCountTheInput) {
  const PipelineResult result = RunChecked("scatter_expander", absl::StrCat(kAdd, R"(ENTRY main {
    x = s32[200] iota(), iota_dimension=0
    at = s8[2] constant({127, -56})
    u = s32[2] constant({1000, 1000})
    s = s32[200] scatter(x, at, u), update_window_dims={}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=add
    ROOT part = s32[2] slice(s), slice={[127:200:72]}
  })"));
  EXPECT_THAT(ValuesOf(result), ElementsAre(1127, 199));
}

TEST(ScatterExpanderTest, CutsAVariadicCombinerOfMixedWidthsDownToEachOutput) {
  const PipelineResult result = RunChecked("scatter_expander", R"(swap {
    a = f32[] parameter(0)
    b = bf16[] parameter(1)
    c = f32[] parameter(2)
    d = bf16[] parameter(3)
    wide = f32[] convert(b)
    sum = f32[] add(wide, c)
    product = bf16[] multiply(b, d)
    ROOT both = (f32[], bf16[]) tuple(sum, product)
  }
  ENTRY main {
    x = f32[4] parameter(0)
    y = bf16[4] parameter(1)
    at = s32[3] constant({2, 0, 2})
    u = f32[3] parameter(2)
    v = bf16[3] parameter(3)
    ROOT s = (f32[4], bf16[4]) scatter(x, y, at, u, v), update_window_dims={}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=swap
  })");
  EXPECT_EQ(CountOf(result, Opcode::kMap), 2);
  EXPECT_EQ(CountOf(result, Opcode::kMultiply), 1);
}

TEST(ScatterExpanderTest, EmptyUpdatesLeaveTheInput) {
  ExpectRewrite("scatter_expander", absl::StrCat(kAdd, R"(ENTRY main {
    x = s32[5] parameter(0)
    at = s32[0] parameter(1)
    ROOT s = s32[5] scatter(x, at, at), update_window_dims={}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=add
  })"),
                R"(ENTRY main {
    ROOT x = s32[5] parameter(0)
    at = s32[0] parameter(1)
  })");
}

TEST(ScatterExpanderTest, KeepsLayoutShardingAndControlEdges) {
  const PipelineResult result = RunChecked("scatter_expander", absl::StrCat(kAdd, R"(ENTRY main {
    x = s32[2,3]{1,0} parameter(0)
    at = s32[1]{0} constant({1})
    u = s32[1,3]{1,0} parameter(1)
    first = s32[1,3]{1,0} negate(u)
    s = s32[2,3]{0,1} scatter(x, at, u), update_window_dims={1}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=add, sharding={replicated}, control-predecessors={first}
    ROOT bytes = s32[6]{0} bitcast(s)
  })"));
  const Op replacement = result.module->entry()->root()->operand(0);
  EXPECT_EQ(replacement->shape(), ShapeOf("s32[2,3]{0,1}"));
  EXPECT_NE(replacement->annotations().sharding, nullptr);
  EXPECT_THAT(result.module->FindInstruction("scatter_loop")->control_predecessors(),
              ElementsAre(result.module->FindInstruction("first")));
}

// A gather of slices of $1 from {0, 1, 2, 3, 4}, at the two indices $2 of type $0.
constexpr char kGather[] = R"(ENTRY main {
  x = s32[5] iota(), iota_dimension=0
  at = $0[2] constant({$2})
  ROOT g = s32[2,$1] gather(x, at), offset_dims={1}, collapsed_slice_dims={}, start_index_map={0}, index_vector_dim=1, slice_sizes={$1}
})";

TEST(GatherExpanderTest, ClampsStarts) {
  const auto values = [](absl::string_view type, absl::string_view starts) {
    return ValuesOf(RunChecked("gather_expander", absl::Substitute(kGather, type, 2, starts)));
  };
  EXPECT_THAT(values("s32", "-1, 4"), ElementsAre(0, 1, 3, 4));
  EXPECT_THAT(values("u32", "4294967295, 1"), ElementsAre(3, 4, 1, 2));
  EXPECT_THAT(values("u64", "18446744073709551615, 1"), ElementsAre(3, 4, 1, 2));
}

TEST(GatherExpanderTest, NeedsNoLoopForWholeOrEmptySlices) {
  EXPECT_THAT(RulesOf(RunChecked("gather_expander", absl::Substitute(kGather, "s32", 5, "3, 1"))),
              ElementsAre("gather-to-broadcast"));
  EXPECT_THAT(RulesOf(RunChecked("gather_expander", absl::Substitute(kGather, "s32", 0, "3, 1"))),
              ElementsAre("empty-gather"));
}

TEST(GatherExpanderTest, PutsNoLoopInAFusion) {
  ExpectDecline("gather_expander", R"(fused {
    x = s32[5] parameter(0)
    at = s32[2] parameter(1)
    ROOT g = s32[2] gather(x, at), offset_dims={}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1}
  }
  ENTRY main {
    x = s32[5] parameter(0)
    at = s32[2] parameter(1)
    ROOT f = s32[2] fusion(x, at), kind=kLoop, calls=fused
  })",
                "%g is inside fusion %f");
}

TEST(GatherExpanderTest, LeavesDynamicShapesToThePadder) {
  ExpectDecline("gather_expander", R"(ENTRY main {
    x = s32[5] parameter(0)
    at = s32[<=2] parameter(1)
    ROOT g = s32[<=2] gather(x, at), offset_dims={}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1}
  })",
                "%at, which has a dynamic shape");
}

// Random dimension numbers that are valid for a gather, and for the scatter that undoes it.
struct RandomIndexing {
  explicit RandomIndexing(std::mt19937& random) {
    Dims batch(Between(random, 0, 3));
    for (int64_t& size : batch) size = Between(random, 1, 3);
    Dims unpaired = RandomOrder(random, batch.size());
    Dims paired;
    for (int64_t d = 0, rank = Between(random, 0, 3); d < rank; ++d) {
      const int64_t role = Between(random, 0, 3);
      if (role == 0 && !unpaired.empty()) {
        numbers.operand_batching_dims.push_back(d);
        paired.push_back(unpaired.back());
        array.push_back(batch[unpaired.back()]);
        numbers.slice_sizes.push_back(1);
        unpaired.pop_back();
        continue;
      }
      array.push_back(Between(random, 1, 4));
      numbers.slice_sizes.push_back(role == 1 ? 1 : Between(random, 1, array.back()));
      (role == 1 ? numbers.collapsed_slice_dims : window).push_back(d);
      if (Between(random, 0, 3) != 0) {
        Dims& map = numbers.start_index_map;
        map.insert(map.begin() + Between(random, 0, map.size()), d);
      }
    }
    const bool is_implicit = numbers.start_index_map.size() == 1 && Between(random, 0, 1) == 0;
    const int64_t vector_dim = is_implicit ? batch.size() : Between(random, 0, batch.size());
    numbers.index_vector_dim = vector_dim;
    indices = batch;
    if (!is_implicit) indices.insert(indices.begin() + vector_dim, numbers.start_index_map.size());
    for (const int64_t d : paired)
      numbers.start_indices_batching_dims.push_back(d + (d >= vector_dim));
    numbers.offset_dims = RandomOrder(random, batch.size() + window.size());
    numbers.offset_dims.resize(window.size());
    absl::c_sort(numbers.offset_dims);
  }

  ScatterAttributes ForScatter() const {
    return {numbers.offset_dims,
            numbers.collapsed_slice_dims,
            numbers.start_index_map,
            numbers.operand_batching_dims,
            numbers.start_indices_batching_dims,
            numbers.index_vector_dim};
  }

  GatherAttributes numbers;
  Dims array;
  Dims indices;
  Dims window;
};

// Neither commutative nor associative, and each output reads every input.
const HloComputation* OrderSensitiveCombiner(HloBuilder b, int64_t count) {
  Instructions values;
  while (values.size() < 2 * count) values.push_back(b.Parameter(Shape::Scalar(ElementType::kS32)));
  Instructions results;
  for (int64_t i = 0; i < count; ++i) {
    const Op doubled = b.Binary(Opcode::kAdd, values[i], values[count - 1 - i]);
    results.push_back(b.Binary(Opcode::kSubtract, values[count + i], doubled));
  }
  return b.Finish(count == 1 ? results[0] : b.Tuple(results));
}

TEST(ExpandersTest, RandomGathersAndScattersKeepTheirResults) {
  using enum ElementType;
  constexpr ElementType kIndexTypes[] = {kS8, kS16, kS32, kS64, kU8, kU16, kU32, kU64};
  std::mt19937 random(4);
  for (int round = 0; round < 200 && !HasFailure(); ++round) {
    const RandomIndexing indexing(random);
    HloModule module("random");
    HloBuilder b(module, "main");
    const Shape array = Shape::Array(kS32, indexing.array);
    const Shape index_shape = Shape::Array(kIndexTypes[round % 8], indexing.indices);
    const Op indices = b.Constant(RandomIntegers(random, index_shape, -1, 3));
    const Op gather =
        b.Gather(b.Constant(RandomIntegers(random, array, 0, 99)), indices, indexing.numbers);
    Instructions inputs;
    Instructions updates;
    for (int64_t count = Between(random, 1, 2); inputs.size() < count;) {
      inputs.push_back(b.Constant(RandomIntegers(random, array, 0, 99)));
      updates.push_back(b.Constant(RandomIntegers(random, gather->shape(), 0, 99)));
    }
    const Op scatter =
        b.Scatter(inputs, indices, updates, indexing.ForScatter(),
                  OrderSensitiveCombiner(b.NewComputation("combine"), inputs.size()));
    Must(b.FinishAsEntry(b.Tuple({gather, scatter})));
    SCOPED_TRACE(PrintModule(module));

    const PipelineResult result =
        Must(RunPipeline(module, {"gather_expander", "scatter_expander"}));
    ASSERT_EQ(Problems(*result.module), "");
    EXPECT_EQ(CountOf(result, Opcode::kGather) + CountOf(result, Opcode::kScatter), 0);
    EXPECT_TRUE(Must(Evaluate(module, {})) == Must(Evaluate(*result.module, {})));
  }
}

TEST(GatherExpanderTest, ACollapsedSliceOfSizeZeroReadsOneElementAsInXla) {
  EXPECT_THAT(ValuesOf(RunChecked("gather_expander", R"(e {
      x = s32[4] constant({5, 6, 7, 8})
      i = s32[2] constant({9, 1})
      g = s32[2] gather(x, i), offset_dims={}, collapsed_slice_dims={0}, start_index_map={0},
          index_vector_dim=1, slice_sizes={0} })")),
              ElementsAre(8, 6));
}

}  // namespace
}  // namespace hloscope
