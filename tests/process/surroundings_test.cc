#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "core/base/file.h"
#include "tests/process/capped.h"

namespace hloscope {
namespace {

using testing::HasSubstr;
using SurroundingsTest = CappedTest;

constexpr char kExample[] = "resources/examples/nested_loops.hlo";

// A cap on the size of files fails a write halfway, as a full disk does.
TEST_F(SurroundingsTest, AWriteThatFailsHalfwayLeavesTheOldFileAndNothingElse) {
  max_file_bytes_ = 300;
  const std::string target = folder_.Write("old.svg", "old");
  ExpectRefusal({"opt", kExample, "-o", target}, "cannot write " + target);
  ExpectRefusal({"render", kExample, "-o", target}, "cannot write " + target);
  ExpectRefusal({"diff", kExample, kExample, "--html", target}, "cannot write " + target);
  ExpectRefusal({"extract", kExample, "--instruction=outer", "-o", target},
                "cannot write " + target);
  EXPECT_EQ(folder_.Read("old.svg"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_.Path()), {}), 1);
}

TEST_F(SurroundingsTest, AWriteThatIsNotCommittedYetIsNowhereToBeSeen) {
  PendingFile file;
  ASSERT_TRUE(file.Write(folder_.Path("new.hlo"), "text").ok());
  EXPECT_TRUE(std::filesystem::is_empty(folder_.Path()));
  ASSERT_TRUE(file.Commit().ok());
  EXPECT_EQ(folder_.Read("new.hlo"), "text");
}

TEST_F(SurroundingsTest, ALinkThatLeadsNowhereYetIsWrittenThrough) {
  std::filesystem::create_symlink("real.hlo", folder_.Path("link.hlo"));
  EXPECT_EQ(Cli({"opt", kExample, "-o", folder_.Path("link.hlo")}).exit_code, 0);
  EXPECT_TRUE(std::filesystem::is_symlink(folder_.Path("link.hlo")));
  EXPECT_THAT(folder_.Read("real.hlo"), HasSubstr("ENTRY"));
  std::filesystem::create_symlink("loop", folder_.Path("loop"));
  ExpectRefusal({"opt", kExample, "-o", folder_.Path("loop")}, "Too many levels");
}

TEST_F(SurroundingsTest, APipeInADumpFolderIsNoStage) {
  folder_.Write("module_0000.f.before_optimizations.txt", "ENTRY e { k = f32[] constant(1) }");
  folder_.Write("module_0000.f.after_optimizations.txt", "ENTRY e { c = f32[] constant(1) }");
  ASSERT_EQ(mkfifo(folder_.Path("module_0000.f.0000.p.after_a.before_b.txt").c_str(), 0600), 0);
  EXPECT_EQ(Cli({"bisect", folder_.Path()}).exit_code, 0);
}

TEST_F(SurroundingsTest, TheWindowOpensAFileWhoseNameIsNotUtf8) {
  environment_ = {"XDG_RUNTIME_DIR=" + folder_.Path(), "XDG_CONFIG_HOME=" + folder_.Path()};
  max_memory_ = int64_t{1} << 30;
  const std::string path = folder_.Write("caf\xE9.hlo", "ENTRY e { k = f32[] constant(1) }");
  const Result result = Run("hloscope", {path, "--screenshot", folder_.Path("a.png")});
  EXPECT_EQ(result.exit_code, 0) << result.err;
}

TEST_F(SurroundingsTest, AFullDeviceOrAnUnwritableTargetIsNamed) {
  ExpectRefusal({"opt", kExample, "-o", "/dev/full"}, "No space left on device");
  ExpectRefusal({"opt", kExample, "-o", folder_.Path()}, "Is a directory");
  max_file_bytes_ = 300;
  ExpectRefusal({"opt", kExample}, "cannot write to standard output");
}

TEST_F(SurroundingsTest, ADecimalCommaAndANonAsciiPathChangeNothing) {
  const std::string make_locale = "localedef -i de_DE -f UTF-8 " + folder_.Path("de_DE.UTF-8");
  ASSERT_EQ(std::system(make_locale.c_str()), 0);
  const std::string path = folder_.Write("größe 模型.txt", R"(e {
      c = f32[2] constant({1.5, 0.25}), metadata={op_name="größe/模型"}
      n = f32[2] negate(c) })");
  const auto everything = [&](const std::string& locale) {
    environment_ = {"LOCPATH=" + folder_.Path(), "LC_ALL=" + locale, "HOME=" + folder_.Path(),
                    "XDG_RUNTIME_DIR=" + folder_.Path()};
    std::string text = Cli({"opt", path}).out + Cli({"run", path}).out;
    EXPECT_THAT(text, HasSubstr("-1.5"));
    EXPECT_EQ(Cli({"render", path, "-o", folder_.Path("a.svg")}).exit_code, 0);
    max_memory_ = int64_t{1} << 30;
    const Result window =
        Run("hloscope", {path, "--passes=constant_folding", "--screenshot", folder_.Path("ü.png")});
    EXPECT_EQ(window.exit_code, 0) << window.err;
    return text + folder_.Read("a.svg") + folder_.Read("ü.png");
  };
  const std::string plain = everything("C.UTF-8");
  EXPECT_TRUE(everything("de_DE.UTF-8") == plain);
  EXPECT_TRUE(everything("C") == plain);
}

TEST_F(SurroundingsTest, AScreenshotOfAFileThatDoesNotOpenIsTrouble) {
  environment_ = {"XDG_RUNTIME_DIR=" + folder_.Path(), "XDG_CONFIG_HOME=" + folder_.Path()};
  max_memory_ = int64_t{1} << 30;
  for (const std::string& path :
       {folder_.Path("missing.hlo"), folder_.Write("cut.hlo", "ENTRY ma")}) {
    const Result result = Run("hloscope", {path, "--screenshot", folder_.Path("a.png")});
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.err, HasSubstr(path));
    EXPECT_FALSE(std::filesystem::exists(folder_.Path("a.png")));
  }
}

TEST_F(SurroundingsTest, WithNoDisplayTheWindowSaysSo) {
  environment_ = {"XDG_RUNTIME_DIR=" + folder_.Path()};
  EXPECT_THAT(Run("hloscope", {"--help"}).out, HasSubstr("--screenshot"));
  const Result result = Run("hloscope", {kExample});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.err, HasSubstr("there is no display"));
}

}  // namespace

}  // namespace hloscope
