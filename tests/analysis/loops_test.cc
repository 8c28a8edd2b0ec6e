#include <optional>
#include <random>
#include <string>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "core/analysis/loops/loop_slots.h"
#include "core/analysis/loops/slot_names.h"
#include "core/base/file.h"
#include "core/ir/flow/trip_count.h"
#include "core/ir/known_trip_count.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::optional<int64_t> Trips(absl::string_view type, int64_t start, absl::string_view direction,
                             int64_t limit, int64_t step, absl::string_view operands = "i, limit") {
  const auto module =
      ParseVerified(absl::StrReplaceAll(absl::StrFormat(R"(
    body { i = T parameter(0) step = T constant(%d) ROOT next = T add(step, i) }
    condition { i = T parameter(0) limit = T constant(%d) ROOT go = pred[] compare(%s), direction=%s }
    ENTRY main { start = T constant(%d) ROOT loop = T while(start), condition=condition, body=body })",
                                                        step, limit, operands, direction, start),
                                        {{" T ", absl::StrCat(" ", type, "[] ")}}));
  return DeriveTripCount(*module->entry()->root());
}

TEST(TripCountTest, CountsExactly) {
  EXPECT_EQ(Trips("s32", 0, "LT", 10, 3), 4);
  EXPECT_EQ(Trips("s32", 10, "GE", 0, -5), 3);
  EXPECT_EQ(Trips("s32", 0, "GT", 10, 1, "limit, i"), 10);
  EXPECT_EQ(Trips("s32", 11, "LT", 10, 1), 0);
  EXPECT_EQ(Trips("s32", 0, "LT", 10, -1), (int64_t{1} << 31) + 1);
  EXPECT_EQ(Trips("u32", 0, "NE", 1, 3), 2863311531);
  EXPECT_EQ(Trips("s64", 0, "LT", int64_t{1} << 62, 1), int64_t{1} << 62);
}

TEST(TripCountTest, ALoopThatNeverEndsHasNone) {
  EXPECT_EQ(Trips("s32", 0, "LT", 10, 0), std::nullopt);
  EXPECT_EQ(Trips("s32", 0, "NE", 7, 2), std::nullopt);
  EXPECT_EQ(Trips("u8", 0, "LE", 255, 1), std::nullopt);
  EXPECT_EQ(Trips("u64", 1, "NE", 0, 1), std::nullopt);  // It ends, but not within an int64_t.
}

template <typename T>
void CompareWithRunning(absl::string_view type) {
  std::mt19937 random(1);
  for (int round = 0; round < 600; ++round) {
    const auto start = static_cast<T>(random()), limit = static_cast<T>(random()),
               step = static_cast<T>(random());
    const size_t direction = round % 6;
    std::optional<int64_t> expected;
    T i = start;
    for (int trips = 0; trips <= 256 && !expected; ++trips, i = static_cast<T>(i + step)) {
      const bool goes_on[] = {i == limit, i != limit,  (i < limit),
                              i <= limit, (i > limit), i >= limit};
      if (!goes_on[direction]) expected = trips;
    }
    const absl::string_view spelling = Spellings<ComparisonDirection>()[direction];
    ASSERT_EQ(Trips(type, start, spelling, limit, step), expected)
        << +start << spelling << +limit << " by " << +step;
  }
}

TEST(TripCountTest, AgreesWithRunningTheCounter) {
  CompareWithRunning<int8_t>("s8");
  CompareWithRunning<uint8_t>("u8");
}

std::string LimitInASlot(absl::string_view next_limit) {
  return absl::StrCat(R"(
    bump { a = s32[] parameter(0) one = s32[] constant(1) ROOT b = s32[] add(a, one) }
    body {
      state = (s32[], s32[]) parameter(0)
      i = s32[] get-tuple-element(state), index=0
      n = s32[] get-tuple-element(state), index=1
      i2 = s32[] fusion(i), kind=kLoop, calls=bump
      n2 = s32[] )",
                      next_limit, R"(
      ROOT next = (s32[], s32[]) tuple(i2, n2)
    }
    condition {
      seen = (s32[], s32[]) parameter(0)
      count = s32[] get-tuple-element(seen), index=0
      limit = s32[] get-tuple-element(seen), index=1
      ROOT go = pred[] compare(count, limit), direction=LT
    }
    ENTRY main {
      init = (s32[], s32[]) constant((2, 9))
      ROOT loop = (s32[], s32[]) while(init), condition=condition, body=body, backend_config={"known_trip_count":{"n":"1"}}
    })");
}

TEST(TripCountTest, TrustsALimitInASlotOnlyIfItStaysPut) {
  EXPECT_EQ(DeriveTripCount(*ParseVerified(LimitInASlot("copy(n)"))->entry()->root()), 7);
  const auto moving = ParseVerified(LimitInASlot("negate(n)"));
  EXPECT_EQ(DeriveTripCount(*moving->entry()->root()), std::nullopt);
  ValueTracer tracer;
  EXPECT_EQ(TripCount(*moving->entry()->root(), tracer), 1);
}

TEST(KnownTripCountTest, ReadsAndWritesTheBackendConfig) {
  EXPECT_EQ(KnownTripCount(R"({"known_trip_count":{}})"), 0);
  EXPECT_EQ(KnownTripCount(R"({"known_trip_count":{"n":[]}})"), std::nullopt);
  EXPECT_EQ(KnownTripCount("known_trip_count"), std::nullopt);
  const std::string config = WithKnownTripCount(R"({"z":1})", 5);
  EXPECT_EQ(config, R"({"z":1,"known_trip_count":{"n":"5"}})");
  EXPECT_EQ(WithKnownTripCount(config, std::nullopt), R"({"z":1})");
  EXPECT_EQ(WithKnownTripCount("opaque", 5), "opaque");
}

// "12 trips", for a loop whose counters %i and %t go up by 1 and 0.1, and whose flag is %done.
std::string TripsUnder(absl::string_view condition) {
  const auto module = ParseVerified(absl::StrCat(R"(
    body {
      s = (s32[], f64[], pred[]) parameter(0)
      i = get-tuple-element(s), index=0  one = s32[] constant(1)  i2 = add(i, one)
      t = get-tuple-element(s), index=1  dt = f64[] constant(0.1)  t2 = add(t, dt)
      done = get-tuple-element(s), index=2  flipped = not(done)
      ROOT next = tuple(i2, t2, flipped)
    }
    condition {
      s = (s32[], f64[], pred[]) parameter(0)
      i = get-tuple-element(s), index=0  t = get-tuple-element(s), index=1
      done = get-tuple-element(s), index=2
      n = s32[] constant(50)  below_n = compare(i, n), direction=LT
      m = s32[] constant(12)  below_m = compare(i, m), direction=LT
      end = f64[] constant(10)
      )",
                                                 condition, R"(
    }
    ENTRY main {
      i = s32[] constant(0)  t = f64[] constant(0)  done = pred[] parameter(0)
      init = tuple(i, t, done)
      ROOT loop = while(init), condition=condition, body=body
    })"));
  return DescribeTrips(ListLoops(*module)[0]);
}

TEST(TripCountTest, TheFirstOfSeveralTestsToFailEndsTheLoop) {
  EXPECT_EQ(TripsUnder("ROOT go = and(below_n, below_m)"), "12 trips");
  EXPECT_EQ(TripsUnder("ROOT go = and(below_n, done)"), "at most 50 trips");
  EXPECT_EQ(TripsUnder("over = compare(i, m), direction=GT  stop = or(done, over)  "
                       "ROOT go = not(stop)"),
            "at most 13 trips");
  EXPECT_EQ(TripsUnder("ROOT go = or(below_n, done)"), "trip count unknown");
}

TEST(TripCountTest, AFloatCounterRoundsAtEachStep) {
  EXPECT_EQ(TripsUnder("ROOT go = compare(t, end), direction=LT"), "101 trips");
  EXPECT_EQ(TripsUnder("ROOT go = compare(t, end), direction=NE"), "trip count unknown");
}

std::string Names(const HloModule& module, const std::vector<InstructionId>& ids) {
  return absl::StrJoin(
      ids, " ", [&](std::string* out, InstructionId id) { *out += module.Find(id)->name(); });
}

// "index role: first value, writer, readers"
std::vector<std::string> Rows(const HloModule& module, absl::string_view loop) {
  std::vector<std::string> rows;
  for (const LoopSlot& slot : LoopSlots(*module.FindInstruction(loop))) {
    rows.push_back(absl::StrCat(absl::StrJoin(slot.index, ","), " ", Spelling(slot.role), ": ",
                                Names(module, {slot.first_value}), ", ",
                                slot.writer ? Names(module, {*slot.writer}) : "-", ", ",
                                Names(module, slot.readers)));
  }
  return rows;
}

TEST(LoopSlotsTest, TellsTheRolesApart) {
  const auto module = ParseVerified(Must(ReadFile("resources/examples/nested_loops.hlo")));
  EXPECT_THAT(Rows(*module, "outer"),
              ElementsAre("0 counter: start, next, next more", "1 updated: x, inner, inner",
                          "2 read only: weights, -, total", "3 updated: zero, new_sum, new_sum",
                          "4 carried: label, -, "));
  EXPECT_EQ(LoopSlots(*module->FindInstruction("outer"))[2].bytes, 64);
  EXPECT_THAT(Rows(*module, "x"), IsEmpty());
}

TEST(LoopSlotsTest, SeesAStackedOutputThroughCallsButNotInACacheThatIsRead) {
  const std::string scan = Must(ReadFile("resources/examples/scan.hlo"));
  EXPECT_EQ(Rows(*ParseVerified(scan), "scan")[2], "2 stacked output: zeros, stored, stored");
  const std::string cache = absl::StrReplaceAll(
      scan, {{"ROOT state_next", "peek = f32[5,4] abs(outputs_next)\nROOT state_next"}});
  EXPECT_EQ(Rows(*ParseVerified(cache), "scan")[2], "2 updated: zeros, stored, stored");
}

TEST(LoopSlotsTest, ListsNestedTuplesAsATreeAndSeesThroughACallThatHandsOn) {
  const auto module = ParseVerified(R"(
    same { ROOT p = (pred[], (f32[2], f32[3])) parameter(0) }
    body { s = (pred[], (f32[2], f32[3])) parameter(0) ROOT c = call(s), to_apply=same }
    condition { t = (pred[], (f32[2], f32[3])) parameter(0) ROOT go = get-tuple-element(t), index=0 }
    ENTRY main {
      x = (pred[], (f32[2], f32[3])) parameter(0)
      loop = while(x), condition=condition, body=body
      pair = get-tuple-element(loop), index=1
      ROOT out = get-tuple-element(pair), index=1
    })");
  EXPECT_THAT(Rows(*module, "loop"), ElementsAre("0 read only: x, -, go", "1 tuple: x, -, ",
                                                 "1,0 unused: x, -, ", "1,1 carried: x, -, "));
  EXPECT_EQ(LoopSlots(*module->FindInstruction("loop"))[3].parent, 1);
}

TEST(LoopSlotsTest, APathLeadsFromTheParameterThroughTheReadersToTheRoot) {
  const auto module = ParseVerified(Must(ReadFile("resources/examples/nested_loops.hlo")));
  const HloInstruction& outer = *module->FindInstruction("outer");
  EXPECT_EQ(Names(*module, SlotPath(outer, {0})), "state i next carry seen count more");
  EXPECT_EQ(Names(*module, SlotPath(outer, {1})), "state v inner_init inner u carry seen");
  EXPECT_EQ(Names(*module, SlotPath(outer, {2})), "state matrix total carry seen");
  EXPECT_THAT(SlotPath(outer, {9}), IsEmpty());
}

TEST(LoopSlotsTest, NamesASlotAfterItsParameterOrItsWriter) {
  const auto module = ParseVerified(absl::StrReplaceAll(
      Must(ReadFile("resources/examples/kv_cache.hlo")),
      {{"parameter(3)", R"(parameter(3), metadata={op_name="params[\'wk\']"})"},
       {"add(position, one)", R"(add(position, one), metadata={op_name="jit(f)/while/body/attn/add"
                                 source_file="/src/model.py" source_line=13})"}}));
  const std::vector<LoopSlot> slots = LoopSlots(*module->FindInstruction("decode"));
  EXPECT_EQ(slots[0].name, "attn, model.py:13");
  EXPECT_EQ(slots[2].name, "key_cache");
  EXPECT_EQ(slots[4].name, "params['wk']");
  EXPECT_EQ(ShortName(slots[4].name), "wk");
  EXPECT_EQ(ShortName("params['mlp']['wi_0']['kernel']"), "wi_0.kernel");
  EXPECT_EQ(ShortName("state['cache']['cached_key']"), "cached_key");
}

TEST(LoopSlotsTest, SaysWhereTheShapesOfALoopDisagree) {
  const auto module = Parse(R"(
    body { ROOT s = (pred[], f32[3]) parameter(0) }
    condition { t = (pred[], f32[2]) parameter(0) ROOT go = pred[] get-tuple-element(t), index=0 }
    ENTRY main {
      x = (pred[], f32[3]) parameter(0)
      ROOT loop = (pred[], f32[3]) while(x), condition=condition, body=body
    })");
  EXPECT_EQ(WhyNoSlots(*module->entry()->root()),
            "Its shapes disagree:\n  element {1} of the condition's parameter %t is f32[2], but "
            "that of %loop is f32[3]");
}

TEST(ListLoopsTest, PutsEachLoopBeforeThoseInsideIt) {
  const auto module = ParseVerified(Must(ReadFile("resources/examples/nested_loops.hlo")));
  const std::vector<LoopEntry> loops = ListLoops(*module);
  ASSERT_EQ(loops.size(), 2);
  EXPECT_EQ(Names(*module, {loops[0].loop, loops[1].loop}), "outer inner");
  EXPECT_EQ(loops[0].trip_count, 10);
  EXPECT_EQ(loops[1].parent, 0);
  EXPECT_EQ(loops[1].depth, 1);
  EXPECT_EQ(Names(*module, loops[1].callers), "outer");
}

}  // namespace
}  // namespace hloscope
