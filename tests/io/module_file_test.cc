#include "core/io/module_file.h"

#include <string>

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "core/io/gzip.h"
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
  EXPECT_THAT(Gunzip(packed, 1024), FailsWith("over the input limit of 1 KiB"));
  EXPECT_THAT(Gunzip(packed.substr(0, packed.size() - 6)), FailsWith("truncated"));
}

TEST(ModuleFileTest, AnErrorAfterASeparatorWithinOneModuleIsThatError) {
  EXPECT_THAT(Read("e {\n c = s32[] constant(1)\n// -----\n n = s32[] negate(z)\n}"),
              HasSubstr("f:4:19: error: in %n: %z is not defined"));
}

}  // namespace
}  // namespace hloscope
