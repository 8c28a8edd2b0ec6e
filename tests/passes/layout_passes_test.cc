#include <absl/strings/substitute.h>

#include "tests/passes/lowering_support.h"

namespace hloscope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;

TEST(LayoutAssignmentTest, FillsInDefaultsAndKeepsWhatIsSet) {
  ExpectRewrite("layout-assignment", R"(ENTRY main {
    x = f32[2,3] parameter(0)
    y = f32[2,3]{0,1} negate(x)
    pair = (f32[2,3], f32[2,3]) tuple(x, y)
    z = f32[2,3] get-tuple-element(pair), index=1
    ROOT r = f32[2,3] abs(z)
  })",
                R"(ENTRY main {
    x = f32[2,3]{1,0} parameter(0)
    y = f32[2,3]{0,1} negate(x)
    pair = (f32[2,3]{1,0}, f32[2,3]{0,1}) tuple(x, y)
    z = f32[2,3]{0,1} get-tuple-element(pair), index=1
    ROOT r = f32[2,3]{1,0} abs(z)
  })");
}

TEST(LayoutAssignmentTest, CopiesWhereTheEntryAsksForAnotherLayout) {
  const auto module = ParseVerified(
      R"(HloModule m, entry_computation_layout={(f32[2,3]{0,1})->(f32[6]{0}, f32[2,3]{0,1})}
  ENTRY main {
    x = f32[2,3]{1,0} parameter(0)
    flat = f32[6]{0} bitcast(x)
    y = f32[2,3]{1,0} negate(x)
    ROOT r = (f32[6]{0}, f32[2,3]{1,0}) tuple(flat, y)
  })");
  const PipelineResult result = RunChecked("layout-assignment", *module);
  EXPECT_EQ(Structure(*result.module), Structure(*ParseVerified(R"(ENTRY main {
    x = f32[2,3]{0,1} parameter(0)
    inside = f32[2,3]{1,0} copy(x)
    flat = f32[6]{0} bitcast(inside)
    y = f32[2,3]{1,0} negate(inside)
    outside = f32[2,3]{0,1} copy(y)
    ROOT r = (f32[6]{0}, f32[2,3]{0,1}) tuple(flat, outside)
  })")));
  EXPECT_EQ(result.module->header().entry_layout, module->header().entry_layout);
  EXPECT_TRUE(RunChecked("layout-assignment", *result.module).log.rewrites.empty());
}

TEST(LayoutAssignmentTest, CompletesTheEntryLayoutOfADynamicParameter) {
  const PipelineResult result = RunChecked("layout-assignment", R"(ENTRY main {
    x = f32[<=2,3] parameter(0)
    ROOT r = f32[<=2,3] abs(x)
  })");
  EXPECT_EQ(result.module->header().entry_layout.ToString(), "(f32[<=2,3]{1,0})->f32[<=2,3]{1,0}");
}

constexpr char kDiamond[] = R"(ENTRY main {
  x = f32[4] parameter(0)
  two = f32[] constant(2)
  twos = f32[4] broadcast(two), dimensions={}
  top = f32[4] multiply(x, twos)
  left = f32[4] tanh(top)
  right = f32[4] negate(top)
  ROOT bottom = f32[4] add(left, right)
})";

constexpr char kFusedDiamond[] = R"(fused {
  x = f32[4] parameter(0)
  two = f32[] constant(2)
  twos = f32[4] broadcast(two), dimensions={}
  top = f32[4] multiply(x, twos)
  left = f32[4] tanh(top)
  right = f32[4] negate(top)
  ROOT bottom = f32[4] add(left, right)
}
ENTRY main {
  x = f32[4] parameter(0)
  ROOT f = f32[4] fusion(x), kind=kLoop, calls=fused
})";

TEST(FusionTest, FusesAProducerWhoseUsersAreAllInOneFusion) {
  ExpectRewrite("fusion", kDiamond, kFusedDiamond);
  EXPECT_THAT(RunChecked("fusion", kDiamond).log.rewrites.at(0).copies, SizeIs(6));
  ExpectUnchanged("fusion", kFusedDiamond);
}

TEST(FusionTest, MakesNoCycleThroughAnOpThatStaysOutside) {
  ExpectDecline("fusion", R"(ENTRY main {
    x = f32[4] parameter(0)
    a = f32[4] tanh(x)
    turned = f32[4] reverse(a), dimensions={0}
    ROOT b = f32[4] add(a, turned)
  })",
                "%a is also needed outside the fusion of %b");
}

TEST(FusionTest, HidesNoShardingControlEdgeOrDynamicShape) {
  constexpr char kChain[] = R"(ENTRY main {
    x = $0 parameter(0)
    a = $0 tanh(x)$1
    ROOT b = $0 negate(a)
  })";
  ExpectDecline("fusion", absl::Substitute(kChain, "f32[4]", ", sharding={replicated}"),
                "sharding");
  ExpectDecline("fusion", absl::Substitute(kChain, "f32[4]", ", control-predecessors={x}"),
                "control edges");
  ExpectDecline("fusion", absl::Substitute(kChain, "f32[<=4]", ""), "a dynamic shape");
}

TEST(FusionTest, LeavesReducersAlone) {
  ExpectUnchanged("fusion", R"(add_abs {
    a = f32[] parameter(0)
    b = f32[] parameter(1)
    c = f32[] abs(b)
    ROOT d = f32[] add(a, c)
  }
  ENTRY main {
    x = f32[4] parameter(0)
    zero = f32[] constant(0)
    ROOT r = f32[] reduce(x, zero), dimensions={0}, to_apply=add_abs
  })");
}

TEST(DefuserTest, UndoesFusion) { ExpectRewrite("defuser", kFusedDiamond, kDiamond); }

TEST(DefuserTest, KeepsTheLayoutThatABitcastReadsAndTheOrderAskedFor) {
  const PipelineResult result = RunChecked("defuser", R"(fused {
    p = f32[2,3]{0,1} parameter(0)
    flat = f32[6]{0} bitcast(p)
    minus = f32[6]{0} negate(flat)
    ROOT both = (f32[6]{0}, f32[6]{0}) tuple(flat, minus)
  }
  ENTRY main {
    x = f32[2,3]{1,0} parameter(0)
    first = f32[2,3]{1,0} abs(x)
    f = (f32[6]{0}, f32[6]{0}) fusion(x), kind=kLoop, calls=fused, control-predecessors={first}, backend_config={"a":1}
    ROOT r = f32[6]{0} get-tuple-element(f), index=1
  })");
  EXPECT_EQ(CountOf(result, Opcode::kCopy), 1);
  EXPECT_EQ(result.module->FindInstruction("first")->control_successors().at(0)->opcode(),
            Opcode::kBitcast);
  EXPECT_THAT(result.log.rewrites.at(0).remarks, ElementsAre(HasSubstr("backend config of %f")));
}

TEST(DefuserTest, LetsNoMixedFloatWidthsOut) {
  ExpectDecline("defuser", R"(fused {
    a = f32[4] parameter(0)
    b = bf16[4] parameter(1)
    ROOT sum = f32[4] add(a, b)
  }
  ENTRY main {
    x = f32[4] parameter(0)
    y = bf16[4] parameter(1)
    ROOT f = f32[4] fusion(x, y), kind=kLoop, calls=fused
  })",
                "%sum in %f mixes float widths");
}

}  // namespace
}  // namespace hloscope
