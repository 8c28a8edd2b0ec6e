// What hloscope makes of a Python that misbehaves. Shell scripts stand in for it.

#include "core/xla/python.h"

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/cli/cli.h"
#include "tests/support/hlo.h"
#include "tests/support/real_xla.h"

namespace hloscope {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class FakePythonTest : public testing::Test {
 protected:
  FakePythonTest() {
    if (const char* python = std::getenv("HLOSCOPE_PYTHON")) real_python_ = python;
  }
  ~FakePythonTest() override {
    unsetenv("HLOSCOPE_XLA_TIMEOUT");
    real_python_ ? setenv("HLOSCOPE_PYTHON", real_python_->c_str(), 1)
                 : unsetenv("HLOSCOPE_PYTHON");
  }

  // It greets, and then does `on_request` for each line.
  void UsePython(absl::string_view on_request,
                 absl::string_view greeting = R"({"version": "9.9"})") {
    const std::string path = folder_.Write(
        "python",
        absl::StrCat("#!/bin/sh\nanswer() { printf '\\nhloscope-answer %s\\n' \"$1\"; }\n",
                     "echo chatter; answer '", greeting, "'\nwhile read -r _; do ", on_request,
                     "; done\n"));
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    setenv("HLOSCOPE_PYTHON", path.c_str(), 1);
  }
  static std::string Error() { return std::string(AskXla(Json::object(), {}).status().message()); }

  ScratchFolder folder_;
  std::optional<std::string> real_python_;
};

TEST_F(FakePythonTest, OneWorkerAnswersRequestAfterRequest) {
  UsePython(R"(answer "{\"pid\": $$}")");
  const Json first = Must(AskXla(Json::object(), {}));
  EXPECT_EQ(first["version"], "9.9");
  EXPECT_EQ(first["pid"], Must(AskXla(Json::object(), {}))["pid"]);
}

TEST_F(FakePythonTest, AnAbortGivesXlasWordsAndTheNextRequestANewWorker) {
  UsePython("echo 'Check failed: rank' >&2; echo '    @ 0x7f00 (unknown)' >&2; kill -ABRT $$");
  EXPECT_THAT(Error(), AllOf(HasSubstr("jaxlib 9.9) aborted"), HasSubstr("Check failed: rank"),
                             Not(HasSubstr("0x7f00"))));
  UsePython("answer {}");
  EXPECT_EQ(Error(), "");
}

TEST_F(FakePythonTest, AHangEndsAtTheLimitOrWhenCancelled) {
  UsePython(":");
  const Cancellation cancellation;
  EXPECT_TRUE(absl::IsCancelled(
      AskXla(Json::object(), cancellation, [&] { cancellation.Cancel(); }).status()));
  setenv("HLOSCOPE_XLA_TIMEOUT", "2", 1);
  EXPECT_THAT(Error(), AllOf(HasSubstr("jaxlib 9.9"), HasSubstr("no answer within 2 seconds")));
}

TEST_F(FakePythonTest, ANameThatMovedIsToldWithTheVersion) {
  UsePython(R"(answer '{"error": "no attribute mlir", "missing": true}')");
  EXPECT_THAT(Error(), AllOf(HasSubstr("jaxlib 9.9) lacks"), HasSubstr("no attribute mlir")));
}

TEST_F(FakePythonTest, WithoutJaxItSaysWhatToInstallAndHloStillOpens) {
  UsePython(":", R"({"error": "No module named jax"})");
  const CliResult mlir = RunCli({"verify", folder_.Write("a.mlir", "func.func @main() {}")});
  EXPECT_EQ(mlir.exit_code, 2);
  EXPECT_THAT(mlir.err, AllOf(HasSubstr("No module named jax"), HasSubstr("pip install jax"),
                              HasSubstr("HLOSCOPE_PYTHON")));
  const std::string hlo = folder_.Write("a.hlo", absl::StrCat(kWorkForXla, "\n// func.func\n"));
  EXPECT_EQ(RunCli({"verify", hlo}).exit_code, 0);
  EXPECT_EQ(RunCli({"compile", hlo, "-o", folder_.Path("dump")}).exit_code, 2);
  EXPECT_FALSE(std::filesystem::exists(folder_.Path("dump")));
}

}  // namespace
}  // namespace hloscope
