#include "core/ir/rewrite/rewriter.h"

#include "core/io/text/printer.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

constexpr Rule kRule{"test"};

class RewriterTest : public testing::Test {
 protected:
  const HloInstruction* At(absl::string_view name) { return module_->FindInstruction(name); }

  // Makes one rewrite, and checks that the module is valid after it.
  Rewrite Apply(absl::string_view at, absl::FunctionRef<void(Edit&)> change) {
    Rewriter rewriter(*module_);
    Must(rewriter.Run("pass", [&](Rewriter& r) { return r.Apply(kRule, At(at), "why", change); }));
    EXPECT_EQ(Problems(*module_), "");
    return rewriter.log().rewrites.at(0);
  }

  std::unique_ptr<HloModule> module_ = ParseVerified(R"(ENTRY main {
    x = f32[4] parameter(0)
    once = f32[4] negate(x)
    twice = f32[4] negate(once), sharding={devices=[2]<=[2]}, metadata={op_name="f"}
    early = f32[4] exponential(x)
    late = f32[4] tanh(x), control-predecessors={early}
    ROOT all = (f32[4], f32[4], f32[4]) tuple(twice, early, late)
  })");
};

TEST_F(RewriterTest, RecordsWhatARewriteDid) {
  const InstructionId once = At("once")->id();
  const InstructionId twice = At("twice")->id();
  const Rewrite rewrite = Apply("twice", [&](Edit& edit) {
    edit.Replace(At("twice"), edit.builder().Unary(Opcode::kAbs, At("x")));
  });
  EXPECT_THAT(rewrite.removed, UnorderedElementsAre(once, twice));
  EXPECT_THAT(rewrite.added, ElementsAre(At("abs")->id()));
  EXPECT_THAT(rewrite.changed, ElementsAre(At("all")->id()));
  EXPECT_EQ(PrintInstruction(*At("abs")),
            R"(%abs = f32[4] abs(%x), sharding={devices=[2]<=[2]}, metadata={op_name="f"})");
}

TEST_F(RewriterTest, ANewReplacementTakesOverControlEdges) {
  EXPECT_FALSE(CanReplace(At("early"), At("x")));
  Apply("early", [&](Edit& edit) {
    edit.Replace(At("early"), edit.builder().Unary(Opcode::kAbs, At("x")));
  });
  EXPECT_THAT(At("late")->control_predecessors(), ElementsAre(At("abs")));
}

TEST_F(RewriterTest, RestoresTheOrderWhenAnOperandComesLate) {
  Apply("once", [&](Edit& edit) { edit.SetOperand(At("once"), 0, At("late")); });
  EXPECT_THAT(PrintModule(*Parse(PrintModule(*module_))), HasSubstr("negate(%late)"));
}

TEST_F(RewriterTest, StopsAfterTheGivenNumberOfRewrites) {
  Rewriter rewriter(*module_, {.max_rewrites = 2});
  int made = 0;
  Must(rewriter.Run("pass", [&](Rewriter& r) {
    absl::Status status;
    while (status.ok()) status = r.Apply(kRule, At("x"), "why", [&](Edit&) { ++made; });
    return status;
  }));
  EXPECT_EQ(made, 2);
  EXPECT_TRUE(rewriter.log().stopped_early);
}

TEST_F(RewriterTest, AReplacementOfAnotherShapeFailsNamingTheRule) {
  Rewriter rewriter(*module_);
  EXPECT_THAT(rewriter.Apply(kRule, At("once"), "why",
                             [&](Edit& edit) {
                               edit.Replace(At("once"), edit.builder().Reshape(At("x"), {2, 2}));
                             }),
              FailsWith("rule test failed at %once"));
}

TEST_F(RewriterTest, AChangeOfShapeDropsWhatItMakesUntrue) {
  module_ = ParseVerified(R"(HloModule m, input_output_alias={ {}: (0, {}, may-alias) }
  ENTRY main {
    x = f32[4] parameter(0), sharding={devices=[2]<=[2]}
    ROOT flat = f32[4] reshape(x)
  })");
  const Rewrite rewrite =
      Apply("x", [&](Edit& edit) { edit.SetShape(At("x"), ShapeOf("f32[2,2]")); });
  EXPECT_THAT(rewrite.remarks,
              ElementsAre(HasSubstr("sharding of %x"), HasSubstr("no longer aliases")));
  EXPECT_EQ(module_->header().entry_layout.parameters[0].ToString(), "f32[2,2]");
  EXPECT_THAT(module_->header().input_output_aliases, IsEmpty());
}

TEST_F(RewriterTest, ACloneKeepsIdsAndIsIndependent) {
  const std::unique_ptr<HloModule> clone = module_->Clone();
  const std::string before = PrintModule(*module_);
  const InstructionId twice = At("twice")->id();
  Apply("twice", [&](Edit& edit) { edit.Replace(At("twice"), At("x")); });
  EXPECT_EQ(module_->Find(twice), nullptr);
  EXPECT_EQ(clone->Find(twice)->name(), "twice");
  EXPECT_EQ(PrintModule(*clone), before);
}

TEST_F(RewriterTest, RemovesAVeryLongChainWithoutRecursion) {
  module_ = std::make_unique<HloModule>("chain");
  HloBuilder b(*module_, "main");
  const HloInstruction* value = b.Parameter(ShapeOf("f32[]"), "x");
  for (int i = 0; i < 100'000; ++i) value = b.Unary(Opcode::kNegate, value);
  Must(b.FinishAsEntry(value));
  Apply("x", [&](Edit& edit) { edit.Replace(value, At("x")); });
  EXPECT_EQ(module_->instruction_count(), 1);
}

}  // namespace
}  // namespace hloscope
