#include <filesystem>

#include <nlohmann/json.hpp>

#include "core/io/npy.h"
#include "tests/cli/cli.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;

constexpr char kLoop[] = "resources/examples/nan_in_loop.hlo";
constexpr char kSum[] = R"(HloModule sum
ENTRY main {
  x = s32[2] parameter(0)
  y = s32[2] parameter(1)
  sum = s32[2] add(x, y)
  ROOT both = (s32[2], s32[2]) tuple(sum, x)
})";

TEST(RunTest, ReadsAndWritesNpyFiles) {
  const ScratchFolder folder;
  const std::string x =
      folder.Write("x.npy", ToNpy(Literal::FromIntegers(ShapeOf("s32[2]"), {1, 2})));
  const CliResult run = RunCli({"run", "--input", x, "--input", x, folder.Write("m.hlo", kSum),
                                "--output-dir", folder.Path("new")});
  EXPECT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(run.out, "out_0 = s32[2] {2, 4}\nout_1 = s32[2] {1, 2}\n");
  EXPECT_EQ(folder.Read("new/out_0.npy"), ToNpy(Literal::FromIntegers(ShapeOf("s32[2]"), {2, 4})));
}

TEST(RunTest, AnOutputFolderHoldsOneRun) {
  const ScratchFolder folder;
  const std::string old = ToNpy(Literal::Zeros(ShapeOf("s8[]")));
  for (const char* name : {"out_0.npy", "out_2.npy", "out_17.npy", "out_03.npy", "x.npy"}) {
    folder.Write(name, old);
  }
  folder.Write("out_4.npy", "notes");
  const std::string module = folder.Write("m.hlo", kSum);
  const auto count = [&] {
    return std::ranges::distance(std::filesystem::directory_iterator(folder.Path("")));
  };

  std::filesystem::create_directory(folder.Path("out_1.npy"));
  EXPECT_EQ(RunCli({"run", module, "--output-dir", folder.Path("")}).exit_code, 2);
  EXPECT_EQ(folder.Read("out_0.npy"), old);
  EXPECT_EQ(count(), 8);

  std::filesystem::remove(folder.Path("out_1.npy"));
  EXPECT_EQ(RunCli({"run", module, "--output-dir", folder.Path("")}).exit_code, 0);
  EXPECT_NE(folder.Read("out_0.npy"), old);
  EXPECT_FALSE(std::filesystem::exists(folder.Path("out_2.npy")));
  EXPECT_FALSE(std::filesystem::exists(folder.Path("out_17.npy")));
  EXPECT_EQ(count(), 6);

  const std::string input = folder.Path("out_0.npy");
  EXPECT_EQ(
      RunCli({"run", module, "--input", input, "--input", input, "--output-dir", folder.Path("")})
          .exit_code,
      0);
}

TEST(RunTest, OnlyAWholeModuleMayReplaceTheModuleThatWasRead) {
  const ScratchFolder folder;
  const std::string text = "e { x = s32[] constant(1), hint=1 }";
  const std::string module = folder.Write("m.hlo", text);
  const std::string link = folder.Path("link.dot");
  std::filesystem::create_symlink(module, link);
  const std::string odd = folder.Write("out_1.npy", kSum);
  for (const CliResult& result :
       {RunCli({"diff", kLoop, module, "--html", link}), RunCli({"render", module, "-o", link}),
        RunCli({"opt", module, "--emit-proto", "-o", module}),
        RunCli({"run", odd, "--output-dir", folder.Path("")})}) {
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.err, HasSubstr("would replace the module"));
  }
  EXPECT_EQ(folder.Read("m.hlo"), text);
  EXPECT_EQ(folder.Read("out_1.npy"), kSum);
  EXPECT_EQ(RunCli({"opt", odd, "--emit-proto", "-o", odd}).exit_code, 0);
}

TEST(RunTest, SeedsInputsWhenNoneAreGiven) {
  const ScratchFolder folder;
  const std::string module = folder.Write("m.hlo", kSum);
  EXPECT_EQ(RunCli({"run", module, "--seed", "1"}).out, RunCli({"run", module, "--seed", "1"}).out);
  EXPECT_NE(RunCli({"run", module, "--seed", "1"}).out, RunCli({"run", module}).out);
  const CliResult search = RunCli({"run", module, "--find-nan", "--json"});
  EXPECT_EQ(search.exit_code, 0);
  EXPECT_EQ(search.Json()["found"], false);
  EXPECT_TRUE(search.Json()["seconds"].is_number());
  EXPECT_GE(search.Json()["threads"], 1);
  EXPECT_TRUE(search.Json()["vector_unit"].is_string());
}

TEST(RunTest, NamesTheInputThatDoesNotFit) {
  const ScratchFolder folder;
  const std::string module = folder.Write("m.hlo", kSum);
  const std::string x = folder.Write("x.npy", ToNpy(Literal::Zeros(ShapeOf("s32[3]"))));
  EXPECT_THAT(RunCli({"run", module, "--input", x}).err,
              HasSubstr("sum takes 2 arrays, but got 1 input file"));
  const CliResult run = RunCli({"run", module, "--input", x, "--input", x});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.err, HasSubstr("x.npy cannot be the s32[2] of %x: it holds s32[3]"));
}

TEST(RunTest, FindsANan) {
  const CliResult run = RunCli({"run", kLoop, "--find-nan", "--json"});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_EQ(run.Json()["instruction"], "speed");
  EXPECT_EQ(run.Json()["iterations"], nlohmann::json({3}));
  EXPECT_EQ(run.Json()["element"], nlohmann::json({2}));
  EXPECT_THAT(RunCli({"run", kLoop, "--find-nan"}).out, HasSubstr("from tanks.py:12"));
}

TEST(RunTest, FlagsSetTheLimits) {
  EXPECT_THAT(RunCli({"run", kLoop, "--max-loop-trips", "2"}).err, HasSubstr("limit of 2 trips"));
  EXPECT_THAT(RunCli({"run", kLoop, "--max-memory", "10"}).err, HasSubstr("limit of 10 B"));
  EXPECT_EQ(RunCli({"run", kLoop, "--max-memory", "1KiB"}).exit_code, 0);
  EXPECT_EQ(RunCli({"run", kLoop, "--max-loop-trips", "-1"}).exit_code, 2);
}

TEST(RunSourcesTest, SaysWhereAnElementCameFrom) {
  const ScratchFolder folder;
  const std::string file = folder.Write("m.hlo", R"(HloModule m
    body { p = f32[3] parameter(0) r = f32[3] reverse(p), dimensions={0} ROOT a = f32[3] add(p, r) }
    ENTRY main {
      x = f32[3] constant({1, 2, 3})
      d = f32[] dot(x, x), lhs_contracting_dims={0}, rhs_contracting_dims={0}
      ROOT f = f32[3] fusion(x), kind=kLoop, calls=body
    })");
  EXPECT_EQ(RunCli({"run", file, "--sources", "f", "--element", "2"}).out,
            "%f[2] is computed from these.\n  %x[0] = 1\n  %x[2] = 3\n");
  EXPECT_EQ(RunCli({"run", file, "--sources", "r", "--element", "0", "--json"})
                .Json()["operands"][0]["elements"][0]["value"],
            "3");
  EXPECT_THAT(RunCli({"run", file, "--sources", "d"}).out, testing::HasSubstr("sum of 3 products"));
  EXPECT_THAT(RunCli({"run", file, "--sources", "f", "--element", "3"}).err,
              testing::HasSubstr("no element [3]"));
}

}  // namespace
}  // namespace hloscope
