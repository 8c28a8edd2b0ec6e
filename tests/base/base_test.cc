#include <unistd.h>

#include <filesystem>

#include <absl/strings/str_cat.h>

#include "core/base/diagnostic.h"
#include "core/base/file.h"
#include "core/base/wording.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

TEST(DiagnosticTest, PutsACaretUnderTheSpan) {
  const Diagnostic diagnostic{.span = {2, 5, 3}, .message = "bad", .notes = {"because"}};
  EXPECT_EQ(FormatDiagnostic(diagnostic, "a.hlo", "first\r\nx =\tdot(y)\r\n"),
            "a.hlo:2:5: error: bad\nx = dot(y)\n    ^~~\nnote: because\n");
}

TEST(DiagnosticTest, CountsCharactersRatherThanBytesBeforeTheCaret) {
  EXPECT_THAT(FormatDiagnostic({.span = {1, 6, 1}}, "a", "éé x"), HasSubstr("\néé x\n   ^\n"));
}

TEST(DiagnosticTest, ShowsOnlyPartOfALongLine) {
  const std::string line = std::string(5000, 'a') + "!" + std::string(5000, 'b');
  const std::string text = FormatDiagnostic({.span = {1, 5001, 1}}, "a", line);
  EXPECT_LT(text.size(), 400);
  EXPECT_THAT(text, HasSubstr("a!b"));
}

TEST(WordingTest, WritesNumbersForPeople) {
  EXPECT_EQ(GroupDigits(-123456), "-123,456");
  EXPECT_EQ(Count(1, "trip"), "1 trip");
  EXPECT_EQ(Count(43714, "instruction"), "43,714 instructions");
  EXPECT_EQ(HumanBytes(4096), "4 KiB");
  EXPECT_EQ(HumanBytes(1536), "1.5 KiB");
  EXPECT_EQ(HumanNumber(131072), "131 k");
}

class FileTest : public testing::Test {
 protected:
  FileTest() { fs::create_directories(folder_); }
  ~FileTest() override { fs::remove_all(folder_); }

  const fs::path folder_ = fs::temp_directory_path() / absl::StrCat("hloscope-file-", getpid());
};

TEST_F(FileTest, ReplacesAFileAndKeepsItsPermissions) {
  const fs::path path = folder_ / "módulo.hlo";
  Must(WriteFileAtomically(path, "old"));
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  Must(WriteFileAtomically(path, "new"));
  EXPECT_EQ(Must(ReadFile(path)), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 1);
}

TEST_F(FileTest, WritesThroughASymbolicLink) {
  Must(WriteFileAtomically(folder_ / "target", "old"));
  fs::create_symlink("target", folder_ / "link");
  Must(WriteFileAtomically(folder_ / "link", "new"));
  EXPECT_EQ(Must(ReadFile(folder_ / "target")), "new");
}

TEST_F(FileTest, ErrorsNameThePathAndTheCause) {
  EXPECT_THAT(ReadFile(folder_ / "gone.hlo"), FailsWith("gone.hlo: No such file"));
  EXPECT_THAT(ReadFile(folder_), FailsWith("Is a directory"));
  EXPECT_THAT(WriteFileAtomically(folder_ / "no" / "a.hlo", "x"), FailsWith("a.hlo: No such file"));
}

TEST_F(FileTest, RefusesAFileOverTheLimitWithoutReadingIt) {
  Must(WriteFileAtomically(folder_ / "huge", ""));
  fs::resize_file(folder_ / "huge", (int64_t{1} << 30) + 1);
  EXPECT_THAT(ReadFile(folder_ / "huge"), FailsWith("limit of 1 GiB"));
}

}  // namespace
}  // namespace hloscope
