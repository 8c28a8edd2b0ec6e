#include "core/timeline/recording.h"

#include <filesystem>
#include <thread>

#include "core/io/text/printer.h"
#include "core/timeline/save_timeline.h"
#include "core/timeline/timeline.h"
#include "tests/support/dump.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

class RecordingTest : public testing::Test {
 protected:
  RecordingTest() {
    const std::string twins =
        EntryWith("a = f32[4] add(x, y)\nb = f32[4] add(x, y)\nROOT c = f32[4] multiply(a, b)");
    WriteDump(folder_, twins,
              {{"pipeline-start", twins},
               {"crash", "HloModule f\nENTRY main {\nx = f32["},
               {"cse", EntryWith("a = f32[4] add(x, y)\nROOT c = f32[4] multiply(a, a)")},
               {"rename", EntryWith("p = f32[4] add(x, y)\nROOT q = f32[4] multiply(p, p)")}});
    recording_ = Must(Timeline::Open({folder_.Path()})).recording();
  }

  ScratchFolder folder_;
  std::shared_ptr<const Recording> recording_;
};

TEST_F(RecordingTest, LoadsAStageOnceAndLabelsIt) {
  const StagePtr stage = Must(recording_->Load(3));
  EXPECT_NE(stage->origin_if<Stage::FromDump>(), nullptr);
  EXPECT_EQ(stage->label, "cse");
  EXPECT_EQ(stage, Must(recording_->Load(3)));
  EXPECT_EQ(DiffStages(*Must(recording_->Load(0)), *Must(recording_->Load(3)))->counts.removed, 1);
}

TEST_F(RecordingTest, SummarizesAroundAnUnreadableFile) {
  EXPECT_EQ(recording_->Summarize(0).compared_with, std::nullopt);
  EXPECT_TRUE(recording_->Summarize(1).changed_nothing);
  EXPECT_THAT(recording_->Summarize(2).error, FailsWith("after_crash.before_next.txt:3"));
  const StepSummary cse = recording_->Summarize(3);
  EXPECT_EQ(cse.compared_with, 1);
  EXPECT_EQ(cse.instruction_count, 4);
  EXPECT_EQ(cse.counts.removed, 1);
  EXPECT_FALSE(cse.changed_nothing);
  EXPECT_FALSE(recording_->RepeatsPrevious(4));
  EXPECT_TRUE(recording_->Summarize(4).changed_nothing);
}

TEST_F(RecordingTest, SummarizesAllAtOnceAsOneByOne) {
  const Recording all(recording_->module(), /*cache_bytes=*/0);
  std::vector<int> visits(all.size());
  all.SummarizeAll([&](int index) { ++visits[index]; });
  EXPECT_THAT(visits, testing::Each(1));
  for (int index = 0; index < all.size(); ++index) {
    const StepSummary expected = recording_->Summarize(index);
    EXPECT_EQ(all.Summarize(index).compared_with, expected.compared_with);
    EXPECT_EQ(all.Summarize(index).counts.removed, expected.counts.removed);
  }
}

TEST_F(RecordingTest, LetsGoOfStagesBeyondItsCache) {
  const Recording small(recording_->module(), /*cache_bytes=*/0);
  const std::weak_ptr<const Stage> first = Must(small.Load(0));
  const StagePtr held = Must(small.Load(1));
  EXPECT_FALSE(first.expired());
  Must(small.Load(3));
  Must(small.Load(4));
  EXPECT_TRUE(first.expired());
  EXPECT_EQ(Must(small.Load(1)), held);
}

TEST_F(RecordingTest, GivesEveryThreadTheSameStage) {
  std::vector<StagePtr> stages(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(stages.size());
    for (StagePtr& stage : stages) {
      threads.emplace_back([&] {
        stage = Must(recording_->Load(4));
        EXPECT_EQ(recording_->Summarize(3).counts.removed, 1);
      });
    }
  }
  EXPECT_THAT(stages, testing::Each(stages[0]));
}

TEST_F(RecordingTest, SavesRecordedAndMadeStagesAsADump) {
  const StagePtr start = Must(recording_->Load(1));
  const StagePtr made = Must(PreviewPasses(start, {"cse", "dce"}));
  const Timeline stages({Must(recording_->Load(0)), start, made, Must(recording_->Load(4))});
  const ScratchFolder out;
  ASSERT_EQ(Must(SaveTimeline(stages, out.Path("saved"))), 4);

  const auto saved = Must(Timeline::Open({out.Path("saved")})).recording();
  ASSERT_EQ(saved->size(), 4);
  EXPECT_EQ(saved->Label(1), "start of main");
  EXPECT_EQ(saved->step(2).pipeline, "hloscope");
  EXPECT_EQ(saved->step(3).step, 3);
  for (int i = 0; i < 4; ++i) {
    EXPECT_EQ(PrintModule(*Must(saved->Load(i))->module),
              PrintModule(*Must(stages.Load(i))->module));
  }
}

TEST_F(RecordingTest, SavingLeavesOutWhatCannotBeRead) {
  const ScratchFolder out;
  EXPECT_EQ(Must(SaveTimeline(*recording_, out.Path())), 4);
}

TEST_F(RecordingTest, SavingOverwritesNothing) {
  const ScratchFolder out;
  out.Write("mine.txt", "precious");
  EXPECT_THAT(SaveTimeline(*recording_, out.Path()), FailsWith("is not empty"));
  EXPECT_THAT(SaveTimeline(*recording_, out.Path("mine.txt")), FailsWith("cannot save"));
  EXPECT_EQ(out.Read("mine.txt"), "precious");
}

TEST_F(RecordingTest, ACancelledSaveLeavesNothing) {
  const ScratchFolder out;
  const Cancellation cancellation;
  cancellation.Cancel();
  EXPECT_THAT(SaveTimeline(*recording_, out.Path("saved"), cancellation), FailsWith("cancelled"));
  EXPECT_TRUE(std::filesystem::is_empty(out.Path()));
}

}  // namespace
}  // namespace hloscope
