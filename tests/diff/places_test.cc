#include "core/diff/places.h"

#include <memory>
#include <set>
#include <string>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/passes/pipeline.h"
#include "tests/diff/scramble.h"
#include "tests/support/dump.h"
#include "tests/support/hlo.h"
#include "tests/support/random_module.h"

namespace hloscope {
namespace {

using ::testing::ElementsAre;

// "inputs | before | after | outputs", for each place.
std::vector<std::string> PlacesBetween(const std::string& before, const std::string& after) {
  const auto name = [](std::string* out, Op op) { *out += op->name(); };
  const auto names = [](std::string* out, const SharedValue& value) {
    absl::StrAppend(out, value.before ? value.before->name() : "", "=",
                    value.after ? value.after->name() : "");
  };
  const ModuleDiff diff = DiffByStructure(ParseVerified(before), ParseVerified(after));
  std::vector<std::string> lines;
  for (const Place& place : FindPlaces(diff)) {
    lines.push_back(absl::StrCat(absl::StrJoin(place.inputs, " ", names), " | ",
                                 absl::StrJoin(place.before, " ", name), " | ",
                                 absl::StrJoin(place.after, " ", name), " | ",
                                 absl::StrJoin(place.outputs, " ", names)));
  }
  return lines;
}

TEST(PlacesTest, LeavesTheReaderAtTheEdge) {
  EXPECT_THAT(PlacesBetween(EntryWith("m = f32[4] negate(x)  n = f32[4] negate(m)\n"
                                      "r = f32[4] subtract(n, y)"),
                            EntryWith("r = f32[4] subtract(x, y)")),
              ElementsAre("x=x | m n |  | n=x"));
}

TEST(PlacesTest, KeepsApartPlacesThatShareOnlyAConstant) {
  EXPECT_THAT(PlacesBetween(EntryWith("c = f32[] constant(1)  one = f32[4] broadcast(c)\n"
                                      "p = f32[4] multiply(x, one)  q = f32[4] multiply(y, one)\n"
                                      "r = f32[4] subtract(p, q)"),
                            EntryWith("r = f32[4] subtract(x, y)")),
              ElementsAre("x=x | c one p |  | p=x", "y=y | c one q |  | q=y"));
}

TEST(PlacesTest, HoldsWhatOneSideReachesPast) {
  EXPECT_THAT(PlacesBetween(EntryWith("m = f32[4] negate(x)  n = f32[4] negate(m)\n"
                                      "s = f32[4] sine(n)  r = f32[4] subtract(s, m)"),
                            EntryWith("m = f32[4] negate(x)\n"
                                      "s = f32[4] sine(x)  r = f32[4] subtract(s, m)")),
              ElementsAre("x=x | m n |  | n=x"));
}

TEST(PlacesTest, SwappedOperandsAreOnePlace) {
  EXPECT_THAT(PlacesBetween(EntryWith("r = f32[4] add(x, y)"), EntryWith("r = f32[4] add(y, x)")),
              ElementsAre("x=x y=y | r | r | r=r"));
}

TEST(PlacesTest, AFusionGoesWithItsBody) {
  EXPECT_THAT(PlacesBetween(EntryWith("s = f32[4] sine(x)  r = f32[4] add(s, y)"), R"(
    body { a = f32[4] parameter(0)  b = f32[4] parameter(1)
           s = f32[4] sine(a)  r = f32[4] add(s, b) }
    ENTRY main { x = f32[4] parameter(0)  y = f32[4] parameter(1)
                 f = f32[4] fusion(x, y), kind=kLoop, calls=body })"),
              ElementsAre("x=x y=y | s r | f | r=f"));
}

TEST(PlacesTest, CutsAChangeToEverythingAtEachMatch) {
  const auto chain = [](absl::string_view type) {
    std::string text = absl::StrCat("ENTRY e { x0 = ", type, "[4] parameter(0)\n");
    for (int i = 1; i <= 40; ++i)
      absl::StrAppend(&text, "x", i, " = ", type, "[4] sine(x", i - 1, ")\n");
    return text + "}";
  };
  const std::vector<std::string> places = PlacesBetween(chain("f32"), chain("bf16"));
  ASSERT_EQ(places.size(), 41);
  EXPECT_EQ(places[7], "x6=x6 | x7 | x7 | x7=x7");
}

void ExpectWholePlaces(const ModuleDiff& diff) {
  std::vector<int> owners(diff.instructions.size());
  for (const Place& place : FindPlaces(diff)) {
    for (const int32_t index : place.entries) ++owners[index];
    for (const int32_t index : place.rewired) ++owners[index];
    for (const Side side : kSides) {
      Instructions known;
      for (const SharedValue& input : place.inputs) known.push_back(input.on(side));
      for (const Op op : place.on(side)) {
        EXPECT_EQ(op->parent(), diff.computations[place.computation].on(side));
        EXPECT_THAT(known,
                    ::testing::IsSupersetOf(std::set(op->operands().begin(), op->operands().end())))
            << op->name();
        known.push_back(op);
      }
      for (const SharedValue& output : place.outputs) {
        EXPECT_TRUE(absl::c_linear_search(known, output.on(side)));
      }
    }
  }
  for (size_t i = 0; i < owners.size(); ++i) {
    const InstructionDiff& entry = diff.instructions[i];
    EXPECT_EQ(owners[i], entry.state != DiffState::kUnchanged)
        << (entry.after ? entry.after : entry.before)->name();
  }
}

TEST(PlacesTest, EveryChangeIsInOneWholePlace) {
  for (uint32_t seed = 0; seed < 12; ++seed) {
    const std::shared_ptr<const HloModule> module = RandomModule(seed);
    ExpectWholePlaces(DiffByStructure(module, RandomModule(seed + 1)));
    ExpectWholePlaces(DiffByStructure(module, Scramble(*module, seed, 5).module));
    for (const Pass& pass : PassRegistry::Builtin().passes()) {
      SCOPED_TRACE(absl::StrCat(pass.name, " on seed ", seed));
      PipelineResult result = Must(RunPipeline(*module, {pass.name}, {.verify = false}));
      if (result.log.rewrites.empty()) continue;
      const std::shared_ptr<const HloModule> after = std::move(result.module);
      ExpectWholePlaces(DiffById(module, after, &result.log));
      ExpectWholePlaces(DiffByStructure(module, after));
    }
  }
}

}  // namespace
}  // namespace hloscope
