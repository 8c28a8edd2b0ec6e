#include "core/timeline/history.h"

#include "core/timeline/recording.h"
#include "core/timeline/timeline.h"
#include "tests/support/dump.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using testing::ElementsAre;

std::vector<std::string> Life(const StageSequence& stages, absl::string_view name,
                              std::optional<int> stage = std::nullopt) {
  const InstructionPlace place = Must(FindInstructionByName(stages, name, stage));
  const History history = Must(TraceHistory(stages, place.stage, place.instruction));
  std::vector<std::string> lines;
  for (const HistoryEvent& event : history.events) {
    const int home = event.side() == Side::kAfter ? event.stage : event.previous_stage.value_or(-1);
    EXPECT_EQ(Must(stages.Load(home))->module->Find(event.instruction)->name(), event.name);
    lines.push_back(absl::StrFormat("%d %s%s %s", event.stage, event.name,
                                    event.is_guess ? "?" : "", event.description));
  }
  return lines;
}

std::string Plain() { return EntryWith("a = f32[4] add(x, y)\nROOT t = f32[4] tanh(a)"); }
std::string Copied() {
  return EntryWith("a = f32[4] add(x, y)\nc = f32[4] copy(a)\nROOT t = f32[4] tanh(c)");
}

TEST(HistoryTest, TellsWhatMadeChangedAndRemovedAnInstruction) {
  const ScratchFolder folder;
  WriteDump(folder, Plain(),
            {{"idle", Plain()}, {"insert", Copied()}, {"idle", Copied()}, {"elide", Plain()}});
  const auto recording = Must(Timeline::Open({folder.Path()})).recording();
  EXPECT_THAT(Life(*recording, "%c"), ElementsAre("2 c made by insert, in place of %a",
                                                  "4 c removed by elide; %a takes its place"));
  for (const int stage : {0, 2, 4}) {
    EXPECT_THAT(Life(*recording, "t", stage),
                ElementsAre("0 t there from the start", "2 t changed by insert: operands %a → %c",
                            "4 t changed by elide: operands %c → %a"));
  }
  EXPECT_THAT(FindInstructionByName(*recording, "c", 1), FailsWith("no instruction %c"));
}

TEST(HistoryTest, FollowsAnInstructionIntoAFusion) {
  const ScratchFolder folder;
  const std::string add = "f32[4] add(x, y), metadata={op_name=\"f/add\"}\n";
  WriteDump(folder, EntryWith("a = " + add + "ROOT t = f32[4] tanh(a)"),
            {{"fusion",
              "HloModule f\nbody {\nx = f32[4] parameter(0)\ny = f32[4] parameter(1)\n"
              "a.1 = " +
                  add + R"(ROOT t.1 = f32[4] tanh(a.1)
              }
              ENTRY main {
                p = f32[4] parameter(0)
                q = f32[4] parameter(1)
                ROOT both = f32[4] fusion(p, q), kind=kLoop, calls=body
              })"}});
  const auto recording = Must(Timeline::Open({folder.Path()})).recording();
  EXPECT_THAT(Life(*recording, "a"),
              ElementsAre("0 a there from the start", "1 a.1 fused into %both by fusion (was %a)"));
  // With a new name and no metadata, only its likeness says that this is the same one.
  EXPECT_THAT(Life(*recording, "t"), ElementsAre("0 t there from the start",
                                                 "1 t.1? fused into %both by fusion (was %t)"));
}

TEST(HistoryTest, BlameAcrossAnUnreadableStageIsAGuess) {
  const ScratchFolder folder;
  WriteDump(folder, Plain(), {{"crash", "HloModule"}, {"insert", Copied()}});
  const auto recording = Must(Timeline::Open({folder.Path()})).recording();
  EXPECT_THAT(Life(*recording, "c"), ElementsAre("2 c? made by insert, in place of %a"));
}

TEST(HistoryTest, FollowsOurOwnPassesAndCanBeCancelled) {
  const StagePtr first = Must(OpenStage(
      ReadModule("f.hlo", EntryWith("dead = f32[4] negate(x)\nROOT t = f32[4] add(x, y)"))));
  const Timeline stages({first, Must(PreviewPasses(first, {"dce"}))});
  EXPECT_THAT(Life(stages, "dead"),
              ElementsAre("0 dead there from the start", "1 dead removed by dce"));

  const Cancellation cancellation;
  cancellation.Cancel();
  EXPECT_THAT(TraceHistory(stages, 0, first->module->entry()->root()->id(), cancellation),
              FailsWith("cancelled"));
}

}  // namespace
}  // namespace hloscope
