#include <string>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "core/analysis/memory/advice.h"
#include "core/analysis/memory/holdings.h"
#include "core/analysis/memory/memory_use.h"
#include "core/analysis/metric/metric.h"
#include "tests/support/hlo.h"
#include "tests/support/random_module.h"

namespace hloscope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Of arrays alone, in whole KiB, which hides scalars and the tables of tuples.
std::vector<int64_t> KibibytesOverTime(const MemorySpace& space) {
  std::vector<int64_t> curve;
  for (const LiveBytes& live : space.curve) curve.push_back(live.total() / 1024);
  return curve;
}

int64_t PeakKibibytes(absl::string_view text) {
  return MemoryUse::Of(*ParseVerified(text)).main().peak_bytes() / 1024;
}

constexpr char kChain[] = R"(HloModule m, is_scheduled=true
  ENTRY main {
    x = f32[256] parameter(0)
    a = f32[256] negate(x)
    same = f32[16,16] bitcast(a)
    b = f32[16,16] abs(same)
    c = f32[16,16] sine(b)
    ROOT d = f32[2,16,16] broadcast(c), dimensions={1,2}
  })";

TEST(MemoryTest, AValueIsLiveFromItsStepToItsLastUse) {
  const auto module = ParseVerified(kChain);
  const MemoryUse memory = MemoryUse::Of(*module);
  EXPECT_THAT(KibibytesOverTime(memory.main()), ElementsAre(1, 2, 2, 3, 3, 4));
  const LiveBytes& peak = memory.main().curve[memory.main().peak_step];
  EXPECT_THAT(peak.by_role, ElementsAre(1024, 0, 2048, 1024));
  EXPECT_EQ(memory.source, "our estimate");
  EXPECT_EQ(memory.caveat, "");
  EXPECT_FALSE(memory.main().allocated_bytes);
}

TEST(MemoryTest, XlasAssignmentGivesTheTotalAndWhatIsOverwritten) {
  const auto module = ParseVerified(kChain);
  const std::string text = R"(BufferAssignment:
allocation 0: size 1024, parameter 0, shape |f32[256]| at ShapeIndex {}:
 value: <0 x @0> (size=1024,offset=0): f32[256]{0}
allocation 1: size 2048, maybe-live-out:
 value: <4 d @0> (size=2048,offset=0): f32[2,16,16]{2,1,0}
allocation 2: size 1088, color 1, preallocated-temp:
 value: <1 a @1> (size=1024,offset=64): f32[256]{0}
 value: <2 b @1> (size=1024,offset=64): f32[16,16]{1,0}
 value: <3 c @1> (size=1024,offset=64): f32[16,16]{1,0}
)";
  const BufferAssignment assignment = Must(ParseBufferAssignment(text));
  const MemoryUse memory = MemoryUse::Of(*module, &assignment);
  EXPECT_EQ(memory.source, "XLA's buffer assignment");
  ASSERT_EQ(memory.spaces.size(), 2);
  EXPECT_EQ(memory.spaces[0].allocated_bytes, 3072);
  EXPECT_EQ(memory.spaces[1].allocated_bytes, 1088);
  EXPECT_THAT(KibibytesOverTime(memory.spaces[1]), ElementsAre(0, 1, 1, 1, 1, 1));

  for (const auto& [from, to] : {std::pair(" b @", " other @"), {"size=2048", "size=8"}}) {
    const BufferAssignment another =
        Must(ParseBufferAssignment(absl::StrReplaceAll(text, {{from, to}})));
    const MemoryUse estimate = MemoryUse::Of(*module, &another);
    EXPECT_EQ(estimate.source, "our estimate");
    EXPECT_THAT(estimate.caveat, HasSubstr("does not fit"));
  }
}

TEST(MemoryTest, CountsTilesPackingDynamicSizesAndSpaces) {
  const auto module = ParseVerified(R"(ENTRY main {
    tiled = f32[3,5]{1,0:T(8,128)} parameter(0)
    packed = s4[101]{0:E(4)} parameter(1)
    bounded = f32[<=8,2] parameter(2)
    ROOT host = f32[3,5]{1,0:S(5)} copy(tiled)
  })");
  const MemoryUse memory = MemoryUse::Of(*module);
  EXPECT_THAT(memory.caveat, HasSubstr("the order is ours"));
  ASSERT_EQ(memory.spaces.size(), 2);
  EXPECT_EQ(memory.main().peak_bytes(), 4096 + 51 + 64 + 8);
  EXPECT_EQ(memory.main().LiveAt(0).front().padding, 4096 - 60);
  EXPECT_EQ(memory.spaces[1].number, 5);
  EXPECT_EQ(memory.spaces[1].peak_bytes(), 60);
  module->mutable_header().num_partitions = 8;
  EXPECT_THAT(MemoryUse::Of(*module).caveat, HasSubstr("not yet split among the devices"));
}

constexpr char kUpdateInALoop[] = R"(
  more { s = (s32[], f32[8,256]) parameter(0) i = s32[] get-tuple-element(s), index=0
    n = s32[] constant(8) ROOT go = pred[] compare(i, n), direction=LT }
  step {
    t = (s32[], f32[8,256]) parameter(0)
    j = s32[] get-tuple-element(t), index=0
    store = f32[8,256] get-tuple-element(t), index=1
    one = s32[] constant(1)
    next = s32[] add(j, one)
    row = f32[1,256] iota(), iota_dimension=1
    put = f32[8,256] dynamic-update-slice(store, row, j, j)
    ROOT out = (s32[], f32[8,256]) tuple(next, put)
  }
  ENTRY main {
    x = f32[8,256] parameter(0)
    zero = s32[] constant(0)
    first = (s32[], f32[8,256]) tuple(zero, x)
    loop = (s32[], f32[8,256]) while(first), condition=more, body=step
    ROOT y = f32[8,256] get-tuple-element(loop), index=1
  })";

TEST(MemoryTest, ALoopUpdatesItsStateInPlaceButNotItsCallersArgument) {
  EXPECT_EQ(PeakKibibytes(kUpdateInALoop), 8 + 8 + 1);
  const std::string donating =
      absl::StrCat("HloModule m, input_output_alias={ {}: (0, {}, may-alias) }", kUpdateInALoop);
  EXPECT_EQ(PeakKibibytes(donating), 8 + 1);
}

TEST(MemoryTest, BranchesShareTheirResultAndEachCallHasItsOwnValues) {
  EXPECT_EQ(PeakKibibytes(R"(HloModule m, is_scheduled=true
    small { a = f32[256] parameter(0) ROOT b = f32[256] negate(a) }
    large { c = f32[256] parameter(0) z = f32[] constant(0) d = f32[1024] pad(c, z), padding=0_768 ROOT e = f32[256] slice(d), slice={[0:256]} }
    ENTRY main {
      x = f32[256] parameter(0)
      p = pred[] parameter(1)
      ROOT y = f32[256] conditional(p, x, x), true_computation=small, false_computation=large
    })"),
            1 + 4 + 1);
  EXPECT_EQ(PeakKibibytes(R"(
    f { a = f32[256] parameter(0) ROOT b = f32[256] negate(a) }
    ENTRY main {
      x = f32[256] parameter(0)
      one = f32[256] call(x), to_apply=f
      two = f32[256] call(x), to_apply=f
      ROOT sum = f32[256] add(one, two)
    })"),
            4);
}

TEST(MemoryTest, OneBranchsResultIsNotThereWhileAnotherRuns) {
  EXPECT_EQ(PeakKibibytes(R"(HloModule m, is_scheduled=true
    short { a = f32[256] parameter(0) ROOT b = f32[256] negate(a) }
    long { c = f32[256] parameter(0) d = f32[256] abs(c) e = f32[256] sine(d) ROOT f = f32[256] abs(e) }
    ENTRY main {
      x = f32[256] parameter(0)
      p = pred[] parameter(1)
      ROOT y = f32[256] conditional(p, x, x), true_computation=short, false_computation=long
    })"),
            3);
}

TEST(MemoryTest, CallsThatDoubleAtEachLevelEnd) {
  std::string text = "f0 { p = f32[] parameter(0) ROOT r = f32[] negate(p) }\n";
  for (int level = 1; level < 60; ++level) {
    absl::StrAppend(&text, "f", level, " { p = f32[] parameter(0) a = f32[] call(p), to_apply=f",
                    level - 1, " ROOT b = f32[] call(a), to_apply=f", level - 1, " }\n");
  }
  EXPECT_THAT(MemoryUse::Of(*Parse(text)).caveat, HasSubstr("too many calls"));
}

TEST(MemoryTest, WhatIsLiveAddsUpToTheCurveInRandomModules) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    const auto module = RandomModule(seed);
    const MemoryUse memory = MemoryUse::Of(*module);
    const ModuleMap map(*module, CostAnalysis(*module));
    SourceLines lines;
    for (int32_t step = 0; step < std::ssize(memory.steps); step += 7) {
      int64_t bytes = 0;
      for (const Holding& each :
           GroupBuffers(memory.main().LiveAt(step), HoldingKey::kValue, map, lines)) {
        bytes += each.bytes;
      }
      ASSERT_EQ(bytes, memory.main().curve[step].total()) << "seed " << seed << ", step " << step;
    }
    EXPECT_EQ(Must(Measure(MetricKind::kMemory, *module, CostAnalysis(*module))).total(),
              memory.main().peak_bytes());
  }
}

std::vector<std::string> AdviceOn(absl::string_view text) {
  const auto module = ParseVerified(text);
  const CostAnalysis costs(*module);
  std::vector<std::string> texts;
  for (const Advice& advice : Advise(MemoryUse::Of(*module), costs, ModuleMap(*module, costs))) {
    texts.push_back(advice.text);
  }
  return texts;
}

TEST(AdviceTest, NamesCopiesInLoopsAndParametersToDonate) {
  const std::string copying = absl::StrReplaceAll(
      kUpdateInALoop, {{"put = f32[8,256] dynamic-update-slice(store, row, j, j)",
                        "put = f32[8,256] copy(store)"}});
  EXPECT_THAT(AdviceOn(copying),
              ElementsAre(HasSubstr("8 KiB of parameters have a result's shape"),
                          "%put copies 8 KiB in a loop, 8 times: 64 KiB in all."));
  EXPECT_THAT(AdviceOn(absl::StrCat("HloModule m, buffer_donor={ (0, {}) }", kUpdateInALoop)),
              IsEmpty());
}

TEST(AdviceTest, NamesWhatIsKeptFromForwardToBackward) {
  EXPECT_THAT(
      AdviceOn(R"(ENTRY main {
    x = f32[256] parameter(0)
    wide = f32[8,256] broadcast(x), dimensions={1}, metadata={op_name="jit(f)/jvp(net)/broadcast"}
    kept = f32[8,256] tanh(wide), metadata={op_name="jit(f)/jvp(net)/tanh" source_file="a/net.py" source_line=7}
    slope = f32[8,256] iota(), iota_dimension=0, metadata={op_name="jit(f)/transpose(jvp(net))/iota"}
    ROOT back = f32[8,256] multiply(kept, slope), metadata={op_name="jit(f)/transpose(jvp(net))/mul"}
  })"),
      ElementsAre(HasSubstr("8 KiB is kept from forward to backward, all of it from net.py:7")));
}

}  // namespace
}  // namespace hloscope
