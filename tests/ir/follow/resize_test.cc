#include "core/ir/while_shape/resize.h"

#include <algorithm>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "core/base/file.h"
#include "core/io/text/printer.h"
#include "core/ir/flow/trip_count.h"
#include "tests/support/hlo.h"
#include "tests/support/random_module.h"

namespace hloscope {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr absl::string_view kSum =
    "sum { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] add(a, b) }\n";

class ResizeTest : public ::testing::Test {
 protected:
  // Resizes a dimension of %x. Gives the module's text, or each blocker's rule and reason.
  std::string Resize(absl::string_view text, int64_t dimension, int64_t size, bool adapt = false) {
    module_ = ParseVerified(text);
    plan_ = Must(PlanResize(*module_, {{At("x").id(), {}, dimension}, size, adapt}));
    std::string blockers;
    for (const PlanStep& step : plan_.steps) {
      if (step.kind == PlanStep::Kind::kBlocked)
        absl::StrAppend(&blockers, step.rule, ": ", step.reason);
    }
    if (plan_.blocked()) return blockers;
    Must(ApplyWhileShapePlan(plan_, *module_));
    EXPECT_EQ(Problems(*module_), "") << PrintModule(*module_);
    return PrintModule(*module_);
  }
  std::string ResizeEntry(absl::string_view body, int64_t dimension, int64_t size,
                          bool adapt = false) {
    return Resize(absl::StrCat(kSum, "ENTRY main {", body, "}"), dimension, size, adapt);
  }

  const HloInstruction& At(absl::string_view name) const { return *module_->FindInstruction(name); }
  std::string ShapeAt(absl::string_view name) const { return At(name).shape().ToString(); }
  // The constant that an instruction reads as that operand.
  double NumberAt(absl::string_view name, int64_t operand) const {
    return ValueTracer().UniformOf({{At(name).operand(operand)}}).value();
  }
  std::string Remarks() const { return absl::StrJoin(plan_.remarks, "\n"); }

  std::unique_ptr<HloModule> module_;
  WhileShapePlan plan_;
};

std::string CacheModule() {
  return absl::StrReplaceAll(Must(ReadFile("resources/examples/kv_cache.hlo")),
                             {{"key_cache", "x"}});
}

TEST_F(ResizeTest, ALongerCacheTakesTheOtherCacheAndTheMaskButNotTheFeatures) {
  Resize(CacheModule(), 1, 20);
  EXPECT_EQ(module_->header().entry_layout.ToString(),
            "(f32[2,8], f32[2,20,8], f32[2,20,8], f32[8,8])->f32[2,8]");
  EXPECT_EQ(ShapeAt("positions"), "s32[2,20]");
  EXPECT_EQ(NumberAt("wrapped", 1), 20);
  EXPECT_EQ(DeriveTripCount(At("decode")), 6);
  EXPECT_THAT(plan_.steps, testing::Contains(testing::Field(
                               &PlanStep::reason,
                               "The dot %attended sums products along dimension 1 of "
                               "%attention, so dimension 1 of %values must have its size, 20.")));
}

TEST_F(ResizeTest, AVeryWideTupleChangesInOneStep) {
  std::string body = "x = f32[4] parameter(0)  ROOT all = tuple(x";
  for (int i = 1; i < 600; ++i) body += ", x";
  ResizeEntry(body + ")", 0, 5);
  EXPECT_EQ(At("all").shape().element(599).ToString(), "f32[5]");
  const auto changes_tuple = [&](const PlanStep& step) {
    return step.kind == PlanStep::Kind::kChanged && step.instruction == At("all").id();
  };
  EXPECT_EQ(std::ranges::count_if(plan_.steps, changes_tuple), 1);
}

TEST_F(ResizeTest, TheFeaturesAreTiedToBothSidesOfTheWeights) {
  module_ = ParseVerified(CacheModule());
  std::vector<std::string> parameters;
  for (const TiedDimension& each : Must(TiedDimensions(*module_, {At("prompt").id(), {}, 1}))) {
    const Op op = module_->Find(each.id.instruction);
    if (op->opcode() != Opcode::kParameter || !op->parent()->is_entry()) continue;
    parameters.push_back(absl::StrCat(op->name(), " ", each.id.dimension));
  }
  EXPECT_THAT(parameters, testing::UnorderedElementsAre("prompt 1", "x 2", "value_cache 2",
                                                        "key_weights 0", "key_weights 1"));
}

TEST_F(ResizeTest, AScanThatWalksTheDimensionTakesMoreTripsAndStacksMore) {
  const std::string text = Resize(R"(
    body {
      s = (s32[], f32[4], f32[4]) parameter(0)
      i = get-tuple-element(s), index=0  in = get-tuple-element(s), index=1
      out = get-tuple-element(s), index=2
      item = f32[1] dynamic-slice(in, i), dynamic_slice_sizes={1}
      written = f32[4] dynamic-update-slice(out, item, i)
      one = s32[] constant(1)  i2 = add(i, one)
      ROOT next = tuple(i2, in, written)
    }
    condition {
      s = (s32[], f32[4], f32[4]) parameter(0)
      i = get-tuple-element(s), index=0  n = s32[] constant(4)
      ROOT go = compare(i, n), direction=LT
    }
    ENTRY main {
      x = f32[4] parameter(0)  y = f32[4] parameter(1)  zero = s32[] constant(0)
      init = tuple(zero, x, y)
      ROOT loop = while(init), condition=condition, body=body, backend_config={"known_trip_count":{"n":"4"}}
    })",
                                  0, 7);
  EXPECT_EQ(ShapeAt("y"), "f32[7]");
  EXPECT_EQ(DeriveTripCount(At("loop")), 7);
  EXPECT_THAT(text, HasSubstr(R"({"n":"7"})"));
}

TEST_F(ResizeTest, AMeansDivisorFollowsAndTheSameNumberElsewhereIsARemark) {
  ResizeEntry(R"(
    x = f32[8,3] parameter(0)  zero = f32[] constant(0)  eight = f32[] constant(8)
    total = f32[] reduce(x, zero), dimensions={1,0}, to_apply=sum
    count = f32[] constant(24)  mean = divide(total, count)
    columns = f32[3] reduce(x, zero), dimensions={0}, to_apply=sum
    eights = f32[3] broadcast(eight), dimensions={}  means = divide(columns, eights)
    scaled = multiply(mean, eight)
    last = s32[] constant(7)
    ROOT out = tuple(means, scaled, last))",
              0, 5);
  EXPECT_EQ(NumberAt("mean", 1), 15);
  EXPECT_EQ(NumberAt("means", 1), 5);
  EXPECT_EQ(NumberAt("scaled", 1), 8);
  EXPECT_THAT(Remarks(),
              HasSubstr("no use proves that it comes from the old size, 8: %eight, %last."));
}

TEST_F(ResizeTest, TheGradientOfAMeanFollowsAsAGuess) {
  ResizeEntry(R"hlo(
    x = f32[8] parameter(0)  weight = f32[] constant(0.125)
    weights = f32[8] broadcast(weight), dimensions={}
    gradient = multiply(weights, x), metadata={op_name="transpose(jvp(f))/mul"}
    ROOT scaled = multiply(gradient, weights), metadata={op_name="scale/mul"})hlo",
              0, 4);
  EXPECT_EQ(NumberAt("gradient", 0), 0.25);
  EXPECT_EQ(NumberAt("scaled", 1), 0.125);
  EXPECT_THAT(Remarks(), HasSubstr("A guess, at %weights"));
}

TEST_F(ResizeTest, OnlyTheGradientOfAMeanSquareFollowsWithAnExponentFoldedIn) {
  const auto weight_with = [&](absl::string_view terms) {
    ResizeEntry(absl::StrCat("x = f32[8] parameter(0)  terms = ", terms, R"hlo(
      zero = f32[] constant(0)  eight = f32[] constant(8)
      total = f32[] reduce(terms, zero), dimensions={0}, to_apply=sum  loss = divide(total, eight)
      weight = f32[] constant(0.25)  weights = f32[8] broadcast(weight), dimensions={}
      gradient = multiply(weights, x), metadata={op_name="transpose(jvp(f))/mul"}
      ROOT out = tuple(loss, gradient))hlo"),
                0, 32);
    return NumberAt("gradient", 0);
  };
  EXPECT_EQ(weight_with("multiply(x, x)"), 0.0625);
  EXPECT_EQ(weight_with("sine(x)"), 0.25);
}

TEST_F(ResizeTest, AGradientInAFusionOfItsOwnFollowsAndAnotherUseOfItsWeightIsARemark) {
  Resize(absl::StrCat(kSum, R"hlo(
    spread {
      p = f32[] parameter(0)
      ROOT b = f32[8,2] broadcast(p), dimensions={}, metadata={op_name="transpose(jvp(f))/div"}
    }
    ENTRY main {
      x = f32[8,2] parameter(0)  zero = f32[] constant(0)  count = f32[] constant(16)
      total = f32[] reduce(x, zero), dimensions={0,1}, to_apply=sum  loss = divide(total, count)
      weight = f32[] constant(0.0625)  weights = f32[8,2] fusion(weight), kind=kLoop, calls=spread
      gradient = multiply(weights, x)  scaled = multiply(loss, weight)
      ROOT out = tuple(scaled, gradient)
    })hlo"),
         0, 32);
  EXPECT_EQ(NumberAt("weights", 0), 1.0 / 64);
  EXPECT_THAT(Remarks(), HasSubstr("old size, 16: %weight."));
}

TEST_F(ResizeTest, RowsThatAnIotaPicksAreTiedToTheirLabelsBothWays) {
  constexpr absl::string_view kPick = R"(
    LOGITS = f32[4,4] parameter(0)  LABELS = s32[4,1] parameter(1)
    rows = s32[4,1] iota(), iota_dimension=0
    places = s32[4,2] concatenate(rows, LABELS), dimensions={1}
    ROOT y = f32[4] gather(LOGITS, places), offset_dims={}, collapsed_slice_dims={0,1},
      start_index_map={0,1}, index_vector_dim=1, slice_sizes={1,1})";
  for (const absl::string_view start : {"LOGITS", "LABELS"}) {
    ResizeEntry(absl::StrReplaceAll(kPick, {{start, "x"}}), 0, 6);
    EXPECT_EQ(module_->header().entry_layout.ToString(), "(f32[6,4], s32[6,1])->f32[6]");
    EXPECT_THAT(Remarks(), HasSubstr("%y. Its iota"));
  }
  ResizeEntry(absl::StrReplaceAll(kPick, {{"LOGITS", "x"}}), 1, 6);
  EXPECT_EQ(ShapeAt("y"), "f32[4]");
}

TEST_F(ResizeTest, ARingsNextPlaceGoesRoundAtTheNewSize) {
  ResizeEntry(R"(
    x = f32[8] parameter(0)  i = s32[] parameter(1)
    item = f32[1] dynamic-slice(x, i), dynamic_slice_sizes={1}
    one = s32[] constant(1)  n = s32[] constant(8)  after = add(i, one)  place = remainder(after, n)
    ROOT out = tuple(item, place))",
              0, 11);
  EXPECT_EQ(NumberAt("place", 1), 11);
}

TEST_F(ResizeTest, SharingAFillerOrAComputationTiesNothing) {
  Resize(R"(
    flip { p = f32[8] parameter(0)  ROOT n = negate(p) }
    ENTRY main {
      x = f32[8] parameter(0)  y = f32[8] parameter(1)
      one = f32[] constant(1)  ones = f32[8] broadcast(one), dimensions={}
      a = add(x, ones)  b = add(y, ones)
      c = call(a), to_apply=flip  d = call(b), to_apply=flip
      ROOT out = tuple(c, d, ones)
    })",
         0, 3);
  EXPECT_EQ(ShapeAt("out"), "(f32[3], f32[8], f32[8])");
}

TEST_F(ResizeTest, AReshapeSplitsOutWhatAnotherMerged) {
  ResizeEntry(R"(
    x = f32[4,4,6] parameter(0)  flat = f32[16,6] reshape(x)  y = sine(flat)
    ROOT back = f32[4,4,2,3] reshape(y))",
              1, 10);
  EXPECT_EQ(ShapeAt("flat"), "f32[40,6]");
  EXPECT_EQ(ShapeAt("back"), "f32[4,10,2,3]");
}

TEST_F(ResizeTest, AReshapeThatGuessedItsWayIntoAnObstacleChoosesAgain) {
  ResizeEntry(R"(
    x = f32[8] parameter(0)  a = f32[1,4] parameter(1)  b = f32[1,4] parameter(2)
    pair = f32[2,4] concatenate(a, b), dimensions={0}  flat = f32[8] reshape(pair)
    ROOT y = add(x, flat))",
              0, 16);
  EXPECT_EQ(ShapeAt("pair"), "f32[2,8]");
}

TEST_F(ResizeTest, ABatchOfOneGrowsByBroadcastingWhatWasOnlyReshaped) {
  EXPECT_THAT(
      ResizeEntry(R"(
    x = f32[1,8] parameter(0)  bias = f32[8] parameter(1)  row = f32[1,8] reshape(bias)
    ROOT y = add(x, row))",
                  0, 4),
      AllOf(HasSubstr("f32[4,8] broadcast(%bias), dimensions={1}"), HasSubstr("%bias = f32[8]")));
}

TEST_F(ResizeTest, OfTwoDimensionsOfSizeOneTheSliceThatIsWrittenStaysOne) {
  ResizeEntry(R"(
    x = f32[1,8] parameter(0)  stack = f32[5,1,8] parameter(1)  i = s32[] parameter(2)
    zero = s32[] constant(0)  row = f32[1,1,8] reshape(x)
    ROOT y = f32[5,1,8] dynamic-update-slice(stack, row, i, zero, zero))",
              0, 4);
  EXPECT_EQ(ShapeAt("stack"), "f32[5,4,8]");
}

TEST_F(ResizeTest, SlicesKeepTheirDistanceFromTheNearerEnd) {
  EXPECT_THAT(ResizeEntry(R"(
    x = f32[8] parameter(0)  zero = f32[] constant(0)
    inner = f32[4] slice(x), slice={[2:6]}  first = f32[1] slice(x), slice={[0:1]}
    late = f32[1] slice(x), slice={[6:7]}  placed = f32[8] pad(late, zero), padding=6_1
    both = add(placed, x)
    ROOT out = tuple(inner, first, both))",
                          0, 12),
              AllOf(HasSubstr("{[2:10]}"), HasSubstr("{[0:1]}"), HasSubstr("{[10:11]}"),
                    HasSubstr("padding=10_1")));
}

TEST_F(ResizeTest, HalvesStayHalvesAndSingleElementsBlock) {
  constexpr absl::string_view kSplit = R"(
    x = f32[W] parameter(0)  a = f32[H] slice(x), slice={[0:H]}  b = f32[H] slice(x), slice={[H:W]}
    ROOT y = f32[W] concatenate(b, a), dimensions={0})";
  EXPECT_THAT(ResizeEntry(absl::StrReplaceAll(kSplit, {{"W", "8"}, {"H", "4"}}), 0, 12),
              AllOf(HasSubstr("{[0:6]}"), HasSubstr("{[6:12]}")));
  EXPECT_THAT(ResizeEntry(absl::StrReplaceAll(kSplit, {{"W", "2"}, {"H", "1"}}), 0, 4),
              HasSubstr("size: The slice %a has pieces of 1 + 1, which cannot make 4"));
}

TEST_F(ResizeTest, SamePaddingStaysSame) {
  EXPECT_THAT(ResizeEntry(R"(
    x = f32[1,8,1] parameter(0)  k = f32[3,1,1] parameter(1)
    ROOT y = f32[1,4,1] convolution(x, k), window={size=3 stride=2 pad=0_1}, dim_labels=b0f_0io->b0f)",
                          1, 13),
              AllOf(HasSubstr("f32[1,7,1] convolution"), HasSubstr("pad=1_1")));
}

TEST_F(ResizeTest, AConstantThatRepeatsOrCountsGoesOnAndAnyOtherTableBlocks) {
  const auto with_table = [&](absl::string_view values, bool adapt) {
    return ResizeEntry(absl::StrCat("x = f32[3] parameter(0)  t = f32[3] constant({", values,
                                    "})  ROOT y = add(x, t)"),
                       0, 4, adapt);
  };
  EXPECT_THAT(with_table("7, 7, 7", false), HasSubstr("{7, 7, 7, 7}"));
  EXPECT_THAT(with_table("0, 1, 2", false), HasSubstr("{0, 1, 2, 3}"));
  EXPECT_THAT(with_table("3, 1, 4", false), HasSubstr("table: %t is a table of constants"));
  EXPECT_TRUE(plan_.adaptable());
  EXPECT_THAT(with_table("3, 1, 4", true), HasSubstr("{3, 1, 4, 0}"));
}

TEST_F(ResizeTest, TrueObstaclesSayWhatWouldGetPastThem) {
  constexpr absl::string_view kSharded =
      "ROOT x = f32[8] parameter(0), sharding={devices=[4]<=[4]}";
  EXPECT_THAT(ResizeEntry(kSharded, 0, 6),
              AllOf(HasSubstr("sharding: "), HasSubstr("multiple of 4")));
  EXPECT_THAT(ResizeEntry(kSharded, 0, 12), HasSubstr("f32[12] parameter(0), sharding"));
  EXPECT_THAT(ResizeEntry(R"(x = f32[8] parameter(0)
                             ROOT y = f32[8] custom-call(x), custom_call_target="mine")",
                          0, 6),
              HasSubstr("kernel: What custom-call %y does"));
  EXPECT_THAT(ResizeEntry("x = f32[8] parameter(0)  ROOT y = f32[2,4] reshape(x)", 0, 7),
              HasSubstr("Choose a size that divides"));
  EXPECT_THAT(ResizeEntry("ROOT x = f32[8,1000000] parameter(0)", 0, int64_t{1} << 47),
              HasSubstr("Choose a smaller size"));
}

TEST_F(ResizeTest, OnlyJaxsSqueezeOfOneElementIsTakenForItsFirst) {
  EXPECT_THAT(ResizeEntry(R"(x = f32[1] parameter(0)  squeeze.1 = f32[] reshape(x)
                             squeeze.2 = f32[] reshape(x)  ROOT y = add(squeeze.1, squeeze.2))",
                          0, 3),
              HasSubstr("f32[1] slice(%x), slice={[0:1]}"));
  EXPECT_THAT(Remarks(), HasSubstr("%squeeze.1, %squeeze.2. It is taken to be x[0]"));
  EXPECT_THAT(ResizeEntry(R"(x = f32[1] parameter(0)
                             ROOT squeeze = f32[] reshape(x), metadata={op_name="f/reduce_sum"})",
                          0, 3),
              HasSubstr("size: The reshape %squeeze turns [1] into []"));
  // Here one element of a table is stretched over x, and must not become three of them.
  EXPECT_THAT(ResizeEntry(R"(x = f32[1] parameter(0)  table = f32[4] parameter(1)
                             entry = f32[1] slice(table), slice={[0:1]}  y = add(x, entry)
                             squeeze = f32[] reshape(entry)  ROOT out = tuple(y, squeeze))",
                          0, 3),
              HasSubstr("size: The reshape %squeeze turns [1] into []"));
}

TEST_F(ResizeTest, ArraysThatArePermutedTogetherKeepTheirOwnSizes) {
  ResizeEntry(R"(
    a = f32[4] parameter(0)  x = f32[4] parameter(1)
    start = ((f32[4], f32[4]), (f32[4], f32[4])) collective-permute-start(a, x), source_target_pairs={{0,1}}
    ROOT done = (f32[4], f32[4]) collective-permute-done(start))",
              0, 6);
  EXPECT_EQ(ShapeAt("done"), "(f32[4], f32[6])");
}

TEST_F(ResizeTest, ACublasProductTakesNewFeaturesWithItsBiasAndStride) {
  EXPECT_THAT(ResizeEntry(R"(
    a = f32[8,8] parameter(0)  x = f32[8,8] parameter(1)  bias = f32[8] parameter(2)
    ROOT y = (f32[8,8], s8[8]) custom-call(a, x, bias), custom_call_target="__cublas$lt$matmul",
      backend_config={"gemm_backend_config":{"alpha_real":1,"epilogue":"BIAS","lhs_stride":"64",
        "rhs_stride":"64","dot_dimension_numbers":{"lhs_contracting_dimensions":["1"],
        "rhs_contracting_dimensions":["0"]}}})",
                          1, 5),
              HasSubstr(R"("lhs_stride":"64","rhs_stride":"40")"));
  EXPECT_EQ(module_->header().entry_layout.ToString(),
            "(f32[8,8], f32[8,5], f32[5])->(f32[8,5], s8[8])");
  EXPECT_THAT(Remarks(), HasSubstr("%y. Its scratch space"));
}

TEST_F(ResizeTest, CudnnsGradientsFollowTheImageOfTheirForwardConvolution) {
  const std::string text = absl::StrReplaceAll(
      R"(
    x = f32[2,9,4] parameter(0)  w = f32[6,3,2] parameter(1)
    f = (f32[2,4,6], u8[0]) custom-call(x, w), CONV Forward"
    y = get-tuple-element(f), index=0
    dx = (f32[2,9,4], u8[0]) custom-call(y, w), CONV BackwardInput"
    dw = (f32[6,3,2], u8[0]) custom-call(x, y), CONV BackwardFilter"
    image = get-tuple-element(dx), index=0  moved = add(x, image)
    ROOT out = tuple(moved, dw))",
      {{"CONV ",
        "window={size=3 stride=2}, dim_labels=b0f_o0i->b0f, feature_group_count=2, "
        "custom_call_target=\"__cudnn$conv"}});
  ResizeEntry(text, 1, 14);
  EXPECT_EQ(ShapeAt("y"), "f32[2,6,6]");
  EXPECT_EQ(ShapeAt("out"), "(f32[2,14,4], (f32[6,3,2], u8[0]))");
  ResizeEntry(text, 2, 8);
  EXPECT_EQ(ShapeAt("out"), "(f32[2,9,8], (f32[6,3,4], u8[0]))");
}

TEST_F(ResizeTest, CudnnsAttentionTakesLongerKeysButNotHeadsThatDoNotDivide) {
  constexpr absl::string_view kAttention = R"(
    q = f32[2,4,8,8] parameter(0)  x = f32[2,2,8,8] parameter(1)  v = f32[2,2,8,8] parameter(2)
    ROOT y = (f32[2,4,8,8], u8[0]) custom-call(q, x, v), custom_call_target="__cudnn$fmhaSoftmax",
      backend_config={"cudnn_fmha_backend_config":{"fmha_scale":1,
        "intermediate_tensor_shape":{"dimensions":["2","4","8","8"]},
        "bmm1_dot_dimension_numbers":{"lhs_contracting_dimensions":["3"],
          "rhs_contracting_dimensions":["3"],"lhs_batch_dimensions":["0","1"],
          "rhs_batch_dimensions":["0","1"]},
        "bmm2_dot_dimension_numbers":{"rhs_contracting_dimensions":["2"],
          "rhs_batch_dimensions":["0","1"]}}})";
  EXPECT_THAT(ResizeEntry(kAttention, 2, 20), HasSubstr(R"("dimensions":["2","4","8","20"])"));
  EXPECT_EQ(module_->header().entry_layout.ToString(),
            "(f32[2,4,8,8], f32[2,2,20,8], f32[2,2,20,8])->(f32[2,4,8,8], u8[0])");
  EXPECT_THAT(ResizeEntry(kAttention, 1, 3),
              HasSubstr("size: At the new size, the library call %y"));
}

TEST_F(ResizeTest, SolversAndSortsKeepTheirBatchApartFromTheirRows) {
  constexpr absl::string_view kFactor = R"(x = f32[4,4,4] parameter(0)
    ROOT y = (f32[4,4,4], s32[4,4], s32[4]) custom-call(x), custom_call_target="cusolver_getrf_ffi",
      operand_layout_constraints={f32[4,4,4]{1,2,0}})";
  EXPECT_THAT(ResizeEntry(kFactor, 2, 6), HasSubstr("constraints={f32[4,6,6]{1,2,0}}"));
  EXPECT_THAT(ShapeAt("y"), HasSubstr("s32[4,6]"));
  EXPECT_THAT(ResizeEntry(R"(x = f32[4,4] parameter(0)
    ROOT y = (f32[4,4], u8[4]) custom-call(x), custom_call_target="xla.gpu.ext.cub_sort_keys",
      backend_config="{descending = true, batch_size = 4 : i64}")",
                          0, 7),
              AllOf(HasSubstr("(f32[7,4], u8[4])"), HasSubstr("batch_size = 7 : i64")));
}

TEST(ResizePropertyTest, AnyDimensionOfARandomModuleIsBlockedOrVerifies) {
  int applied = 0;
  for (uint32_t seed = 0; seed < 300; ++seed) {
    const std::unique_ptr<HloModule> module = RandomModule(seed);
    std::mt19937 random(seed);
    for (const HloComputation* computation : module->computations()) {
      for (const Op op : computation->instructions()) {
        if (op->shape().rank() == 0 || random() % 6 != 0) continue;
        const DimensionId target{op->id(), {}, static_cast<int64_t>(random() % op->shape().rank())};
        const auto size = static_cast<int64_t>(1 + random() % 12);
        const WhileShapePlan plan = Must(PlanResize(*module, {target, size, random() % 2 == 0}));
        if (plan.blocked()) continue;
        const std::unique_ptr<HloModule> resized = module->Clone();
        Must(ApplyWhileShapePlan(plan, *resized));
        ASSERT_EQ(Problems(*resized), "")
            << "seed " << seed << ", " << op->Ref() << " " << target.dimension << " to " << size;
        ++applied;
      }
    }
  }
  EXPECT_GT(applied, 500);
}

}  // namespace
}  // namespace hloscope
