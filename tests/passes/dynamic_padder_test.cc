#include <functional>
#include <random>
#include <string>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/substitute.h>

#include "core/eval/evaluator.h"
#include "core/io/text/printer.h"
#include "core/ir/build/builder.h"
#include "tests/passes/lowering_support.h"

namespace hloscope {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;

constexpr char kPadder[] = "dynamic_padder";

// The valid elements of each array, after its real sizes.
std::vector<int64_t> ValidPart(const Literal& value) {
  std::vector<int64_t> part;
  for (const Literal& array : value.Arrays()) {
    const Shape& shape = array.shape();
    for (int64_t d = 0; d < shape.rank(); ++d) part.push_back(array.dynamic_size(d));
    for (int64_t position = 0; position < array.element_count(); ++position) {
      bool is_valid = true;
      for (int64_t d = shape.rank() - 1, rest = position; d >= 0; rest /= shape.dimension(d--)) {
        is_valid = is_valid && rest % shape.dimension(d) < array.dynamic_size(d);
      }
      if (is_valid) part.push_back(array.GetInteger(position));
    }
  }
  return part;
}

void ExpectStaticInside(const HloModule& module) {
  for (const HloComputation* computation : module.computations()) {
    for (const Op op : computation->instructions()) {
      const bool is_boundary =
          computation->is_entry() &&
          (op->opcode() == Opcode::kParameter || op->opcode() == Opcode::kTuple ||
           op->opcode() == Opcode::kGetTupleElement || op->IsCustomCall("SliceToDynamic"));
      EXPECT_TRUE(is_boundary || !op->shape().is_dynamic()) << op->Ref();
      EXPECT_NE(op->opcode(), Opcode::kDynamicReshape);
      EXPECT_NE(op->opcode(), Opcode::kGetDimensionSize);
      EXPECT_NE(op->opcode(), Opcode::kSetDimensionSize);
    }
  }
}

// For a module whose one parameter is a size: after each rewrite it verifies and, at each size up
// to `bound`, gives the same. Returns the rules of the whole run.
std::vector<std::string> ExpectPadded(const HloModule& module, int64_t bound, int64_t stride = 1) {
  const auto run = [](const HloModule& each, int64_t size) {
    return ValidPart(Must(Evaluate(each, {Literal::IntegerScalar(ElementType::kS32, size)})));
  };
  std::vector<std::vector<int64_t>> expected;
  for (int64_t size = 0; size <= bound; ++size) expected.push_back(run(module, size));
  for (int64_t limit = 1;; limit += stride) {
    const PipelineResult result = Must(RunPipeline(module, {kPadder}, {.max_rewrites = limit}));
    SCOPED_TRACE(absl::StrCat("after ", limit, " rewrites:\n", PrintModule(*result.module)));
    EXPECT_EQ(Problems(*result.module), "");
    EXPECT_EQ(result.module->header().entry_layout.ToString(),
              module.header().entry_layout.ToString());
    for (int64_t size = 0; size <= bound; ++size) {
      EXPECT_EQ(run(*result.module, size), expected[size]) << "at size " << size;
    }
    for (const Decline& decline : result.log.declines) ADD_FAILURE() << decline.why;
    if (result.log.stopped_early && !::testing::Test::HasFailure()) continue;
    if (!result.log.stopped_early) ExpectStaticInside(*result.module);
    EXPECT_TRUE(result.log.stopped_early ||
                Must(RunPipeline(*result.module, {kPadder})).log.rewrites.empty());
    return RulesOf(result);
  }
}

// $1 has `v`, an s32[<=6], and `m`, an s32[2,<=6], both of size `n`. $0 is more computations.
constexpr char kFrame[] = R"(add {
  a = s32[] parameter(0)
  b = s32[] parameter(1)
  ROOT r = s32[] add(a, b)
}
ge {
  a = s32[] parameter(0)
  b = s32[] parameter(1)
  ROOT r = pred[] compare(a, b), direction=GE
}
$0
ENTRY main {
  n = s32[] parameter(0)
  zero = s32[] constant(0)
  two = s32[] constant(2)
  vector = s32[6] constant({3, -1, 4, 1, -5, 9})
  matrix = s32[2,6] constant({{2, 7, -1, 8, 28, 18}, {-4, 5, 90, 45, 23, 53}})
  v = s32[<=6] set-dimension-size(vector, n), dimensions={0}
  m = s32[2,<=6] set-dimension-size(matrix, n), dimensions={1}
  $1
})";

std::vector<std::string> Pad(absl::string_view body, absl::string_view others = "") {
  return ExpectPadded(*ParseVerified(absl::Substitute(kFrame, others, body)), 6);
}

TEST(DynamicPadderTest, SplitsCombinesAndDoesBoth) {
  constexpr char kTotal[] = "total = s32[] add(n, n)\n";
  EXPECT_THAT(Pad(absl::StrCat(kTotal, R"(flat = s32[<=12] dynamic-reshape(m, total)
                                          ROOT r = s32[2,<=6] dynamic-reshape(flat, two, n))")),
              ::testing::IsSupersetOf({"reshape-combine", "reshape-split"}));
  EXPECT_THAT(Pad("ROOT r = s32[<=6,<=2] dynamic-reshape(m, n, two)"), Contains("reshape-combine"));
  EXPECT_THAT(Pad(R"(t = s32[<=6,2] transpose(m), dimensions={1,0}
                     ROOT r = s32[<=12] reshape(t))"),
              Contains("reshape-in-place"));
  EXPECT_THAT(Pad(R"(three = s32[] constant(3)
                     wide = s32[3,2,<=6] broadcast(m), dimensions={1,2}
                     total = s32[] multiply(n, three)
                     ROOT r = s32[2,<=18] dynamic-reshape(wide, two, total))"),
              Contains("reshape-many-to-many"));
}

TEST(DynamicPadderTest, MovesDataBetweenDimensionsWhoseBoundsAgree) {
  Pad(R"(square = s32[6,<=6] broadcast(v), dimensions={1}
         cut = s32[<=6,<=6] set-dimension-size(square, two), dimensions={0}
         ROOT r = s32[<=6,<=6] dynamic-reshape(cut, n, two))");
}

TEST(DynamicPadderTest, CountsAnInitThatIsNoIdentityOnce) {
  EXPECT_THAT(Pad("ROOT r = s32[] reduce(v, zero), dimensions={0}, to_apply=add"),
              Contains("mask-reduction"));
  EXPECT_THAT(Pad("ROOT r = s32[2] reduce(m, two), dimensions={1}, to_apply=add"),
              Contains("reduce-valid-elements"));
  Pad("ROOT r = (s32[], s32[]) reduce(v, vector, two, n), dimensions={0}, to_apply=both",
      R"(both {
        a = s32[] parameter(0)
        b = s32[] parameter(1)
        c = s32[] parameter(2)
        d = s32[] parameter(3)
        sum = s32[] add(a, c)
        product = s32[] multiply(b, d)
        ROOT r = (s32[], s32[]) tuple(sum, product)
      })");
}

TEST(DynamicPadderTest, KeepsNaNInThePaddingOutOfADot) {
  EXPECT_THAT(Pad(R"(position = s32[6] iota(), iota_dimension=0
                     sizes = s32[6] broadcast(n), dimensions={}
                     valid = pred[6] compare(position, sizes), direction=LT
                     floats = f32[6] convert(valid)
                     ones_then_nan = f32[6] divide(floats, floats)
                     lhs = f32[<=6] convert(v)
                     d = f32[] dot(lhs, ones_then_nan), lhs_contracting_dims={0}, rhs_contracting_dims={0}, operand_precision={highest,high}
                     ROOT r = s32[] convert(d))"),
              Contains("mask-dot"));
}

TEST(DynamicPadderTest, MasksTheFeaturesAndTheEdgeOfAConvolution) {
  Pad(R"(x = s32[2,<=6,1] reshape(m)
         k = s32[3,1,1] constant({{{1}}, {{10}}, {{100}}})
         along = s32[2,<=3,1] convolution(x, k), window={size=3 stride=2 pad=1_1}, dim_labels=b0f_0io->b0f
         w = s32[6,1,1] reshape(vector)
         across = s32[2,1,1] convolution(x, w), window={size=1}, dim_labels=bf0_i0o->b0f
         ROOT r = (s32[2,<=3,1], s32[2,1,1]) tuple(along, across))");
}

TEST(DynamicPadderTest, SortsPaddingLast) {
  Pad("ROOT r = (s32[<=6], s32[<=6]) sort(v, v), dimensions={0}, is_stable=true, to_apply=first",
      R"(first {
        a = s32[] parameter(0)
        b = s32[] parameter(1)
        c = s32[] parameter(2)
        d = s32[] parameter(3)
        ROOT r = pred[] compare(a, b), direction=LT
      })");
}

TEST(DynamicPadderTest, ScattersNoPaddingEvenWhereTheLargestIndexIsInRange) {
  EXPECT_THAT(Pad(R"(base = s32[300] broadcast(zero), dimensions={}
                     at = u8[<=6] convert(v)
                     ROOT r = s32[300] scatter(base, at, v), update_window_dims={}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=add)"),
              Contains("mask-scatter"));
}

TEST(DynamicPadderTest, SelectsAndScattersNoPadding) {
  Pad(R"(source = s32[<=6] reverse(v), dimensions={0}
         ROOT r = s32[<=6] select-and-scatter(v, source, zero), window={size=3 pad=1_1}, select=ge, scatter=add)");
}

TEST(DynamicPadderTest, WritesOnlyTheValidPartOfAnUpdate) {
  Pad(R"(base = s32[7] iota(), iota_dimension=0
         at = u8[] constant(4)
         ROOT r = s32[7] dynamic-update-slice(base, v, at))");
}

TEST(DynamicPadderTest, RepeatsASideOfSizeOne) {
  EXPECT_THAT(Pad(R"(three = s32[] constant(3)
                     other = s32[<=6] set-dimension-size(vector, three), dimensions={0}
                     ROOT r = s32[<=6] multiply(v, other))"),
              Contains("match-sizes"));
}

TEST(DynamicPadderTest, CarriesASizeThatALoopChanges) {
  Pad(R"(inner = (s32[<=6], s32[]) tuple(v, zero)
         initial = (s32[], (s32[<=6], s32[])) tuple(zero, inner)
         ROOT loop = (s32[], (s32[<=6], s32[])) while(initial), condition=long, body=shrink)",
      R"(shrink {
        p = (s32[], (s32[<=6], s32[])) parameter(0)
        total = s32[] get-tuple-element(p), index=0
        inner = (s32[<=6], s32[]) get-tuple-element(p), index=1
        x = s32[<=6] get-tuple-element(inner), index=0
        zero = s32[] constant(0)
        sum = s32[] reduce(x, zero), dimensions={0}, to_apply=add
        new_total = s32[] add(total, sum)
        shorter = s32[<=6] pad(x, zero), padding=-1_1
        size = s32[] get-dimension-size(x), dimensions={0}
        two = s32[] constant(2)
        half = s32[] divide(size, two)
        cut = s32[<=6] set-dimension-size(shorter, half), dimensions={0}
        new_inner = (s32[<=6], s32[]) tuple(cut, size)
        ROOT r = (s32[], (s32[<=6], s32[])) tuple(new_total, new_inner)
      }
      long {
        p = (s32[], (s32[<=6], s32[])) parameter(0)
        inner = (s32[<=6], s32[]) get-tuple-element(p), index=1
        x = s32[<=6] get-tuple-element(inner), index=0
        size = s32[] get-dimension-size(x), dimensions={0}
        one = s32[] constant(1)
        ROOT r = pred[] compare(size, one), direction=GT
      })");
}

constexpr char kCallees[] = R"(turn {
    x = s32[<=6] parameter(0)
    ROOT r = s32[<=6] reverse(x), dimensions={0}
  }
  turn_twice {
    x = s32[<=6] parameter(0)
    once = s32[<=6] call(x), to_apply=turn
    more = s32[<=6] negate(once)
    ROOT r = s32[<=6] call(more), to_apply=turn
  }
  count {
    x = s32[] parameter(0)
    ROOT r = s32[6] iota(), iota_dimension=0
  })";

TEST(DynamicPadderTest, CarriesSizesThroughSharedCallsAndBranches) {
  Pad(R"(a = s32[<=6] call(v), to_apply=turn_twice
         b = s32[<=6] call(vector), to_apply=turn_twice
         which = s32[] remainder(n, two)
         c = s32[<=6] conditional(which, n, a), branch_computations={count, turn}
         both = (s32[<=6], s32[<=6]) tuple(b, c)
         ROOT r = (s32[<=6], s32[<=6]) opt-barrier(both))",
      kCallees);
}

TEST(DynamicPadderTest, FollowsSizesThatTheTextDoesNotMark) {
  Pad(R"(unmarked = s32[6] negate(v)
         ROOT r = s32[] call(unmarked), to_apply=sum)",
      R"(sum {
        x = s32[6] parameter(0)
        zero = s32[] constant(0)
        ROOT r = s32[] reduce(x, zero), dimensions={0}, to_apply=add
      })");
}

TEST(DynamicPadderTest, TakesALoopWhoseStateIsOneArray) {
  Pad("ROOT r = s32[<=6] while(v), condition=small, body=grow",
      R"(grow {
        x = s32[<=6] parameter(0)
        ROOT r = s32[<=6] multiply(x, x)
      }
      small {
        x = s32[<=6] parameter(0)
        zero = s32[] constant(0)
        sum = s32[] reduce(x, zero), dimensions={0}, to_apply=add
        low = pred[] compare(sum, zero), direction=GT
        limit = s32[] constant(100)
        high = pred[] compare(sum, limit), direction=LT
        ROOT r = pred[] and(low, high)
      })");
}

TEST(DynamicPadderTest, GathersAtDynamicIndicesAndKeepsControlEdges) {
  Pad(R"(first = s32[<=6] negate(v)
         rows = s32[<=6,<=6] gather(m, v), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1,6}, control-predecessors={first}
         size = s32[] get-dimension-size(rows), dimensions={1}, control-predecessors={first}
         ROOT r = (s32[<=6,<=6], s32[]) tuple(rows, size))");
}

TEST(DynamicPadderTest, KeepsTheEntrySignature) {
  const PipelineResult result = RunChecked(kPadder, R"(ENTRY main {
    x = f32[<=4,2] parameter(0)
    p = (f32[<=3], s32[]) parameter(1)
    y = f32[<=3] get-tuple-element(p), index=0
    turned = f32[<=4,2] reverse(x), dimensions={0}
    ROOT r = (f32[<=4,2], f32[<=3]) tuple(turned, y)
  })");
  EXPECT_THAT(RulesOf(result),
              ElementsAre("pad-to-static", "reverse-and-shift", "slice-to-dynamic"));
  EXPECT_EQ(result.module->entry()->root()->shape(), ShapeOf("(f32[<=4,2], f32[<=3])"));
  EXPECT_EQ(result.module->entry()->parameter(0)->shape(), ShapeOf("f32[<=4,2]"));
}

TEST(DynamicPadderTest, AResultThatIsDynamicWithoutSayingSoKeepsItsSize) {
  EXPECT_THAT(Pad("ROOT r = s32[6] negate(v)"), Contains("slice-to-dynamic"));
  Pad(R"(sums = s32[6] reduce(m, zero), dimensions={0}, to_apply=add
         ROOT r = (s32[6], s32[]) tuple(sums, n))");
  Pad(R"(t = s32[6,<=2] broadcast(v), dimensions={0}
         ROOT r = s32[6,<=2] set-dimension-size(t, two), dimensions={1})");
  ExpectDecline(kPadder,
                absl::Substitute(kFrame, R"(later {
      k = s32[] parameter(0)  all = s32[6] iota(), iota_dimension=0
      some = s32[<=6] set-dimension-size(all, k), dimensions={0}  ROOT hidden = s32[6] abs(some) })",
                                 R"(start = ((s32[]), s32[6], s32[]) async-start(n), calls=later,
      frontend_attributes={_collectives_group=""}
      ROOT done = s32[6] async-done(start))"),
                "%hidden has a dynamic size that its shape does not declare");
}

TEST(DynamicPadderTest, DeclinesAnOpByNameAndLeavesTheModuleIntact) {
  const auto decline = [](absl::string_view body, absl::string_view why) {
    ExpectDecline(kPadder, absl::Substitute(kFrame, "", body), why);
  };
  decline(R"(minus = s32[<=6] negate(v)
             ROOT r = s32[] custom-call(minus), custom_call_target="mystery")",
          "custom-call %r has no rule");
  decline("ROOT r = s32[3] dynamic-slice(v, two), dynamic_slice_sizes={3}",
          "dynamic-slice %r takes neither all nor one element of dimension 0 of %v");
  decline("ROOT r = s32[2,3] reshape(v)", "reshape %r does not say which one dimension");
  ExpectDecline(kPadder, "ENTRY main { x = f32[?] parameter(0)\n ROOT r = f32[?] abs(x) }",
                "has no bound");
}

// Chains of ops on s32 matrices, whose dynamic dimensions all derive from one size.
class RandomProgram {
 public:
  static constexpr int64_t kBound = 3;

  RandomProgram(std::mt19937& random, HloModule& module) : random_(random), b_(module, "main") {
    size_ = b_.Parameter(Shape::Scalar(kType), "n");
    Op value = b_.Constant(RandomIntegers(random_, Shape::Array(kType, {kBound, kBound}), -9, 9));
    for (const int64_t d : RandomOrder(random_, 2)) {
      if (!value->shape().is_dynamic() || Choose(0, 1) == 0)
        value = b_.SetDimensionSize(value, size_, d);
    }
    for (int steps = 0; steps < 4 && value->shape().element_count() < 200; ++steps)
      value = Step(value);
    Must(b_.FinishAsEntry(value));
  }

 private:
  static constexpr ElementType kType = ElementType::kS32;

  int64_t Choose(int64_t least, int64_t most) { return Between(random_, least, most); }
  Op Number() { return b_.IntegerScalar(kType, Choose(0, 2)); }

  Op Step(Op x) {
    const int64_t d = Choose(0, 1);
    const int64_t bound = x->shape().dimension(d);
    switch (Choose(0, 9)) {
      case 0:
        return b_.Transpose(x, {1, 0});
      case 1:
        return b_.Binary(Opcode::kSubtract, x, b_.Reverse(x, {d}));
      case 2:
        return b_.Concatenate({x, b_.Unary(Opcode::kNegate, x)}, d);
      case 3: {
        std::vector<PaddingDimension> padding(2);
        padding[d] = {Choose(0, 2), Choose(0, 2), Choose(0, 1)};
        return b_.Pad(x, Number(), padding);
      }
      case 4: {
        std::vector<SliceRange> ranges = {{0, x->shape().dimension(0)},
                                          {0, x->shape().dimension(1)}};
        if (bound > 2) ranges[d] = {Choose(0, 1), bound, bound > 3 ? Choose(1, 2) : 1};
        return b_.Slice(x, ranges);
      }
      case 5:
        return b_.Dot(x, x, {{.lhs_contracting = {d}, .rhs_contracting = {d}}, {}});
      case 6:
        return Sorted(x, d);
      case 7:
        return Pooled(x, d);
      case 8:
        return Reshaped(x);
      default: {
        const Op sums = b_.Reduce({x}, {Number()}, {d}, b_.ScalarComputation(Opcode::kAdd, kType));
        const Op spread = b_.Add(Opcode::kBroadcast, {sums}, DimensionsAttributes{{1 - d}},
                                 x->shape().WithDynamicDimension(d, false));
        return b_.Binary(Opcode::kAdd, x, spread);
      }
    }
  }

  Op Sorted(Op x, int64_t d) {
    HloBuilder less = b_.NewComputation("less");
    const Op lhs = less.Parameter(Shape::Scalar(kType));
    const Op rhs = less.Parameter(Shape::Scalar(kType));
    return b_.Add(Opcode::kSort, {x}, SortAttributes{d}, {},
                  {less.Finish(less.Compare(ComparisonDirection::kLt, lhs, rhs))});
  }

  Op Pooled(Op x, int64_t d) {
    Window window(2);
    window[d] = {.size = 2,
                 .stride = Choose(1, 2),
                 .padding_low = 1,
                 .padding_high = Choose(1, 2),
                 .base_dilation = Choose(1, 2)};
    return b_.Add(Opcode::kReduceWindow, {x, b_.IntegerScalar(kType, 0)}, WindowAttributes{window},
                  {}, {b_.ScalarComputation(Opcode::kAdd, kType)});
  }

  // The same elements, with the two sizes swapped.
  Op Reshaped(Op x) {
    const Shape& shape = x->shape();
    return b_.DynamicReshape(x, {b_.GetDimensionSize(x, 1), b_.GetDimensionSize(x, 0)},
                             {shape.dimension(1), shape.dimension(0)},
                             {shape.is_dynamic_dimension(1), shape.is_dynamic_dimension(0)});
  }

  std::mt19937& random_;
  HloBuilder b_;
  Op size_;
};

TEST(DynamicPadderTest, RandomProgramsKeepTheirResultsAtEverySize) {
  std::mt19937 random(4);
  for (int round = 0; round < 150 && !HasFailure(); ++round) {
    HloModule module("random");
    const RandomProgram program(random, module);
    SCOPED_TRACE(PrintModule(module));
    ExpectPadded(module, RandomProgram::kBound, 1 + round % 4);
  }
}

TEST(DynamicPadderTest, UpdatesAtStartsThatAreOneVector) {
  ExpectPadded(*ParseVerified(R"(e {
      n = s32[] parameter(0)
      x = s32[4,4] iota(), iota_dimension=1
      whole = s32[2,2] constant({{7, 8}, {9, 6}})
      update = s32[<=2,2] set-dimension-size(whole, n), dimensions={0}
      starts = s32[2] constant({3, 1})
      r = s32[4,4] dynamic-update-slice(x, update, starts) })"),
               2);
}

TEST(DynamicPadderTest, ASliceOfOneElementIsStatic) {
  ExpectPadded(*ParseVerified(R"(e {
      n = s32[] parameter(0)
      whole = s32[3] constant({7, 8, 9})
      x = s32[<=3] set-dimension-size(whole, n), dimensions={0}
      one = s32[<=1] slice(x), slice={[2:3]}
      r = s32[] get-dimension-size(one), dimensions={0} })"),
               3);
}

}  // namespace
}  // namespace hloscope
