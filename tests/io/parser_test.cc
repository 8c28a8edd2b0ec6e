#include "core/io/text/parser.h"

#include <string>
#include <vector>

#include <absl/strings/str_cat.h>

#include "core/base/file.h"
#include "core/io/text/printer.h"
#include "core/passes/pipeline.h"
#include "tests/support/hlo.h"
#include "tests/support/random_module.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string Reprint(absl::string_view text) { return PrintModule(*Parse(text)); }

// How the last of these instructions prints, in a computation with x = f32[4] and sum defined.
std::string Last(absl::string_view instructions) {
  const auto module = Parse(
      absl::StrCat("sum { a = f32[] parameter(0) b = f32[] parameter(1) c = f32[] add(a, b) }\n"
                   "ENTRY main { x = f32[4] parameter(0)\n",
                   instructions, "\n}"));
  return PrintInstruction(*module->entry()->root()).substr(std::size("ROOT"));
}

std::string Constant(absl::string_view shape, absl::string_view value) {
  const auto module = Parse(absl::StrCat("c = ", shape, " constant(", value, ")"));
  return PrintLiteral(*module->entry()->root()->literal());
}

TEST(ParserTest, PrintsEveryKindOfAttributeAsItWasWritten) {
  const std::string text = Must(ReadFile("tests/data/every_attribute.hlo"));
  EXPECT_EQ(PrintModule(*ParseVerified(text)), text);
}

TEST(ParserTest, ReadsBackWhatIsPrintedOfRandomModules) {
  for (uint32_t seed = 0; seed < 30; ++seed) {
    const std::string text = PrintModule(*RandomModule(seed));
    ASSERT_EQ(Reprint(text), text) << "seed " << seed;
  }
}

TEST(ParserTest, PrintsTheShortFormAsADumpAndInventsNoLayouts) {
  EXPECT_EQ(Reprint("f { x = f32[2,3] parameter(0) /* why */ y = negate(f32[2,3] %x) } // f"),
            R"(HloModule module_f, entry_computation_layout={(f32[2,3])->f32[2,3]}

ENTRY %f (x: f32[2,3]) -> f32[2,3] {
  %x = f32[2,3] parameter(0)
  ROOT %y = f32[2,3] negate(%x)
}
)");
}

TEST(ParserTest, ReadsShapes) {
  for (const char* text : {"f32[]", "f32[]{:T(128)S(6)}",
                           "s4[<=8,?]{0,1:T(*,4)(2)L(2)#(u32)*(u64)E(4)S(1)SC(0:2,4)M(8)}",
                           "(token[], opaque[], (), b(f32[4]{0}), pred[0], /*index=5*/c128[1])"}) {
    EXPECT_EQ(ShapeOf(text).ToString(), text);
  }
  EXPECT_THAT(ParseShape("f32[2] extra"), FailsWith("expected the end of the shape"));
  EXPECT_THAT(ParseShape("f32[2,3]{0}"), FailsWith("orders 1 dimensions, but the shape has 2"));
}

TEST(ParserTest, DoesNotTakeARememberedSpellingForTheStartOfALongerOne) {
  EXPECT_EQ(Last("y = f32[4] {0} negate(x)"), "%y = f32[4]{0} negate(%x)");
  EXPECT_EQ(Last("y = f32[4] reverse(x), dimensions={0}\n"
                 "z = f32[4] reverse(x), dimensions={0}\n, sharding={replicated}"),
            "%z = f32[4] reverse(%x), dimensions={0}, sharding={replicated}");
}

TEST(ParserTest, ReadsAnInstructionAlikeWhateverCameBeforeIt) {
  const std::string kTails[] = {
      "",
      ", metadata={op_name=\"a\"}",
      ", metadata={op_name=\"a\"}\n, backend_config=\"c\"",
      ", metadata={op_name=\"a\" novel=1}",
      ", metadata={op_name=\"a\"}, novel=1",
      ", metadata={op_name=\"a\"}, control-predecessors={x}",
      ", metadata={op_name=\"a\"}, custom_call_has_side_effect=true",
      ",sharding={replicated}, metadata={op_name=\"a\"}",
      ", opaque=\"c\", metadata={op_name=\"a\"}",
      ", custom_call_has_side_effect=true, metadata={op_name=\"a\"}",
      ", called_computations={sum}, metadata={op_name=\"a\"}",
  };
  std::vector<std::string> operations;
  for (const absl::string_view target : {"t", "t, metadata={op_name=\\\"a\\\"}"}) {
    for (const std::string& tail : kTails) {
      operations.push_back(
          absl::StrCat("f32[4] custom-call(x), custom_call_target=\"", target, "\"", tail));
    }
  }
  for (const std::string& operation : operations) {
    const std::string alone = Last("z = " + operation);
    for (const std::string& earlier : operations) {
      EXPECT_EQ(Last(absl::StrCat("y = ", earlier, "\nz = ", operation)), alone) << earlier;
    }
  }
}

TEST(ParserTest, SharesAttributesAndAnnotationsThatAreWrittenAlike) {
  const auto module = Parse(R"(ENTRY main {
    x = f32[4] parameter(0)
    a = f32[4] reverse(x), dimensions={0}, metadata={op_name="one"}
    b = f32[4] reverse(a), dimensions={0}, metadata={op_name="two"}
    c = f32[4] negate(b), metadata={op_name="one"}
  })");
  const Op a = module->FindInstruction("a");
  EXPECT_EQ(a->attributes().identity(), module->FindInstruction("b")->attributes().identity());
  EXPECT_EQ(&a->annotations(), &module->FindInstruction("c")->annotations());
}

TEST(ParserTest, ResolvesControlEdgesInEachComputationAnew) {
  constexpr char kBody[] =
      "{ a = f32[] parameter(0)\n b = f32[] copy(a), control-predecessors={a}\n}";
  const auto module = Parse(absl::StrCat("f ", kBody, " g ", kBody));
  EXPECT_EQ(module->entry()->root()->control_predecessors()[0]->parent(), module->entry());
}

TEST(ParserTest, KeepsTheBitsOfNumbers) {
  EXPECT_EQ(Constant("f32[6]", "{-0, 0.1, 16777215, 1e-45, -nan, nan(0x1)}"),
            "{-0.0, 0.1, 16777215, 1.4013e-45, -nan, nan(0x1)}");
  EXPECT_EQ(Constant("f64[2]", "{0.30000000000000004, -.5}"), "{0.30000000000000004, -0.5}");
  EXPECT_EQ(Constant("f16[2]", "{65519, 0.1}"), "{65504, 0.099976}");
  EXPECT_EQ(Constant("c64[]", "(nan(0x2), 1)"), "(nan(0x2), 1)");
  EXPECT_EQ(Constant("u64[]", "-1"), "18446744073709551615");
  EXPECT_EQ(Constant("s64[]", "-9223372036854775808"), "-9223372036854775808");
}

TEST(ParserTest, ReadsBackEveryValueOfTheNarrowTypes) {
  for (const ElementType type : ArrayElementTypes()) {
    if (BitWidth(type) > 16) continue;
    Literal all = Literal::Zeros(Shape::Array(type, {int64_t{1} << BitWidth(type)}));
    for (int64_t i = 0; i < all.element_count(); ++i) all.SetBits(i, i);
    const auto module =
        Parse(absl::StrCat(all.shape().ToString(), " constant(", PrintLiteral(all), ")"));
    EXPECT_TRUE(*module->entry()->root()->literal() == all) << Spelling(type);
  }
}

TEST(ParserTest, ReadsLiteralsOfEveryStructure) {
  EXPECT_EQ(Constant("s32[2,2]{0,1}", "{{1 2},,{3,4,}}"), "{ { 1, 2 }, { 3, 4 } }");
  EXPECT_EQ(Constant("s32[1,1,1,2]", "{{{{1,2}}}}"), "{ { /*i0=0*/ { /*i1=0*/ { 1, 2 } } } }");
  EXPECT_EQ(Constant("s32[2,0]", "{{},{}}"), "{ {}, {} }");
  EXPECT_EQ(Constant("s32[3]", "7"), "{7, 0, 0}");
  EXPECT_EQ(Constant("(pred[], pred[2])", "(true, {true, 0})"), "( true, {1, 0} )");
}

TEST(ParserTest, AnElidedConstantIsUnknownAndTakesNoMemory) {
  EXPECT_TRUE(
      Parse("c = f32[1000000,1000000] constant({...})")->entry()->root()->IsElidedConstant());
  EXPECT_EQ(Last("c = (s32[], f32[99]) constant((1, {...}))"),
            "%c = (s32[], f32[99]) constant({...})");
}

TEST(ParserTest, NamesNestedInstructionsApartFromLaterOnes) {
  const std::string text = Reprint(R"(ENTRY e {
    x = f32[4] parameter(0)
    y = add(negate(x), f32[4] broadcast(f32[] constant(1)))
    negate.anon = negate(y)
  })");
  EXPECT_THAT(text, HasSubstr("%y = f32[4] add(%negate.anon.1, %broadcast.anon)"));
  EXPECT_EQ(Reprint(text), text);
}

TEST(ParserTest, MakesOneTupleReadForEachPath) {
  const auto module = ParseVerified(R"(ENTRY e {
    t = (f32[], (s32[], f32[])) parameter(0)
    y = f32[] add(%t#1#1, f32[] %t#0)
    z = f32[] clamp(y, %t#0, %t#1#1)
  })");
  EXPECT_EQ(PrintInstruction(*module->entry()->root()), "ROOT %z = f32[] clamp(%y, %t_0, %t_1_1)");
  EXPECT_EQ(module->instruction_count(), 6);
}

TEST(ParserTest, GivesEachInlineComputationAName) {
  constexpr char kCall[] = "call(x), to_apply={ x = f32[] parameter(0) }\n";
  const std::string text =
      Reprint(absl::StrCat("e { x = f32[] parameter(0) y = ", kCall, "z = ", kCall, "}"));
  EXPECT_THAT(text, HasSubstr("%z = f32[] call(%x), to_apply=%_.1"));
  EXPECT_EQ(Reprint(text), text);
}

TEST(ParserTest, TurnsTheOperandsOfABareInstructionIntoParameters) {
  EXPECT_EQ(
      ParseVerified("r = f32[4] clamp(f32[4] a, f32[4] b, f32[4] a)")->entry()->parameter_count(),
      2);
  EXPECT_EQ(ParseVerified("f32[4] add(f32[4], f32[4])")->entry()->parameter_count(), 2);
}

TEST(ParserTest, WrapsTheOpOfAsyncSugar) {
  const auto module = ParseVerified(R"(ENTRY e {
    x = f32[4] parameter(0)
    s = ((f32[4]), f32[2], s32[]) slice-start(x), slice={[0:2]}, async_execution_thread="host"
    u = ((f32[4]), f32[2], s32[]) slice-update(s)
    d = f32[2] slice-done(u)
  })");
  const std::string text = PrintModule(*module);
  EXPECT_THAT(text, HasSubstr("ROOT %slice = f32[2] slice(%async_param), slice={[0:2]}\n"
                              "}, execution_thread=\"host\""));
  EXPECT_THAT(text,
              HasSubstr("async-start(%x), async_execution_thread=\"host\", calls=%async_wrapped"));
  EXPECT_EQ(module->entry()->root()->opcode(), Opcode::kAsyncDone);
}

TEST(ParserTest, ReadsTheParentOfAFrameOneTooHigh) {
  const auto module = Parse(Must(ReadFile("tests/data/every_attribute.hlo")));
  const auto stack = module->header().StackOf(module->entry()->parameter(0)->metadata());
  ASSERT_EQ(stack.size(), 2);
  EXPECT_EQ(stack[0].function, "step");
  EXPECT_EQ(stack[1].function, "<module>");
}

TEST(ParserTest, KeepsWhatItDoesNotKnow) {
  for (const char* line :
       {R"(%y = f32[4] warp(%x), mode=fast, map={a=[1, 2], b="},"}, v=s32[1]{0} {1})",
        R"(%y = f32[4] negate(%x), hint=%sum, metadata={op_name="n" born=3})",
        R"(%y = f32[4] warp(%x), to_apply=%sum)"}) {
    EXPECT_EQ(Last(line), line);
  }
  EXPECT_EQ(Last("y = f32[4] negate(x), hint=1 z = f32[4] negate(y)"), "%z = f32[4] negate(%y)");
  EXPECT_THAT(Reprint("HloModule m, era={1, 2} ENTRY e { c = s32[] constant(1) }"),
              HasSubstr(", era={1, 2}\n"));
}

TEST(ParserTest, AComputationThatAnUnknownAttributeNamesIsNotDead) {
  const auto module = Parse(R"(
    named { a = f32[] parameter(0) }
    listed { b = f32[] parameter(0) }
    dead { c = f32[] parameter(0) }
    ENTRY e { y = f32[] custom-call(), custom_call_target="t", called_computations={listed}, undo=%named })");
  const std::string text = PrintModule(*Must(RunPipeline(*module, {"dce"})).module);
  EXPECT_THAT(text, HasSubstr("called_computations={%listed}, undo=%named"));
  EXPECT_THAT(text, HasSubstr("%named ("));
  EXPECT_THAT(text, Not(HasSubstr("%dead (")));
}

TEST(ParserTest, ReadsOlderSpellings) {
  EXPECT_EQ(Last("y = pred[4] less-than-or-equal-to(x, x)"),
            "%y = pred[4] compare(%x, %x), direction=LE");
  EXPECT_EQ(Last("y = f32[]{} constant(1), metadata={preserve_layout=true}"),
            "%y = f32[] constant(1)");
  EXPECT_EQ(Last("token = token[] generate-token()"), "%token = token[] after-all()");
  EXPECT_EQ(
      Last("y = f32[4] cross-replica-sum(x), replica_group_ids={0,1,0,1}, barrier=\"b\", "
           "all_reduce_id=7, to_apply=sum, sharding={f32[2] devices=[2]0,1}"),
      "%y = f32[4] all-reduce(%x), channel_id=7, replica_groups={{0,2},{1,3}}, to_apply=%sum, "
      "sharding={devices=[2]0,1}");
  EXPECT_THAT(Last("y = f32[4] gather(x, x), output_window_dims={}, elided_window_dims={0}, "
                   "gather_dims_to_operand_dims={0}, index_vector_dim=1, window_bounds={1}"),
              HasSubstr("offset_dims={}, collapsed_slice_dims={0}, start_index_map={0}, "
                        "index_vector_dim=1, slice_sizes={1}"));
  EXPECT_EQ(Constant("s32[1,2]", "s32[1,2] { {1, 2} }"), "{ { 1, 2 } }");
  EXPECT_EQ(Constant("(f32[2,1], f32[2])", "(f32[2,1], f32[2]) ( f32[2,1] {{1},{2}}, {2, 42} )"),
            "( { { 1 }, { 2 } }, {2, 42} )");
  EXPECT_EQ(Parse("HloModule old:\n e { c = s32[] constant(1) }")->name(), "old");
}

TEST(PrinterTest, BriefLeavesOutMetadataAndLargeConstants) {
  const auto module =
      Parse("c = s32[17] constant(1), metadata={op_name=\"n\"}, sharding={replicated}");
  EXPECT_EQ(PrintInstruction(*module->entry()->root(), PrintOptions::Brief()),
            "ROOT %c = s32[17] constant({...}), sharding={replicated}");
}

}  // namespace
}  // namespace hloscope
