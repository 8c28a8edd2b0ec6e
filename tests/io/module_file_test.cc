#include "core/io/module_file.h"

#include <string>

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "core/io/gzip.h"
#include "core/io/proto/hlo_proto.h"
#include "core/io/text/printer.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;

constexpr char kClean[] = R"(HloModule m

ENTRY e {
  x = f32[2] parameter(0), metadata={op_name="größe"}
  ROOT y = f32[2] negate(x), backend_config={"a":
    1}
}
)";

// The module as it prints, or else the errors.
std::string Read(std::string contents) {
  const ModuleFile file = ReadModule("f", std::move(contents));
  return file.module ? PrintModule(*file.module) : file.Format(file.diagnostics);
}

std::string WithPrefix(absl::string_view prefix, absl::string_view text) {
  std::string out;
  for (const absl::string_view line : absl::StrSplit(text, '\n'))
    absl::StrAppend(&out, prefix, line, "\n");
  return out;
}

TEST(ModuleFileTest, LinesMayEndInCarriageReturnsAlone) {
  const ModuleFile file = ReadModule(
      "log",
      "starting\r[7] HloModule m\r[7] ENTRY e {\r[7]   x = f32[] parameter(0) // one\r[7] }\r");
  ASSERT_NE(file.module, nullptr);
  EXPECT_EQ(file.module->entry()->root()->span().line, 4);
}

TEST(ModuleFileTest, ReadsTextAsPeopleSaveIt) {
  const std::string clean = kClean;
  const std::string expected = Read(clean);
  ASSERT_THAT(expected, HasSubstr("ROOT %y"));
  const std::string variants[] = {
      absl::StrReplaceAll(clean, {{"\n", "\r\n"}}),
      "\xEF\xBB\xBF" + clean,
      absl::StrReplaceAll(clean, {{" = ", "\t=\t"}}),
      clean.substr(0, clean.size() - 1),
      "// Old Mac\r" + clean,
      WithPrefix("\x1B[1;32mI0521 1 a.cc:1] \x1B[0m", clean),
      "```\n" + clean + "```",
      "It fails:\n```sh\nrun it\n```\non this:\n~~~hlo\n" + clean + "~~~\nAny idea?\n",
      WithPrefix("I0521 12:04:45.883483 1509 hlo_pass.cc:186] ", clean),
      WithPrefix("2024-05-21 12:04:45.883483: I xla/service/dump.cc:18] ",
                 "Starting\n" + clean + "Done."),
      "E0000 00:00:1716293085.883483    1509 a.cc:1] Failed on: " + clean + "Aborted\n",
  };
  for (const std::string& variant : variants) EXPECT_EQ(Read(variant), expected) << variant;
}

TEST(ModuleFileTest, KeepsTrueLinesAndColumnsInALog) {
  const std::string broken = absl::StrReplaceAll(kClean, {{"negate(x)", "negate(w)"}});
  EXPECT_THAT(Read("See:\n```\n" + WithPrefix("I0521 1 a.cc:1] ", broken) + "```\n"),
              HasSubstr("f:7:42: error: in %y: %w is not defined\nI0521 1 a.cc:1]   ROOT y"));
}

TEST(ModuleFileTest, SaysWhatElseAFileIs) {
  const std::pair<std::string, const char*> kCases[] = {
      {"", "the text is empty"},
      {" // nothing\n", "the text is empty"},
      {"module @jit_f {\n func.func @main(%arg0: tensor<2xf32>)", "this is StableHLO"},
      {"#loc = loc(unknown)\nmodule { stablehlo.add }", "this is StableHLO"},
      {"ML\xEFR\x01", "MLIR bytecode"},
      {std::string("\xFF\xFEH\0l\0", 6), "UTF-16"},
      {std::string("\x7F"
                   "ELF\2\1\0",
                   7),
       "a binary file"},
      {"\x1F\x8B\x08", "gzip data is truncated"},
  };
  for (const auto& [contents, what] : kCases) {
    EXPECT_THAT(Read(contents), HasSubstr(what));
    EXPECT_TRUE(ReadModule("f", contents).unreadable) << what;
  }
  EXPECT_FALSE(ReadModule("f", "HloModule m ENTRY").unreadable);
  EXPECT_TRUE(ReadModuleFile("no/such/file").unreadable);
}

TEST(ModuleFileTest, SplitsAFileOfSeveralModules) {
  const std::string text = absl::StrCat("// Notes\n// -----\n", kClean,
                                        "// -----\nHloModule n\ne { c = s32[] copy(b) }\n");
  const std::vector<ModuleFile> files = ReadModules("f", text);
  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(files[0].module->entry()->root()->span().line, 7);
  EXPECT_THAT(files[1].Format(files[1].diagnostics),
              HasSubstr("f:12:20: error: in %c: %b is not defined\ne { c"));
  const ModuleFile first = ReadModule("f", text);
  EXPECT_EQ(first.Format(first.diagnostics),
            "f: warning: the file has 2 modules; this is the first\n");
}

TEST(ModuleFileTest, ASeparatorWithinOneModuleIsAComment) {
  EXPECT_EQ(ReadModules("f", "f { c = s32[] constant(1) }\n// -----\ne { c = call(), to_apply=f }")
                .size(),
            1);
}

TEST(ModuleFileTest, ReadsGzipUpToALimit) {
  const std::string packed = absl::HexStringToBytes(  // A constant, and 2,000 spaces.
      "1f8b08000000000002034b56b0552836368a8e5548cecf2b2e49cc2bd130d4541805a360148c8251300a46c19007"
      "00f4cb50f5e5070000");
  EXPECT_THAT(Read(packed), HasSubstr("%c = s32[] constant(1)"));
  EXPECT_EQ(Read(packed + std::string(9, '\0')), Read(packed));
  EXPECT_THAT(Gunzip(packed, 1024), FailsWith("over the input limit of 1 KiB"));
  EXPECT_THAT(Gunzip(packed.substr(0, packed.size() - 6)), FailsWith("truncated"));
}

TEST(ModuleFileTest, AnErrorAfterASeparatorWithinOneModuleIsThatError) {
  EXPECT_THAT(Read("e {\n c = s32[] constant(1)\n// -----\n n = s32[] negate(z)\n}"),
              HasSubstr("f:4:19: error: in %n: %z is not defined"));
}

TEST(ModuleFileTest, FindsAModuleAmongOtherOutput) {
  const std::string clean = kClean;
  const std::string expected = Read(clean);
  EXPECT_EQ(Read("My HloModule is slow:\n\n" + clean + "\nAny idea why?"), expected);
  EXPECT_EQ(Read("*** Begin m.txt ***\n" + clean + "*** End m.txt ***\n"), expected);
  EXPECT_EQ(Read("'" + absl::Utf8SafeCEscape(clean) + "'\n"), expected);
  const std::string small = "HloModule m\nENTRY e {\n c = s32[] constant(1)\n}";
  EXPECT_EQ(Read("[rank 9]: HloModule m\n[rank 9]: ENTRY e {\nstep 4 done\n"
                 "[rank 10]:  c = s32[] constant(1)\n[rank 9]: }\n[rank 9]: done"),
            Read(small));

  const ModuleFile file = ReadModule("f", "Look:\n" + small + "\nThanks");
  EXPECT_EQ(file.Format(file.diagnostics), "f: warning: only the HLO on lines 2 to 5 is read\n");
  EXPECT_THAT(Read("Look:\n(pid 4) HloModule m\n(pid 4) e {\n(pid 4) c = s32[] copy(b)\n(pid 4) }"),
              HasSubstr("f:4:24: error: in %c: %b is not defined"));
  const std::vector<ModuleFile> both =
      ReadModules("f", "## BEGIN\n" + small + "\nHash: 1\n" + clean);
  ASSERT_EQ(both.size(), 2);
  EXPECT_EQ(both[1].module->entry()->root()->span().line, 11);
}

TEST(ModuleFileTest, AStrayBraceDoesNotCutAModuleShort) {
  EXPECT_THAT(
      Read("HloModule m\nENTRY e {\n c = s32[] constant(1)\n}\n ROOT n = s32[] negate(c)\n}"),
      HasSubstr("f:5:"));
}

TEST(ModuleFileTest, ReadsLooseAndQuotedInstructions) {
  EXPECT_THAT(Read("%a = f32[2] abs(f32[2] %x)\n%b = f32[2] add(f32[2] %a, f32[2] %y)"),
              HasSubstr("(x: f32[2], y: f32[2]) -> f32[2]"));
  EXPECT_THAT(Read("INTERNAL: bad shape: %a = f32[3] abs(f32[2] %x)\n\nFailed after cse"),
              HasSubstr("ROOT %a = f32[3] abs(%x)"));
  const ModuleFile file = ReadModule("f", "%f = f32[2] fusion(f32[4] %x), kind=kLoop, calls=%body");
  EXPECT_THAT(Problems(*file.module), HasSubstr("missing-computation %missing has an opcode"));
  EXPECT_EQ(file.module->FindComputation("body")->parameter(0)->shape().dimension(0), 4);
}

TEST(ModuleFileTest, AnOperandWithoutAShapeIsAnOpaqueParameter) {
  const ModuleFile file = ReadModule("f", "INTERNAL: wrong shape:\n%y = f32[5]{0} negate(%x)\n");
  ASSERT_NE(file.module, nullptr);
  EXPECT_THAT(file.Format(file.diagnostics), HasSubstr("f:2:24: warning: the shape of %x is not"));
  EXPECT_THAT(Problems(*file.module), HasSubstr("%x is opaque[]"));
  EXPECT_THAT(Read("%t = token[] after-all(), control-predecessors={%x}"),
              HasSubstr("(x: opaque[])"));
}

TEST(ModuleFileTest, ReadsAComputationThatAMessageQuotes) {
  EXPECT_THAT(Read("It fails in:\n%f (p: f32[]) -> f32[] {\n %p = f32[] parameter(0)\n}\nAborted"),
              HasSubstr("ROOT %p"));
}

TEST(ModuleFileTest, TellsApartTheProcessesThatShareALog) {
  const std::string log = std::string("\b\0\n", 3) + R"([rank1]: HloModule a
[rank10]: HloModule b
[rank1]: ENTRY e {
[rank2]: step 5
[rank10]: ENTRY e {
[rank10]:   y = s32[] parameter(0)
[rank1]:   x = f32[] parameter(0)
[rank1]: }
[rank10]: }
[rank1]: done)";
  const std::vector<ModuleFile> files = ReadModules("log", log);
  ASSERT_EQ(files.size(), 2);
  ASSERT_TRUE(files[0].module && files[1].module);
  EXPECT_EQ(files[0].module->entry()->root()->name(), "x");
  EXPECT_EQ(files[1].module->entry()->root()->span().line, 7);
}

TEST(ModuleFileTest, NamesTheCommaThatHidesAnInstruction) {
  EXPECT_THAT(
      Read("e {\n a = s32[] parameter(0),\n b = s32[] parameter(1)\n c = s32[] add(a, b)\n}"),
      HasSubstr("attribute of %a; remove the comma"));
}

TEST(ModuleFileTest, AProtoGetsOnlyUtf8) {
  const WrittenProto proto = WriteHloProto(*Parse(
      R"(e { c = s32[] constant(1), metadata={source_file="caf\351.py" op_name="größe"} })"));
  EXPECT_THAT(proto.losses, ::testing::ElementsAre(HasSubstr("U+FFFD in 1 string")));
  EXPECT_THAT(proto.bytes, HasSubstr("caf\uFFFD.py"));
  EXPECT_THAT(proto.bytes, HasSubstr("größe"));
}

}  // namespace
}  // namespace hloscope
