#include "core/ir/verifier/verifier.h"

#include <string>

#include <absl/strings/str_cat.h>

#include "core/base/limits.h"
#include "core/ir/build/builder.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string ProblemsOf(absl::string_view text) { return Problems(*Parse(text)); }

TEST(VerifierTest, ListsEveryProblemInTextOrderWithItsPlace) {
  const auto module = Parse(R"(ENTRY main {
    x = f32[4] parameter(0)
    wide = f32[5] negate(x)
    fine = f32[5] abs(wide)
    ROOT sum = f32[4] add(x, fine)
  })");
  const std::vector<Diagnostic> problems = Verify(*module);
  ASSERT_EQ(problems.size(), 2);
  EXPECT_EQ(problems[0].message, "negate %wide is declared as f32[5], but gives f32[4]");
  EXPECT_EQ(problems[0].span.line, 3);
  EXPECT_EQ(problems[1].instruction, module->FindInstruction("sum")->id());
  EXPECT_THAT(problems[1].notes, ElementsAre("%x is f32[4], but %fine is f32[5]"));
}

TEST(VerifierTest, ChecksAnInstructionThatIsNearlyLikeASoundOne) {
  const auto module = Parse(R"(
  sum { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] add(a, b) }
  unary { ROOT a = f32[] parameter(0) }
  ENTRY main {
    x = f32[4] parameter(0)
    zero = f32[] constant(0)
    fine.1 = f32[2] slice(x), slice={[0:2]}
    other_attributes = f32[2] slice(x), slice={[0:3]}
    fine.2 = f32[] reduce(x, zero), dimensions={0}, to_apply=sum
    other_callee = f32[] reduce(x, zero), dimensions={0}, to_apply=unary
    wrong = f32[5] negate(x)
    wrong_again = f32[5] negate(x)
  })");
  std::vector<std::string> names;
  for (const Diagnostic& problem : Verify(*module))
    names.push_back(module->Find(*problem.instruction)->name());
  EXPECT_THAT(names, ElementsAre("other_attributes", "other_callee", "wrong", "wrong_again"));
}

TEST(VerifierTest, IgnoresLayoutsAndBoundMarksWhenComparing) {
  EXPECT_EQ(ProblemsOf(R"(ENTRY main {
    x = f32[<=4,2]{0,1} parameter(0)
    y = f32[?,2] parameter(1)
    ROOT sum = f32[4,2]{1,0} add(x, y)
  })"),
            "");
}

TEST(VerifierTest, NamesTheElementOfATupleThatDisagrees) {
  EXPECT_THAT(
      ProblemsOf(R"(ENTRY main {
    x = f32[4] parameter(0)
    ROOT t = (f32[4], s32[4]) tuple(x, x)
  })"),
      HasSubstr(
          "element {1} of the declared shape is s32[4], but that of what it gives is f32[4]"));
}

TEST(VerifierTest, AllowsMixedFloatWidthsOnlyInFusionsAndScheduledModules) {
  constexpr absl::string_view kMixed = R"({
    x = f32[4] parameter(0)
    y = bf16[4] parameter(1)
    ROOT sum = bf16[4] add(x, y)
  })";
  EXPECT_THAT(ProblemsOf(absl::StrCat("ENTRY main ", kMixed)),
              HasSubstr("different element types"));
  EXPECT_EQ(ProblemsOf(absl::StrCat("HloModule m, is_scheduled=true\nENTRY main ", kMixed)), "");
  EXPECT_EQ(ProblemsOf(absl::StrCat("fused ", kMixed, R"(ENTRY main {
    a = f32[4] parameter(0)
    b = bf16[4] parameter(1)
    ROOT f = bf16[4] fusion(a, b), kind=kLoop, calls=fused
  })")),
            "");
}

TEST(VerifierTest, ChecksLayoutsShardingsAndUnknownParts) {
  EXPECT_THAT(
      ProblemsOf(R"(ENTRY main {
    x = f32[2,2]{1,1} parameter(0)
    y = f32[2,2] negate(x), sharding={devices=[2]0,1}
    z = f32[2,2] abs(y), colour=red
    ROOT w = f32[2,2] frobnicate(z)
  })"),
      AllOf(HasSubstr("%x has the layout {1,1}"), HasSubstr("%y has a sharding for another rank"),
            HasSubstr("%z has the unknown attribute 'colour'"),
            HasSubstr("frobnicate %w has an opcode that hloscope does not know")));
}

TEST(VerifierTest, ChecksTheHeaderAgainstTheEntry) {
  const auto module = ParseVerified(R"(ENTRY main {
    x = f32[4] parameter(0)
    ROOT y = f32[2] slice(x), slice={[0:2]}
  })");
  ModuleHeader& header = module->mutable_header();
  header.entry_layout.parameters[0] = ShapeLayout(ShapeOf("f32[8]"));
  header.input_output_aliases = {{.parameter = 0}, {.parameter = 3}};
  header.buffer_donors = {{.parameter = 2}};
  EXPECT_THAT(Problems(*module),
              AllOf(HasSubstr("%x disagrees with the entry_computation_layout"),
                    HasSubstr("their sizes differ"), HasSubstr("one of the two does not exist"),
                    HasSubstr("buffer_donor names {} of parameter 2")));
}

TEST(VerifierTest, PairsEachStartWithOneDone) {
  EXPECT_THAT(
      ProblemsOf(R"(ENTRY main {
    x = f32[4] parameter(0)
    start = (f32[4], f32[4], u32[]) copy-start(x)
    ROOT done = f32[4] all-gather-done(start)
  })"),
      AllOf(HasSubstr("%start needs one copy-done, but has 0"), HasSubstr("%done must wait for")));
}

// What no reader lets through, but a faulty pass could make.
class BrokenByHandTest : public ::testing::Test {
 protected:
  const HloInstruction* Find(absl::string_view name) { return module_->FindInstruction(name); }
  HloInstruction& Mutable(absl::string_view name) { return module_->Mutable(Find(name)); }

  std::unique_ptr<HloModule> module_ = ParseVerified(R"(
    inner { ROOT p = f32[] parameter(0) }
    outer { q = f32[] parameter(0) ROOT nested = f32[] call(q), to_apply=inner }
    fused { ROOT r = f32[] parameter(0) }
    ENTRY main {
      x = f32[] parameter(0)
      y = f32[] parameter(1)
      one = f32[] constant(1)
      first = f32[] negate(x)
      second = f32[] call(first), to_apply=outer
      ROOT third = f32[] fusion(second), kind=kLoop, calls=fused
    })");
};

TEST_F(BrokenByHandTest, FindsACycleOfOperands) {
  Mutable("first").SetOperand(0, Find("second"));
  EXPECT_THAT(Problems(*module_), HasSubstr("%first uses %second, which does not come before it"));
}

TEST_F(BrokenByHandTest, FindsACycleThroughAControlEdge) {
  Mutable("first").AddControlPredecessor(Find("third"));
  EXPECT_THAT(Problems(*module_), HasSubstr("%first must run after %third"));
}

TEST_F(BrokenByHandTest, FindsACycleOfCalls) {
  Mutable("nested").SetCallees({module_->FindComputation("outer")});
  EXPECT_THAT(Problems(*module_), HasSubstr("%nested calls outer, which leads back to it"));
}

TEST_F(BrokenByHandTest, FindsASharedFusionBody) {
  Mutable("second").SetCallees({module_->FindComputation("fused")});
  EXPECT_THAT(Problems(*module_), HasSubstr("%third shares its body, fused, with %second"));
}

TEST_F(BrokenByHandTest, FindsRepeatedAndMissingParameterNumbers) {
  Mutable("y").set_attributes(ParameterAttributes{0});
  EXPECT_THAT(Problems(*module_), HasSubstr("%y has number 0, as %x does"));
  Mutable("y").set_attributes(ParameterAttributes{2});
  EXPECT_THAT(Problems(*module_), HasSubstr("main has no parameter 1"));
}

TEST_F(BrokenByHandTest, FindsARepeatedNameAndALiteralOfAnotherShape) {
  Mutable("one").set_shape(ShapeOf("s32[]"));
  Mutable("first").set_name("x");
  EXPECT_THAT(Problems(*module_), AllOf(HasSubstr("%one is declared as s32[], but gives f32[]"),
                                        HasSubstr("has the name of an earlier instruction")));
}

TEST(VerifierTest, LimitsTheDepthOfCalls) {
  const auto nest = [](int depth) {
    HloModule module("deep");
    const HloComputation* inner = nullptr;
    for (int i = 0; i <= depth; ++i) {
      HloBuilder builder(module, "level");
      inner = builder.Finish(inner ? builder.Call(inner, {}) : builder.Tuple({}));
    }
    module.SetEntry(inner);
    return Problems(module);
  };
  EXPECT_EQ(nest(kMaxNesting), "");
  EXPECT_THAT(nest(kMaxNesting + 1), HasSubstr("nests calls more than 256 deep"));
}

// XLA's verifier says the same of each.
TEST(VerifierTest, AgreesWithXlaOnShardingsAliasesAndComposites) {
  const auto problems_with = [](absl::string_view lines, absl::string_view header = "") {
    return ProblemsOf(absl::StrCat("HloModule m", header, R"(
      plus { u = f32[] parameter(0)  v = f32[] parameter(1)  w = f32[] add(u, v) }
      c { p = f32[8] parameter(0), sharding={replicated}  q = pred[] constant(false) }
      b { r = f32[8] parameter(0) }
      ENTRY e { x = f32[8] parameter(0)  s = f32[] constant(1)  t = token[] after-all() )",
                                   lines, "}"));
  };
  const std::pair<const char*, const char*> refused[] = {
      {"y = f32[8] all-reduce(x), replica_groups={{1,2}}, to_apply=plus", "leaves out a lower one"},
      {"y = f32[8] negate(x), sharding={devices=[2]0,0}", "device 0 twice"},
      {"y = f32[8] while(x), condition=c, body=b, sharding={maximal device=0}", "another at %p"},
      {R"(y = s32[8] custom-call(x), custom_call_target="k", output_to_operand_aliasing={{}: (0, {})})",
       "different shapes"},
      {"y = f32[8] add-dependency(x, x)", "token"},
      {"y = f32[] call(s, s), to_apply=plus, is_composite=true", "composite.name"},
      {"i = s32[8] convert(x)  y = s32[8] imag(i)", "floating-point or complex"}};
  for (const auto& [lines, problem] : refused)
    EXPECT_THAT(problems_with(lines), HasSubstr(problem));
  for (const char* lines :
       {"y = f32[8] collective-broadcast(x), replica_groups={{1,3}}",
        "y = f32[8] while(x), condition=c, body=b, sharding={replicated}",
        "y = f32[8] negate(x), sharding={mesh['d'=2], [], replicated={'d'}}",
        "y = token[] outfeed(x, t), sharding={{replicated}, {maximal device=0}}"}) {
    EXPECT_EQ(problems_with(lines), "");
  }
  EXPECT_EQ(problems_with("y = f32[4] slice(x), slice={[0:4]}, sharding={replicated}",
                          ", input_output_alias={ {}: (0, {}, may-alias) }"),
            "");
}

}  // namespace
}  // namespace hloscope
