#include <string>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "tests/passes/lowering_support.h"

namespace hloscope {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kSimplify[] = "simplify-while-loops";
constexpr char kSink[] = "while-loop-constant-sinking";
constexpr char kHoist[] = "while-loop-invariant-code-motion";
constexpr char kUnroll[] = "while_loop_unroller";

// A loop over (a, counter, b), whose parts a test can swap.
struct Loop {
  std::string Text() const {
    constexpr char kText[] = R"(@others
    body {
      p = @state parameter(0)
      a = f32[4] get-tuple-element(p), index=0
      i = s32[] get-tuple-element(p), index=1
      b = f32[4] get-tuple-element(p), index=2
      step = s32[] constant(@step)
      next = s32[] add(i, step)
      @body
      ROOT new = @state tuple(@next)
    }
    condition {
      q = @state parameter(0)
      j = s32[] get-tuple-element(q), index=1
      limit = s32[] constant(@limit)
      @condition
      ROOT more = pred[] compare(j, limit), direction=LT
    }
    ENTRY main {
      x = f32[4] parameter(0)
      y = f32[4] @first_b
      zero = s32[] constant(0)
      initial = @state tuple(x, zero, y)
      loop = @state while(initial), condition=condition, body=body@attributes
      @after
    })";
    return absl::StrReplaceAll(absl::StrReplaceAll(kText, {{"@others", others},
                                                           {"@step", absl::StrCat(step)},
                                                           {"@body", body},
                                                           {"@next", next},
                                                           {"@limit", absl::StrCat(limit)},
                                                           {"@condition", condition},
                                                           {"@first_b", first_b},
                                                           {"@attributes", attributes},
                                                           {"@after", after}}),
                               {{"@state", "(f32[4], s32[], f32[4])"}});
  }

  int limit = 5;
  int step = 1;
  std::string others;
  std::string body = "sum = f32[4] add(a, b)";
  std::string next = "sum, next, b";
  std::string condition;
  std::string first_b = "parameter(1)";
  std::string attributes;
  std::string after = "ROOT result = f32[4] get-tuple-element(loop), index=0";
};

constexpr char kSecondLoop[] = R"(again = @state while(loop), condition=condition, body=body
  ROOT result = f32[4] get-tuple-element(again), index=0)";
constexpr char kTwoLoops[] = R"(other_initial = @state tuple(x, zero, x)
  other = @state while(other_initial), condition=condition, body=body
  first = f32[4] get-tuple-element(loop), index=0
  ROOT both = (f32[4], @state) tuple(first, other))";
constexpr char kLogged[] =
    R"(logged = () custom-call(b), custom_call_target="log", custom_call_has_side_effect=true)";

int64_t SlotsOf(const PipelineResult& result, absl::string_view loop = "loop") {
  return result.module->FindInstruction(loop)->shape().tuple_size();
}

TEST(SimplifyWhileLoopsTest, RemovesALoopOfNoTrips) {
  ExpectRewrite(kSimplify, Loop{.limit = 0}.Text(), R"(ENTRY main {
    ROOT x = f32[4] parameter(0)
    y = f32[4] parameter(1)
  })");
}

TEST(SimplifyWhileLoopsTest, InlinesTheOneTripOfAStepThatDoesNotDivide) {
  ExpectRewrite(kSimplify, Loop{.limit = 1, .step = 2}.Text(), R"(ENTRY main {
    x = f32[4] parameter(0)
    y = f32[4] parameter(1)
    ROOT sum = f32[4] add(x, y)
  })");
}

TEST(SimplifyWhileLoopsTest, RunsAConditionWithASideEffect) {
  const std::string logged = absl::StrReplaceAll(kLogged, {{"(b)", "(j)"}});
  ExpectDecline(kSimplify, Loop{.limit = 0, .condition = logged}.Text(), "has a side effect");
}

TEST(SimplifyWhileLoopsTest, RemovesASlotThatOnlyFeedsItself) {
  const PipelineResult result = RunChecked(
      kSimplify,
      Loop{.body = "twice = f32[4] add(a, a)\n sum = f32[4] add(a, b)", .next = "twice, next, sum"}
          .Text());
  EXPECT_EQ(SlotsOf(result), 2);
  EXPECT_EQ(result.module->FindInstruction("sum"), nullptr);
}

TEST(SimplifyWhileLoopsTest, KeepsSlotsThatFeedALiveOneOrASideEffect) {
  ExpectUnchanged(kSimplify, Loop{.body = "", .next = "b, next, a"}.Text());
  ExpectUnchanged(kSimplify, Loop{.body = absl::StrCat(kLogged, "\n twice = f32[4] add(a, a)"),
                                  .next = "twice, next, b"}
                                 .Text());
}

TEST(SimplifyWhileLoopsTest, RenumbersShardingAndInductionVariable) {
  const PipelineResult result = RunChecked(
      kSimplify,
      Loop{
          .body = "twice = f32[4] add(b, b)",
          .next = "a, next, twice",
          .attributes =
              R"(, sharding={{maximal device=0}, {replicated}, {maximal device=1}}, backend_config={"known_trip_count":{"n":"5"},"known_induction_variable":{"tuple_index":"1"}})",
          .after = "ROOT result = f32[4] get-tuple-element(loop), index=2"}
          .Text());
  const Annotations& annotations = result.module->FindInstruction("loop")->annotations();
  EXPECT_EQ(annotations.backend_config,
            R"({"known_trip_count":{"n":"5"},"known_induction_variable":{"tuple_index":"0"}})");
  ASSERT_EQ(annotations.sharding->leaves.size(), 2);
  EXPECT_EQ(annotations.sharding->leaves[1].device, 1);
}

TEST(SimplifyWhileLoopsTest, KeepsTheShapeOfAResultThatIsUsedWhole) {
  const auto module = ParseVerified(
      Loop{.body = "twice = f32[4] add(a, a)", .next = "twice, next, b", .after = ""}.Text());
  const PipelineResult result = RunChecked(kSimplify, *module);
  EXPECT_EQ(SlotsOf(result), 2);
  EXPECT_EQ(result.module->header().entry_layout, module->header().entry_layout);
}

TEST(SimplifyWhileLoopsTest, ClonesASharedBodyFirst) {
  const PipelineResult result =
      RunChecked(kSimplify, Loop{.body = "twice = f32[4] add(a, a)\n sum = f32[4] add(a, b)",
                                 .next = "twice, next, sum",
                                 .after = kTwoLoops}
                                .Text());
  EXPECT_THAT(RulesOf(result), ElementsAre("clone-shared-computations", "dead-slots"));
  EXPECT_EQ(SlotsOf(result, "loop"), 2);
  EXPECT_EQ(SlotsOf(result, "other"), 3);
}

TEST(SimplifyWhileLoopsTest, DeclinesAStateThatIsPassedOnWhole) {
  ExpectDecline(kSimplify,
                Loop{.body = "sum = f32[4] add(a, b)\n held = @state opt-barrier(p)"}.Text(),
                "%held uses the whole state of %loop");
}

TEST(SimplifyWhileLoopsTest, RemovesHundredsOfSlotsInOneRewrite) {
  constexpr int kSlots = 700;
  const std::string state =
      absl::StrCat("(", absl::StrJoin(std::vector<std::string>(kSlots, "s32[]"), ","), ")");
  std::string body;
  std::vector<std::string> next;
  for (int i = 0; i < kSlots; ++i) {
    absl::StrAppendFormat(
        &body, "r%1$d = s32[] get-tuple-element(p), index=%1$d\nn%1$d = s32[] add(r%1$d, one)\n",
        i);
    next.push_back(absl::StrCat("n", i));
  }
  const PipelineResult result = RunChecked(
      kSimplify, absl::StrFormat(R"(body {
        p = %1$s parameter(0)
        one = s32[] constant(1)
        %2$s
        ROOT new = %1$s tuple(%3$s)
      }
      condition {
        q = %1$s parameter(0)
        j = s32[] get-tuple-element(q), index=350
        limit = s32[] constant(3)
        ROOT more = pred[] compare(j, limit), direction=LT
      }
      ENTRY main {
        x = s32[] constant(0)
        initial = %1$s tuple(%4$s)
        loop = %1$s while(initial), condition=condition, body=body
        ROOT result = s32[] get-tuple-element(loop), index=699
      })",
                                 state, body, absl::StrJoin(next, ","),
                                 absl::StrJoin(std::vector<std::string>(kSlots, "x"), ",")));
  EXPECT_THAT(RulesOf(result), ElementsAre("dead-slots"));
  EXPECT_EQ(SlotsOf(result), 2);
}

TEST(ConstantSinkingTest, SinksIntoOneOfTwoLoopsThatShareABody) {
  const PipelineResult result =
      RunChecked(kSink, Loop{.first_b = "constant({1, 2, 3, 4})", .after = kTwoLoops}.Text());
  const auto added = [&](absl::string_view loop) {
    return result.module->FindInstruction(loop)
        ->while_body()
        ->root()
        ->operand(0)
        ->operand(1)
        ->opcode();
  };
  EXPECT_EQ(added("loop"), Opcode::kConstant);
  EXPECT_EQ(added("other"), Opcode::kGetTupleElement);
}

TEST(ConstantSinkingTest, SinksAConstantThatWasBroadcastAndConverted) {
  const std::string text = absl::StrReplaceAll(
      Loop{.first_b = "convert(twos)"}.Text(),
      {{"y = ", "two = s32[] constant(2)\n twos = s32[4] broadcast(two), dimensions={}\n y = "}});
  const PipelineResult result = RunChecked(kSink, text);
  EXPECT_EQ(result.module->FindInstruction("sum")->operand(1)->opcode(), Opcode::kConvert);
}

TEST(ConstantSinkingTest, DeclinesAConstantThatChangesOrIsUnknown) {
  ExpectDecline(kSink, Loop{.next = "a, next, sum", .first_b = "constant({1, 2, 3, 4})"}.Text(),
                "the body writes %sum to it");
  ExpectDecline(kSink, Loop{.first_b = "constant({...})"}.Text(), "left out of the text");
}

constexpr char kInvariant[] = R"(half = f32[] constant(0.5)
  halves = f32[4] broadcast(half), dimensions={}
  scaled = f32[4] multiply(b, halves)
  damped = f32[4] multiply(a, halves)
  sum = f32[4] add(damped, scaled))";

TEST(InvariantCodeMotionTest, CarriesOnlyWhatIsWorthIt) {
  const PipelineResult result = RunChecked(kHoist, Loop{.body = kInvariant}.Text());
  ASSERT_EQ(SlotsOf(result), 4);
  const Op hoisted = result.module->FindInstruction("initial")->operand(3);
  EXPECT_EQ(hoisted->opcode(), Opcode::kMultiply);
  EXPECT_EQ(hoisted->operand(0)->name(), "y");
  EXPECT_EQ(result.module->FindInstruction("scaled"), nullptr);
  EXPECT_EQ(result.module->FindInstruction("damped")->operand(1)->name(), "halves");
  EXPECT_TRUE(RunChecked(kHoist, *result.module).log.rewrites.empty());
}

TEST(InvariantCodeMotionTest, HoistsFromLoopsThatShareABodyAndFeedEachOther) {
  const PipelineResult result =
      RunChecked(kHoist, Loop{.body = kInvariant, .after = kSecondLoop}.Text());
  EXPECT_EQ(SlotsOf(result, "loop"), 4);
  EXPECT_EQ(SlotsOf(result, "again"), 4);
}

TEST(InvariantCodeMotionTest, LeavesWhatMustStay) {
  ExpectUnchanged(
      kHoist,
      Loop{.body = "e = f32[4] negate(b)\n sum = f32[4] add(a, e)", .next = "b, next, sum"}.Text());
  ExpectDecline(kHoist, Loop{.body = absl::StrCat(kLogged, "\n sum = f32[4] add(a, b)")}.Text(),
                "custom-call %logged is not moved");
  ExpectDecline(
      kHoist,
      Loop{.body = "e = f32[4] negate(b), control-predecessors={next}\n sum = f32[4] add(a, e)"}
          .Text(),
      "control edges hold it");
  ExpectDecline(kHoist, Loop{.limit = 1, .body = kInvariant}.Text(), "runs at most once");
  ExpectDecline(kHoist, "HloModule m, is_scheduled=true\n" + Loop{.body = kInvariant}.Text(),
                "might overwrite %scaled in place");
}

TEST(UnrollerTest, RoundsTheTripCountUp) {
  ExpectRewrite(kUnroll, Loop{.limit = 5, .step = 2}.Text(), R"(ENTRY main {
    x = f32[4] parameter(0)
    y = f32[4] parameter(1)
    once = f32[4] add(x, y)
    twice = f32[4] add(once, y)
    ROOT thrice = f32[4] add(twice, y)
  })");
}

TEST(UnrollerTest, KeepsTheRecordedTripCountTrueAtEachStep) {
  const auto module = ParseVerified(
      Loop{.attributes = R"(, backend_config={"known_trip_count":{"n":"5"}})"}.Text());
  const PipelineResult result = Must(RunPipeline(*module, {kUnroll}, {.max_rewrites = 2}));
  EXPECT_THAT(result.module->FindInstruction("loop")->annotations().backend_config,
              HasSubstr(R"("n":"3")"));
}

TEST(UnrollerTest, GivesEachCopyOfAFusionItsOwnComputation) {
  const PipelineResult result = RunChecked(
      kUnroll, Loop{.limit = 3,
                    .others = "fused { u = f32[4] parameter(0)\n ROOT v = f32[4] tanh(u) }",
                    .body = "sum = f32[4] fusion(a), kind=kLoop, calls=fused"}
                   .Text());
  EXPECT_THAT(RulesOf(result), Contains("last-trip"));
  EXPECT_EQ(CountOf(result, Opcode::kTanh), 3);
}

TEST(UnrollerTest, DeclinesLongLoopsAndSideEffects) {
  ExpectDecline(kUnroll, Loop{.limit = 17}.Text(), "makes 17 trips, and the limit is 16");
  ExpectDecline(kUnroll, Loop{.body = kLogged, .next = "a, next, b"}.Text(), "has a side effect");
}

}  // namespace
}  // namespace hloscope
