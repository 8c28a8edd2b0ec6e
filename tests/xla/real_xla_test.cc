#include "tests/support/real_xla.h"

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "core/base/subprocess.h"
#include "core/io/npy.h"
#include "core/timeline/external_command.h"
#include "core/xla/python.h"
#include "tests/cli/cli.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr char kStableHlo[] = R"(module @jit_f attributes {mhlo.num_partitions = 2 : i32} {
  func.func public @main(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = stablehlo.sine %x : tensor<4xf32> loc("f/sin"("model.py":12:3))
    return %0 : tensor<4xf32>
  }
})";

class RealXlaTest : public testing::Test {
 protected:
  void SetUp() override { HLOSCOPE_SKIP_WITHOUT_XLA(); }

  std::string Compile(const std::string& text, const char* name,
                      std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {"compile", folder_.Write("in", text), "-o", folder_.Path(name)});
    const CliResult result = RunCli(flags);
    EXPECT_EQ(result.exit_code, 0) << result.err;
    return folder_.Path(name);
  }
  // Has the worker run by `python`, a shell script in which $REAL is the real one.
  CliResult RunCliWith(const std::string& python, const std::vector<std::string>& arguments) {
    const std::string real = XlaPython();
    const std::string path = folder_.Path("python");
    if (!std::filesystem::exists(path))
      folder_.Write("python", absl::StrCat("#!/bin/sh\nREAL='", real, "'\n", python));
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    setenv("HLOSCOPE_PYTHON", path.c_str(), 1);
    CliResult result = RunCli(arguments);
    setenv("HLOSCOPE_PYTHON", real.c_str(), 1);
    return result;
  }
  CliResult Opt(const std::string& text, const std::string& passes) {
    return RunCli({"opt", folder_.Write("in", text), "--passes", passes, "--check"});
  }

  ScratchFolder folder_;
};

TEST_F(RealXlaTest, StableHloOpensInEachFormWithItsSourceLines) {
  const std::string text = folder_.Write("f.mlir", kStableHlo);
  constexpr char kWriteOtherForms[] = R"(
import sys
from jax.interpreters.mlir import ir, make_ir_context
from jaxlib.mlir.dialects import stablehlo
with make_ir_context():
    module = ir.Module.parse(open(sys.argv[1]).read())
    with open(sys.argv[1] + "bc", "wb") as file: module.operation.write_bytecode(file)
    with open(sys.argv[1] + ".portable", "wb") as file:
        file.write(stablehlo.serialize_portable_artifact(module, "1.0.0")))";
  Must(Must(Subprocess::Start({XlaPython(), "-c", kWriteOtherForms, text}))->Finish("", {}));
  for (const std::string& path : {text, text + "bc", text + ".portable"}) {
    const CliResult result = RunCli({"opt", path});
    EXPECT_THAT(result.out,
                AllOf(HasSubstr(" sine("), HasSubstr("model.py"), HasSubstr("num_partitions=2")))
        << path << result.err;
  }
  EXPECT_THAT(RunCli({"verify", folder_.Write("bad.mlir", "func.func @main( {")}).err,
              AllOf(HasSubstr("jaxlib"), HasSubstr("1:17")));
}

TEST_F(RealXlaTest, ACommandMayPrintStableHlo) {
  const StagePtr stage = Must(OpenStage(ReadModule("work", kWorkForXla)));
  const StagePtr made =
      Must(PreviewCommand(stage, "cat " + folder_.Write("f.mlir", kStableHlo), {}));
  EXPECT_EQ(made->module->entry()->root()->opcode(), Opcode::kSin);
}

TEST_F(RealXlaTest, NothingIsImportedFromTheCurrentFolder) {
  const std::string module = folder_.Write("f.mlir", kStableHlo);
  for (const char* name : {"json.py", "jax.py", "sitecustomize.py"}) {
    folder_.Write(name, "open('ran', 'w')\n");
  }
  const std::string python = "cd '" + folder_.Path() + "'\nPYTHONPATH=.: exec \"$REAL\" \"$@\"\n";
  EXPECT_EQ(RunCliWith(python, {"verify", module}).exit_code, 0);
  EXPECT_FALSE(std::filesystem::exists(folder_.Path("ran")));
}

TEST_F(RealXlaTest, ARecordingStartsWithTheModuleAndItsImport) {
  const std::string dump = Compile(kWorkForXla, "dump");
  EXPECT_THAT(RunCli({"opt", dump}).out, HasSubstr("%same = f32[4] reshape("));
  EXPECT_THAT(RunCli({"opt", dump, "--stage=0"}).out, Not(HasSubstr("reshape(")));
  EXPECT_THAT(RunCli({"timeline", dump}).out, AllOf(HasSubstr("import"), HasSubstr("algsimp")));
  EXPECT_EQ(RunCli({"bisect", dump, "--confirm", "--json"}).Json()["xla"]["outcome"], "agrees");
  EXPECT_THAT(RunCli({"compile", folder_.Path("in"), "-o", dump}).err, HasSubstr("not empty"));
}

TEST_F(RealXlaTest, CompilingAllocatesNoArrayAndTakesDevicesAndFlags) {
  const std::string dump = Compile(R"(ENTRY main {
    x = f32[1048576,1048576] parameter(0), sharding={devices=[4,1]<=[4]}
    ROOT y = f32[1048576,1048576] negate(x), sharding={devices=[4,1]<=[4]}
  })",
                                   "dump", {"--devices=4"});
  EXPECT_THAT(RunCli({"opt", dump, "--stage=last"}).out, HasSubstr("f32[262144,1048576]"));
  EXPECT_THAT(
      RunCli({"compile", folder_.Path("in"), "-o", folder_.Path("no"), "--xla-flag=xla_nil=1"}).err,
      AllOf(HasSubstr("jaxlib"), HasSubstr("xla_nil")));
}

TEST_F(RealXlaTest, TuplesThatTheImportFlattensAreStillCompared) {
  const std::string dump = Compile(R"(ENTRY main {
    p = (f32[2], (f32[2], s32[])) parameter(0)
    x = f32[2] get-tuple-element(p), index=0
    inner = (f32[2], s32[]) get-tuple-element(p), index=1
    y = f32[2] get-tuple-element(inner), index=0
    d = f32[2] subtract(x, y)
    ROOT r = tuple(inner, d)
  })",
                                   "dump");
  const CliResult result = RunCli({"bisect", dump, "--confirm", "--json"});
  EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
}

TEST_F(RealXlaTest, AShardyModuleMayHaveAResultThatIsOnlyCalledReplicated) {
  Compile(
      R"(HloModule m, num_partitions=2, frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<["d"=2]>}}
  ENTRY main {
    x = f32[4] parameter(0)
    n = f32[4] negate(x)
    s = f32[4] custom-call(x), custom_call_target="xla.sdy.FuncResultSharding", custom_call_has_side_effect=true, frontend_attributes={xla.sdy.sharding="#sdy.sharding_per_value<[<@mesh, [{\"d\"}]>]>"}
    ROOT r = (f32[4], f32[4]) tuple(s, n), sharding={{devices=[2]<=[2]}, {replicated}}
  })",
      "dump");
}

TEST_F(RealXlaTest, AGpuIsUsedIfJaxHasOneAndOtherwiseSaidToBeMissing) {
  const std::string module = folder_.Write("in", kLoopThatXlaBreaks);
  // Two CPU devices pass for GPUs, until a file says that they are gone.
  const std::string python = absl::StrCat("exec \"$REAL\" '", folder_.Write("mock.py", R"(
import os, runpy, sys, jax
jax.config.update("jax_num_cpu_devices", 2)
def devices(backend, real=jax.devices):
    is_there = backend == "gpu" and not os.path.exists(__file__ + ".gone")
    return real("cpu" if is_there else "absent")
jax.devices = devices
runpy.run_path(sys.argv[-1], run_name="__main__"))"),
                                          "' \"$@\"\n");
  const auto compile = [&](const char* name, const char* devices) {
    return RunCliWith(python,
                      {"compile", module, "-o", folder_.Path(name), "--backend=gpu", devices});
  };
  EXPECT_EQ(compile("dump", "--devices=1").err, "");
  EXPECT_THAT(compile("three", "--devices=3").err,
              HasSubstr("3 devices are wanted, and gpu has 2"));
  const CliResult run =
      RunCliWith(python, {"bisect", folder_.Path("dump"), "--confirm", "--backend=gpu", "--json"});
  EXPECT_EQ(run.Json()["xla"]["outcome"], "confirmed") << run.err;
  folder_.Write("mock.py.gone", "");
  EXPECT_THAT(compile("none", "--devices=1").err,
              AllOf(HasSubstr("has no 'gpu' back end"), HasSubstr("jax[cuda12]")));
}

TEST_F(RealXlaTest, APassRunsAloneAndChainsWithOurs) {
  const CliResult alone = Opt(kWorkForXla, "xla:algsimp");
  EXPECT_EQ(alone.exit_code, 0) << alone.err;
  EXPECT_THAT(alone.out,
              AllOf(Not(HasSubstr("maximum(")), testing::ContainsRegex("sine\\(.*sine\\(")));
  EXPECT_THAT(alone.err, HasSubstr("XLA's import changed the module"));
  const CliResult chain = Opt(kWorkForXla, "xla:algsimp,cse");
  EXPECT_EQ(chain.exit_code, 0) << chain.err;
  EXPECT_THAT(chain.out, Not(testing::ContainsRegex("maximum\\(|sine\\(.*sine\\(")));
  EXPECT_THAT(RunCli({"opt", "--list-xla-passes"}).out, HasSubstr("\nxla:cse\n"));
  EXPECT_THAT(Opt(kWorkForXla, "xla:nil").err, HasSubstr("XLA has no pass 'nil'"));
}

TEST_F(RealXlaTest, APassThatCannotRunAloneSaysWhatRanWithIt) {
  const CliResult result = Opt(R"(
    twice {
      x = f32[4] parameter(0)
      ROOT y = f32[4] add(x, x)
    }
    ENTRY main {
      x = f32[4] parameter(0)
      y = f32[4] call(x), to_apply=twice
      z = f32[4] call(y), to_apply=twice
      ROOT all = (f32[4], f32[4]) tuple(x, z)
    })",
                               "xla:copy-insertion");
  EXPECT_THAT(result.out, HasSubstr(" copy("));
  EXPECT_THAT(result.err, AllOf(HasSubstr("cannot run alone"), HasSubstr("flatten-call-graph")));
}

TEST_F(RealXlaTest, AnElidedConstantGetsNoMadeUpValueFromAPass) {
  EXPECT_THAT(Opt("ENTRY main { ROOT c = f32[64] constant({...}) }", "xla:dce").err,
              HasSubstr("XLA needs the value of %c"));
}

TEST_F(RealXlaTest, AModuleWithElidedConstantsOfAnySizeCompiles) {
  const std::string path = folder_.Write("elided.hlo", R"(ENTRY main {
    x = f32[100000,100000] parameter(0)
    huge = f32[100000,100000] constant({...})
    small = s32[15] constant({...})
    sum = f32[100000,100000] add(x, huge)
    ROOT both = (f32[100000,100000], s32[15]) tuple(sum, small)
  })");
  const CliResult result = RunCli({"compile", path, "-o", folder_.Path("dump")});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("made-up values"));
  EXPECT_THAT(RunCli({"opt", folder_.Path("dump")}).out, HasSubstr("constant({...})"));
  EXPECT_THAT(RunCli({"opt", folder_.Path("dump"), "--stage", "last"}).out,
              AllOf(HasSubstr("s32[15]{0} constant("), Not(HasSubstr("{...}"))));
}

TEST_F(RealXlaTest, AWrongPassIsJudgedDifferentAndConfirmed) {
  EXPECT_EQ(Opt(kLoopThatXlaBreaks, "xla:simplify-while-loops").exit_code, 1);
  const auto answer =
      RunCli({"bisect", Compile(kLoopThatXlaBreaks, "dump"), "--confirm", "--json"}).Json();
  EXPECT_EQ(answer["xla"]["outcome"], "confirmed") << answer;
  EXPECT_EQ(answer["xla"]["results"][2]["of"], "XLA without simplify-while-loops");
}

TEST_F(RealXlaTest, SeveralDevicesAreConfirmedToo) {
  const auto outcome = [&](const char* name, const std::string& text) {
    const CliResult result = RunCli({"bisect", Compile(text, name), "--confirm", "--json"});
    return result.Json()["xla"].value("outcome", result.err);
  };
  // Once the result is sliced by device, algsimp clamps the start to the wrong bound.
  EXPECT_EQ(outcome("window", R"(HloModule m, num_partitions=2
  ENTRY main {
    tape = f32[12] parameter(0), sharding={replicated}
    at = s32[] parameter(1), sharding={replicated}
    ROOT w = f32[8] dynamic-slice(tape, at), dynamic_slice_sizes={8}, sharding={devices=[2]<=[2]}
  })"),
            "confirmed");
  EXPECT_EQ(outcome("uneven", R"(HloModule m, num_partitions=4
  ENTRY main {
    x = bf16[5,6] parameter(0), sharding={devices=[2,1,2]3,1,2,0 last_tile_dim_replicate}
    w = bf16[6,7] parameter(1), sharding={devices=[2,2]<=[4]}
    d = bf16[5,7] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    ROOT r = (bf16[5,7], bf16[6,7]) tuple(d, w), sharding={{devices=[1,4]<=[4]}, {replicated}}
  })"),
            "agrees");
  EXPECT_EQ(outcome("replicas", R"(HloModule m, replica_count=3
  ENTRY main {
    x = f32[2] parameter(0)
    id = u32[] replica-id()
    all = f32[6] all-gather(x), dimensions={0}
    ROOT r = tuple(all, id)
  })"),
            "agrees");
}

TEST_F(RealXlaTest, RightHloWithWrongCodeIsAFaultOfCodeGeneration) {
  const std::string dump = Compile(R"(ENTRY main {
    x = f32[] parameter(0)
    y = f32[] parameter(1)
    product = f32[] multiply(x, y)
    ROOT back = f32[] divide(product, y)
  })",
                                   "dump");
  const auto input = [&](const char* name, double value) {
    return "--input=" + folder_.Write(name, ToNpy(Literal::Scalar(ElementType::kF32, value)));
  };
  // With these flags, LLVM takes x * y / y for x.
  const CliResult result = RunCli({"bisect", dump, "--confirm", "--json", input("x.npy", 1),
                                   input("y.npy", INFINITY), "--xla-flag=xla_cpu_enable_fast_math",
                                   "--xla-flag=xla_cpu_fast_math_honor_nans=false",
                                   "--xla-flag=xla_cpu_fast_math_honor_infs=false"});
  EXPECT_EQ(result.Json()["xla"]["outcome"], "code_generation") << result.out;
  EXPECT_EQ(result.exit_code, 1);
}

TEST_F(RealXlaTest, TwoCompilationsPartAtThePassThatOneLacks) {
  const std::string all = Compile(kWorkForXla, "all");
  EXPECT_EQ(RunCli({"compare", all, Compile(kWorkForXla, "again")}).exit_code, 0);
  const CliResult result = RunCli(
      {"compare", all, Compile(kWorkForXla, "less", {"--disable-passes=algsimp"}), "--json"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.Json()["parting"]["first"]["pass"], "algsimp") << result.out;
}

}  // namespace
}  // namespace hloscope
