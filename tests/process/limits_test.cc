#include <zlib.h>

#include <string>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "tests/process/capped.h"

namespace hloscope {
namespace {

using testing::HasSubstr;
using LimitsTest = CappedTest;

std::string Repeated(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

std::string NestedTuples(int depth) {
  return absl::StrCat("e { p = ", Repeated("(", depth), "f32[]", Repeated(")", depth),
                      " parameter(0) }");
}

std::string NestedCalls(int depth) {
  std::string text = "f0 { c = s32[] constant(7) }\n";
  for (int i = 1; i <= depth; ++i)
    absl::StrAppendFormat(&text, "f%d { c = s32[] call(), to_apply=f%d }\n", i, i - 1);
  return text;
}

TEST_F(LimitsTest, NestingWorksUpToTheLimitAndIsRefusedPastIt) {
  for (const auto nested : {NestedTuples, NestedCalls}) {
    const std::string deepest = folder_.Write("deepest", nested(256));
    for (const char* command : {"verify", "run", "stats", "opt"}) {
      const Result result = Cli({command, deepest});
      EXPECT_EQ(result.exit_code, 0) << command << ": " << result.err;
    }
    for (const int depth : {257, 500'000})
      ExpectRefusal({"verify", folder_.Write("deep", nested(depth))}, "256");
  }
}

TEST_F(LimitsTest, AGzipBombIsRefusedWithoutBeingKept) {
  const std::string mebibyte(1 << 20, ' ');
  gzFile packed = gzopen(folder_.Path("one.gz").c_str(), "wb");
  gzwrite(packed, mebibyte.data(), mebibyte.size());
  gzclose(packed);
  ExpectRefusal({"verify", folder_.Write("bomb.gz", Repeated(folder_.Read("one.gz"), 50'000))},
                "limit of 1 GiB");
}

TEST_F(LimitsTest, DimensionsWhoseProductOverflowsAreRefused) {
  ExpectRefusal(
      {"verify", folder_.Write("text", "e { p = f32[4294967296,4294967296] parameter(0) }")},
      "2^63");
  ExpectRefusal({"verify", folder_.Write("proto", R"(name: "m" entry_computation_id: 1
      computations { id: 1 root_id: 1 instructions { id: 1 name: "p" opcode: "parameter"
        shape { element_type: F32 dimensions: 4294967296 dimensions: 4294967296 } } })")},
                "2^63");
}

TEST_F(LimitsTest, AHugeConstantWithNoDataTakesNoMemory) {
  const std::string elided =
      folder_.Write("elided", "e { c = f32[1000000,1000000] constant({...})\n n = negate(c) }");
  EXPECT_THAT(Cli({"opt", elided, "--passes=simplification"}).out, HasSubstr("constant({...})"));
  ExpectRefusal({"run", elided}, "%c");
  ExpectRefusal({"verify", folder_.Write("short", "e { c = f32[1000000000000] constant({1, 2}) }")},
                "%c");
  ExpectRefusal({"verify", folder_.Write("proto", R"(name: "m" entry_computation_id: 1
      computations { id: 1 root_id: 1 instructions { id: 1 name: "c" opcode: "constant"
        shape { element_type: F32 dimensions: 1000000000000 }
        literal { shape { element_type: F32 dimensions: 1000000000000 } } } })")},
                "%c");
}

TEST_F(LimitsTest, AValueOverTheLimitOfARunIsRefusedBeforeItIsMade) {
  ExpectRefusal(
      {"run", folder_.Write("m", "e { i = f32[100000,100000] iota(), iota_dimension=0 }")},
      "4 GiB");
}

TEST_F(LimitsTest, RunningOutOfMemoryBelowTheLimitIsAnError) {
  ExpectRefusal({"run", folder_.Write("m", "e { i = f32[20000,20000] iota(), iota_dimension=0 }")},
                "out of memory");
}

TEST_F(LimitsTest, ACycleOfCallsInAProtoIsRefused) {
  ExpectRefusal({"verify", folder_.Write("proto", R"(name: "m" entry_computation_id: 1
      computations { id: 1 name: "a" root_id: 1 instructions { id: 1 name: "to_b" opcode: "call"
        shape { element_type: F32 } called_computation_ids: 2 } }
      computations { id: 2 name: "b" root_id: 2 instructions { id: 2 name: "to_a" opcode: "call"
        shape { element_type: F32 } called_computation_ids: 1 } })")},
                "cycle");
}

TEST_F(LimitsTest, ALoopThatNeverEndsIsStopped) {
  const std::string path = folder_.Write("m", R"(
      always { i = s32[] parameter(0)  ROOT yes = pred[] constant(true) }
      step { i = s32[] parameter(0)  ROOT next = s32[] negate(i) }
      ENTRY e { one = s32[] constant(1)  ROOT loop = s32[] while(one), condition=always, body=step })");
  ExpectRefusal({"run", path}, "10,000,000 trips");
  EXPECT_EQ(Cli({"opt", path, "--passes=simplification,while_loop_unroller"}).exit_code, 0);
}

TEST_F(LimitsTest, AChainOfAMillionInstructionsWorks) {
  max_memory_ = int64_t{3} << 30;
  std::string text = "e {\nv0 = s32[] constant(7)\n";
  for (int i = 1; i < 1'000'000; ++i)
    absl::StrAppend(&text, "v", i, " = s32[] negate(v", i - 1, ")\n");
  const std::string path = folder_.Write("chain", text + "}");
  EXPECT_THAT(Cli({"verify", path}).out, HasSubstr("1,000,000 instructions"));
  EXPECT_THAT(Cli({"run", path}).out, HasSubstr("-7"));
  EXPECT_THAT(Cli({"opt", path, "--passes=simplification"}).out, HasSubstr("s32[] constant(-7)"));
  EXPECT_THAT(Cli({"diff", path, path}).out, HasSubstr("no differences"));
  EXPECT_EQ(Cli({"render", path, "--focus=v500000", "-o", folder_.Path("near.svg")}).exit_code, 0);
}

TEST_F(LimitsTest, CallsThatDoubleAtEachLevelAreNotFollowedOneByOne) {
  std::string text = "f0 { x = s32[] parameter(0)  y = s32[] convert(x) }\n";
  for (int i = 1; i <= 60; ++i) {
    absl::StrAppendFormat(&text,
                          "f%1$d { x = s32[] parameter(0)  y = call(x), to_apply=f%2$d  z = "
                          "call(y), to_apply=f%2$d }\n",
                          i, i - 1);
  }
  text += R"(
      test { i = s32[] parameter(0)  zero = s32[] constant(0)  limit = call(zero), to_apply=f60
             ROOT more = pred[] compare(i, limit), direction=LT }
      step { i = s32[] parameter(0)  one = s32[] constant(1)  ROOT next = add(i, one) }
      ENTRY e { zero = s32[] constant(0)  ROOT loop = while(zero), condition=test, body=step })";
  EXPECT_EQ(Cli({"stats", folder_.Write("m", text)}).exit_code, 0);
}

TEST_F(LimitsTest, ADeeplyNestedBackendConfigIsLeftAsItIs) {
  const std::string config =
      absl::StrCat(R"({"a":)", Repeated("[", 200'000), Repeated("]", 200'000), "}");
  const std::string path = folder_.Write("m", absl::StrCat(R"(
      test { i = s32[] parameter(0)  two = s32[] constant(2)  more = pred[] compare(i, two), direction=LT }
      step { i = s32[] parameter(0)  one = s32[] constant(1)  next = add(i, one) }
      ENTRY e { zero = s32[] constant(0)
                loop = while(zero), condition=test, body=step, backend_config=)",
                                                           config, " }"));
  EXPECT_EQ(Cli({"opt", path, "--passes=while_loop_unroller"}).exit_code, 0);
}

}  // namespace

}  // namespace hloscope
