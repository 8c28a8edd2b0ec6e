#include "core/ir/while_shape/while_shape.h"

#include <memory>
#include <string>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "core/base/file.h"
#include "core/io/text/printer.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::Not;

// A loop over (counter, a, b). `body` ends the body, which has %i2, %a and %b; `main` has %loop.
std::string LoopModule(absl::string_view body, absl::string_view main = "",
                       absl::string_view helpers = "") {
  constexpr absl::string_view kMain = R"(
    x = f32[4] parameter(0)
    y = f32[4] parameter(1)
    init = STATE tuple(zero, x, y)
    loop = STATE while(init), condition=condition, body=body
    ROOT out = f32[4] get-tuple-element(loop), index=1)";
  return absl::StrReplaceAll(absl::StrCat(helpers, R"(
    body {
      state = STATE parameter(0)
      i = s32[] get-tuple-element(state), index=0
      one = s32[] constant(1)
      i2 = s32[] add(i, one)
      a = f32[4] get-tuple-element(state), index=1
      b = f32[4] get-tuple-element(state), index=2
      )",
                                          body, R"(
    }
    condition {
      seen = STATE parameter(0)
      count = s32[] get-tuple-element(seen), index=0
      three = s32[] constant(3)
      ROOT more = pred[] compare(count, three), direction=LT
    }
    ENTRY main {
      zero = s32[] constant(0))",
                                          main.empty() ? kMain : main, "\n}"),
                             {{"STATE", "(s32[], f32[4], f32[4])"}});
}

constexpr absl::string_view kCarry = "ROOT next = STATE tuple(i2, a, b)";

class WhileShapeTest : public ::testing::Test {
 protected:
  struct Options {
    const ShapeTransformer& transformer = DefaultTransformer();
    bool adapt = false;
    ShapeIndex index = {1};
    std::string loop = "loop";
  };

  // Plans, and unless that is blocked, applies and verifies. Gives the entry layout, or "blocked".
  std::string Change(absl::string_view text, absl::string_view shape, const Options& options) {
    before_ = ParseVerified(text);
    after_ = before_->Clone();
    plan_ = Must(PlanWhileShape(*before_,
                                {before_->FindInstruction(options.loop)->id(), options.index,
                                 ShapeOf(shape), options.adapt},
                                options.transformer));
    const absl::StatusOr<RewriteLog> log = ApplyWhileShapePlan(plan_, *after_);
    EXPECT_EQ(log.ok(), !plan_.blocked()) << log.status();
    if (!log.ok()) {
      EXPECT_EQ(PrintModule(*after_), PrintModule(*before_));
      return "blocked";
    }
    if (!log->rewrites.empty()) remarks_ = log->rewrites[0].remarks;
    EXPECT_EQ(Problems(*after_), "") << PrintModule(*after_);
    return after_->header().entry_layout.ToString();
  }
  std::string Change(absl::string_view text, absl::string_view shape) {
    return Change(text, shape, {.adapt = false});
  }

  // "blocked flip"
  std::vector<std::string> Steps() const {
    std::vector<std::string> steps;
    for (const PlanStep& step : plan_.steps) {
      steps.push_back(
          absl::StrCat(Spelling(step.kind), " ", before_->Find(step.instruction)->name()));
    }
    return steps;
  }
  // "flip transformer"
  std::vector<std::string> Blockers() const {
    std::vector<std::string> blockers;
    for (const PlanStep& step : plan_.steps) {
      if (step.kind != PlanStep::Kind::kBlocked) continue;
      blockers.push_back(absl::StrCat(before_->Find(step.instruction)->name(), " ", step.rule));
    }
    return blockers;
  }
  std::string Text() const { return PrintModule(*after_); }
  std::string ShapeNow(absl::string_view name) const {
    return after_->FindInstruction(name)->shape().ToString();
  }

  std::unique_ptr<HloModule> before_;
  std::unique_ptr<HloModule> after_;
  WhileShapePlan plan_;
  std::vector<std::string> remarks_;
};

TEST_F(WhileShapeTest, StepsReadFromTheFirstValueToTheResult) {
  EXPECT_EQ(Change(LoopModule(kCarry), "bf16[8]"), "(bf16[8], f32[4])->bf16[8]");
  EXPECT_THAT(Steps(), ElementsAre("changed x", "changed init", "changed loop", "changed state",
                                   "changed a", "changed next", "changed seen", "changed out",
                                   "entry-layout x", "entry-layout out"));
  const PlanStep& step = plan_.steps[5];
  EXPECT_THAT(step.callers, ElementsAre(before_->FindInstruction("loop")->id()));
  EXPECT_EQ(step.via, before_->FindInstruction("a")->id());
  EXPECT_THAT(step.index, ElementsAre(1));
  EXPECT_EQ(step.new_shape, ShapeOf("(s32[], bf16[8], f32[4])"));
  EXPECT_THAT(step.reason, HasSubstr("Operand 1, %a, is now bf16[8]"));
}

TEST_F(WhileShapeTest, TheSameShapeNeedsNoSteps) {
  EXPECT_EQ(Change(LoopModule(kCarry), "f32[4]"), "(f32[4], f32[4])->f32[4]");
  EXPECT_THAT(Steps(), IsEmpty());
}

TEST_F(WhileShapeTest, ACarriedArrayMayBecomeATuple) {
  EXPECT_EQ(Change(LoopModule(kCarry), "(f32[2], f32[2])"),
            "((f32[2], f32[2]), f32[4])->(f32[2], f32[2])");
}

TEST_F(WhileShapeTest, ReachesEverySlotThatTheValueIsWrittenInto) {
  EXPECT_EQ(Change(LoopModule("ROOT next = STATE tuple(i2, b, a)"), "f32[8]"),
            "(f32[8], f32[8])->f32[8]");
}

TEST_F(WhileShapeTest, ListsEveryBlockerButNotTheirConsequences) {
  const std::string text = LoopModule(R"(flip = f32[4] negate(a)
    more_b = f32[4] add(a, b)
    ROOT next = STATE tuple(i2, flip, more_b))");
  EXPECT_EQ(Change(text, "f32[8]"), "blocked");
  EXPECT_THAT(Blockers(), ElementsAre("flip transformer", "more_b transformer"));
  EXPECT_FALSE(plan_.adaptable());
  EXPECT_EQ(Change(text, "f64[4]", {InferTransformer()}), "blocked");
  EXPECT_THAT(Blockers(), ElementsAre("more_b operand"));
  EXPECT_TRUE(plan_.adaptable());
}

TEST_F(WhileShapeTest, AValueOfTheOldShapeWrittenIntoTheSlotBlocks) {
  const std::string text =
      LoopModule("fresh = f32[4] iota(), iota_dimension=0\nROOT next = STATE tuple(i2, fresh, b)");
  EXPECT_EQ(Change(text, "f32[8]"), "blocked");
  EXPECT_THAT(Blockers(), ElementsAre("fresh slot-write"));
  EXPECT_EQ(Change(text, "f32[2,2]", {.adapt = true}), "(f32[2,2], f32[4])->f32[2,2]");
  EXPECT_THAT(Text(), HasSubstr("f32[2,2] reshape(%fresh)"));
}

TEST_F(WhileShapeTest, AdaptsBackOnceForAllUsersAndForwardBeforeTheSlot) {
  Change(LoopModule(R"(flip = f32[4] negate(a)
    both = f32[4] add(a, flip)
    ROOT next = STATE tuple(i2, both, b))"),
         "bf16[4]", {.adapt = true});
  EXPECT_EQ(after_->instruction_count(), before_->instruction_count() + 2);
  EXPECT_THAT(Text(), AllOf(HasSubstr("f32[4] convert(%a)"), HasSubstr("bf16[4] convert(%both)")));
}

TEST_F(WhileShapeTest, ReportsAConflictWhenTheShapesNeverSettle) {
  EXPECT_EQ(Change(LoopModule(R"(head = f32[2] slice(b), slice={[0:2]}
    half = f32[2] slice(a), slice={[0:4:2]}
    joined = f32[4] concatenate(head, half), dimensions={0}
    ROOT next = STATE tuple(i2, joined, b))"),
                   "f32[8]", {InferTransformer()}),
            "blocked");
  EXPECT_THAT(Blockers(), ElementsAre("joined conflict"));
}

TEST_F(WhileShapeTest, AFirstValueWithAnotherUserGetsAnAdapter) {
  const std::string text = LoopModule(kCarry, R"(
    x = f32[4] parameter(0)
    init = STATE tuple(zero, x, x)
    ROOT loop = STATE while(init), condition=condition, body=body)");
  EXPECT_EQ(Change(text, "s8[6]"), "(f32[4])->(s32[], s8[6], f32[4])");
  EXPECT_THAT(Text(), AllOf(HasSubstr("convert(%x)"), HasSubstr("padding=0_2")));
  Change(text, "f32[1,3]");
  EXPECT_THAT(Text(), AllOf(HasSubstr("slice={[0:3]}"), HasSubstr("f32[1,3] reshape(")));
  Change(text, "f32[<=6]");
  EXPECT_THAT(Text(), AllOf(HasSubstr("constant(4)"), HasSubstr("f32[<=6] set-dimension-size(")));
  EXPECT_EQ(Change(text, "token[]"), "blocked");
  EXPECT_THAT(Blockers(), ElementsAre("x first-value"));
}

TEST_F(WhileShapeTest, ClonesWhatAnotherLoopSharesAndLeavesItsTupleAlone) {
  EXPECT_EQ(Change(LoopModule(kCarry, R"(
    x = f32[4] parameter(0)
    init = STATE tuple(zero, x, x)
    twin = STATE while(init), condition=condition, body=body
    ROOT loop = STATE while(init), condition=condition, body=body)"),
                   "f16[4]"),
            "(f32[4])->(s32[], f16[4], f32[4])");
  EXPECT_THAT(Steps(), Contains("cloned loop"));
  EXPECT_EQ(ShapeNow("twin"), "(s32[], f32[4], f32[4])");
  EXPECT_EQ(ShapeNow("a"), "f32[4]");
  EXPECT_EQ(after_->computations().size(), 5);
}

TEST_F(WhileShapeTest, AnInnerLoopTakesTheEnclosingSlotWithIt) {
  const std::string text = Must(ReadFile("resources/examples/nested_loops.hlo"));
  EXPECT_EQ(Change(text, "f32[8]", {.transformer = InferTransformer(), .loop = "inner"}),
            "(f32[8], f32[4,4], s32[2])->(f32[8], f32[], s32[2])");
  EXPECT_EQ(Steps().front(), "changed x");
  EXPECT_EQ(Change(text, "s64[3]", {.index = {4}, .loop = "outer"}),
            "(f32[4], f32[4,4], s64[3])->(f32[4], f32[], s64[3])");
}

TEST_F(WhileShapeTest, InferWidensTheStackedOutputOfAScan) {
  const std::string text = Must(ReadFile("resources/examples/scan.hlo"));
  EXPECT_EQ(Change(text, "f32[8]", {.transformer = InferTransformer(), .loop = "scan"}),
            "(f32[8])->f32[5,8]");
  EXPECT_THAT(Steps(), IsSupersetOf({"remade zeros", "remade halves"}));
  EXPECT_EQ(after_->instruction_count(), before_->instruction_count());
  EXPECT_EQ(Change(text, "f64[4]", {InferTransformer(), true, {1}, "scan"}), "(f64[4])->f32[5,4]");
}

TEST_F(WhileShapeTest, InferFollowsSlicesThatSpanTheDimension) {
  Change(LoopModule(absl::StrCat(R"(whole = f32[4] dynamic-slice(a, i), dynamic_slice_sizes={4}
    part = f32[2] dynamic-slice(a, i), dynamic_slice_sizes={2}
    square = f32[2,2] reshape(whole)
    )",
                                 kCarry)),
         "f32[8]", {InferTransformer()});
  EXPECT_EQ(ShapeNow("whole"), "f32[8]");
  EXPECT_EQ(ShapeNow("part"), "f32[2]");
  EXPECT_EQ(ShapeNow("square"), "f32[4,2]");
}

TEST_F(WhileShapeTest, InferRetypesAReducerAndItsInitialValueForOneUserOnly) {
  Change(LoopModule(
             absl::StrCat(R"(start = f32[] constant(0.5)
    of_a = f32[] reduce(a, start), dimensions={0}, to_apply=sum
    of_b = f32[] reduce(b, start), dimensions={0}, to_apply=sum
    )",
                          kCarry),
             "", "sum { p = f32[] parameter(0) q = f32[] parameter(1) ROOT r = f32[] add(p, q) }"),
         "f64[4]", {InferTransformer()});
  EXPECT_EQ(ShapeNow("of_a"), "f64[]");
  EXPECT_EQ(ShapeNow("of_b"), "f32[]");
  EXPECT_THAT(Text(), AllOf(HasSubstr("f64[] constant(0.5)"), HasSubstr("f32[] constant(0.5)")));
}

TEST_F(WhileShapeTest, InferMakesTheBranchesOfAConditionalAgree) {
  const auto with_other = [](absl::string_view other) {
    return LoopModule(
        R"(a2 = f32[4] conditional(i, a, one), branch_computations={keep, other}
      ROOT next = STATE tuple(i2, a2, b))",
        "",
        absl::StrCat("keep { ROOT kept = f32[4] parameter(0) }\n"
                     "other { n = s32[] parameter(0) z = f32[] constant(0) ROOT reset = f32[4] ",
                     other, " }"));
  };
  EXPECT_EQ(Change(with_other("broadcast(z), dimensions={}"), "f16[8]", {InferTransformer()}),
            "(f16[8], f32[4])->f16[8]");
  EXPECT_EQ(Change(with_other("iota(), iota_dimension=0"), "f16[8]", {InferTransformer()}),
            "blocked");
  EXPECT_THAT(Blockers(), ElementsAre("reset branch"));
}

TEST_F(WhileShapeTest, InferCreatesNoMixedProductAndScramblesNoBitcast) {
  const std::string text =
      LoopModule(absl::StrCat("product = f32[] dot(a, b), lhs_contracting_dims={0}, "
                              "rhs_contracting_dims={0}\nbits = s32[4] bitcast(a)\n",
                              kCarry));
  EXPECT_EQ(Change(text, "bf16[4]", {InferTransformer()}), "blocked");
  EXPECT_THAT(Blockers(), ElementsAre("product operand", "bits transformer"));
}

TEST_F(WhileShapeTest, InferLeavesTheLayoutsOfAScheduledModulesOpsAlone) {
  const std::string text =
      LoopModule("flip = f32[4] negate(a)\nROOT next = STATE tuple(i2, flip, b)");
  EXPECT_EQ(Change(text, "f32[4]{0:S(1)}", {InferTransformer()}),
            "(f32[4]{0:S(1)}, f32[4])->f32[4]{0:S(1)}");
  const std::string scheduled = "HloModule m, is_scheduled=true\n" + text;
  EXPECT_EQ(Change(scheduled, "f32[4]{0:S(1)}", {InferTransformer()}), "blocked");
  EXPECT_EQ(Change(scheduled, "f64[8]", {InferTransformer()}), "(f64[8], f32[4])->f64[8]");
}

TEST_F(WhileShapeTest, InferRemakesABroadcastOnceForAllItsUsers) {
  Change(LoopModule(R"(half = f32[] constant(0.5)
    halves = f32[4] broadcast(half), dimensions={}
    scaled = f32[4] multiply(a, halves)
    shifted = f32[4] add(scaled, halves)
    ROOT next = STATE tuple(i2, shifted, b))"),
         "f16[8]", {InferTransformer()});
  EXPECT_THAT(Steps(), Contains("remade halves").Times(1));
  EXPECT_EQ(after_->instruction_count(), before_->instruction_count());
}

TEST_F(WhileShapeTest, AdaptersConvertWhatIsWrittenAndReadRatherThanTheWholeArray) {
  const std::string cache = Must(ReadFile("resources/examples/kv_cache.hlo"));
  Change(cache, "bf16[2,8,8]", {InferTransformer(), true, {2}, "decode"});
  EXPECT_THAT(Text(), AllOf(HasSubstr("bf16[2,1,8] convert(%key)"), HasSubstr("convert(%token)"),
                            Not(HasSubstr("[2,8,8] convert"))));
  EXPECT_EQ(ShapeNow("scores"), "f32[2,8]");

  Change(Must(ReadFile("resources/examples/scan.hlo")), "bf16[5,4]",
         {DefaultTransformer(), true, {2}, "scan"});
  EXPECT_THAT(Text(), AllOf(HasSubstr("bf16[1,4] convert"), Not(HasSubstr("f32[5,4] convert"))));
}

TEST_F(WhileShapeTest, FollowChangesASizeAndATypeInOnePlan) {
  EXPECT_EQ(Change(Must(ReadFile("resources/examples/kv_cache.hlo")), "bf16[2,20,8]",
                   {FollowTransformer(), true, {2}, "decode"}),
            "(f32[2,8], bf16[2,20,8], f32[2,20,8], f32[8,8])->f32[2,8]");
}

TEST_F(WhileShapeTest, RemarksOnWhatTheChangeMakesUntrue) {
  const std::string text =
      "HloModule m, input_output_alias={ {}: (1, {}, may-alias) }\n" + LoopModule(kCarry, R"(
    x = f32[4] parameter(0), sharding={devices=[2]0,1}
    y = f32[4] parameter(1)
    init = STATE tuple(zero, x, y)
    loop = STATE while(init), condition=condition, body=body, backend_config={"known_trip_count":{"n":"3"}}
    ROOT out = f32[4] get-tuple-element(loop), index=1)");
  Change(text, "f32[4,2]");
  EXPECT_THAT(remarks_, ElementsAre(HasSubstr("sharding of %x"), HasSubstr("no longer aliases")));
  EXPECT_THAT(Text(), HasSubstr("known_trip_count"));
  Change(text, "s8[]", {.transformer = InferTransformer(), .index = {0}});
  EXPECT_THAT(remarks_, ElementsAre(HasSubstr("known trip count of %loop")));
  EXPECT_THAT(Text(), Not(HasSubstr("known_trip_count")));
}

// The example of docs/while-shapes.md.
class ThroughMyKernel final : public ShapeTransformer {
 public:
  absl::StatusOr<std::string> Transform(const HloInstruction& user, OpShapes& op) const override {
    if (!user.IsCustomCall("my_kernel")) return InferTransformer().Transform(user, op);
    op.declared = op.operands[0];
    return "my_kernel works in place, on any shape.";
  }
  bool RemakesConstants() const override { return true; }
};

TEST_F(WhileShapeTest, ReplaceWhileOperandShapeIsAllOrNothing) {
  const auto module =
      ParseVerified(LoopModule(R"(a2 = f32[4] custom-call(a), custom_call_target="my_kernel"
    ROOT next = STATE tuple(i2, a2, b))"));
  const std::string original = PrintModule(*module);
  HloInstruction& loop = module->Mutable(module->FindInstruction("loop"));
  EXPECT_FALSE(loop.ReplaceWhileOperandShape({1}, ShapeOf("f32[8]"), InferTransformer()));
  EXPECT_FALSE(loop.ReplaceWhileOperandShape({7}, ShapeOf("f32[8]"), ThroughMyKernel()));
  EXPECT_EQ(PrintModule(*module), original);
  EXPECT_TRUE(loop.ReplaceWhileOperandShape({1}, ShapeOf("f32[8]"), ThroughMyKernel()));
  EXPECT_EQ(module->FindInstruction("a2")->shape(), ShapeOf("f32[8]"));
  EXPECT_EQ(Problems(*module), "");
}

TEST_F(WhileShapeTest, RefusesBadRequestsAndStalePlans) {
  Change(LoopModule(kCarry), "f32[8]");
  EXPECT_THAT(ApplyWhileShapePlan(plan_, *after_), FailsWith("another module"));
  const auto plan = [&](absl::string_view name, ShapeIndex index, const Shape& shape) {
    return PlanWhileShape(*before_, {before_->FindInstruction(name)->id(), index, shape},
                          DefaultTransformer());
  };
  EXPECT_THAT(plan("x", {}, ShapeOf("f32[]")), FailsWith("%x is no loop"));
  EXPECT_THAT(plan("loop", {1, 0}, ShapeOf("f32[]")), FailsWith("has no slot 1,0"));
  EXPECT_THAT(plan("loop", {1}, ShapeOf("f32[2]").WithLayout(Layout{{1}})), FailsWith("layout"));
}

TEST_F(WhileShapeTest, AnInvalidInstructionOnTheWayBlocks) {
  before_ = Parse(LoopModule(absl::StrCat("bad = f32[9] transpose(a), dimensions={5}\n", kCarry)));
  plan_ = Must(PlanWhileShape(
      *before_, {before_->FindInstruction("loop")->id(), {1}, ShapeOf("f64[4]"), true},
      InferTransformer()));
  EXPECT_THAT(Blockers(), ElementsAre("bad invalid"));
}

}  // namespace
}  // namespace hloscope
