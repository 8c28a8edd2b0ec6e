#include <QComboBox>
#include <QTest>
#include <absl/strings/str_cat.h>

#include "tests/support/copying_loop.h"
#include "tests/support/profile.h"
#include "tests/ui/window_test.h"
#include "ui/text.h"
#include "ui/widgets/table.h"

namespace hloscope {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class MeasuresTest : public WindowTest {
 protected:
  void OpenCopyingDump(QStringList more = {}) {
    Write("dump/module_0001.f.before_optimizations.txt", LoopModule(false));
    Write("dump/module_0001.f.0000.late.after_copier.before_pipeline-end.txt", LoopModule(true));
    window_.Open(more << folder_.filePath(Q("dump")));
    Settle();
  }

  std::string FirstRecordOf(const char* table) {
    const QAbstractItemModel& model = *Find<RecordTable>(table).model();
    std::string text;
    for (int column = 0; column < model.columnCount(); ++column) {
      absl::StrAppend(&text, model.index(0, column).data().toString().toStdString(), " ");
    }
    return text;
  }

  void ClickFirstRecordOf(const char* name) {
    RecordTable& table = Find<RecordTable>(name);
    QTest::mouseClick(table.viewport(), Qt::LeftButton, {},
                      table.visualRect(table.model()->index(0, 0)).center());
    Settle();
  }

  void Pick(const char* choice, const char* text) {
    QComboBox& box = Find<QComboBox>(choice);
    box.setCurrentIndex(box.findText(Q(text), Qt::MatchContains));
    emit box.activated(box.currentIndex());
    Settle();
  }
};

TEST_F(MeasuresTest, TheMemoryTabShowsThePeakAndGoesToWhatIsLive) {
  OpenCopyingDump();
  ClickTab("bottom-tabs", "Memory");
  EXPECT_EQ(TextOf("memory-title"), "Peak 4 KiB at %right, in dot");
  EXPECT_THAT(FirstRecordOf("live"), StartsWith("net.py:9 2 KiB 2 × f32[16,16] temporary"));
  ClickFirstRecordOf("live");
  EXPECT_EQ(Selection(), "left");

  QTest::mouseClick(&Find<QWidget>("memory-chart"), Qt::LeftButton, {}, {1, 10});
  Settle();
  EXPECT_EQ(TextOf("memory-title"), "1 KiB at %x, in parameters");
  EXPECT_EQ(Selection(), "x");

  Click("memory-last-stage");
  ClickRow("memory-advice", "It was added by copier");
  EXPECT_EQ(Selection(), "spare");
}

TEST_F(MeasuresTest, ARowOfTheRankingGoesThroughTheInstructionsThatAreAlike) {
  OpenText(LoopModule(false));
  ClickTab("bottom-tabs", "Cost");
  EXPECT_THAT(FirstRecordOf("costs"), StartsWith("2 × %left dot net.py:9"));
  ClickFirstRecordOf("costs");
  EXPECT_EQ(Selection(), "left");
  ClickFirstRecordOf("costs");
  EXPECT_EQ(Selection(), "right");
  Pick("ranking", "time");
  EXPECT_THAT(TextOf("cost-title"), HasSubstr("needs a profile"));
}

TEST_F(MeasuresTest, AProfileRanksTheLastStageByTime) {
  OpenCopyingDump({Write("t.trace.json", TraceJson("f", {{"spare", 0, 6}, {"sum", 6, 2}}))});
  EXPECT_EQ(TextOf("cost-title"),
            "One run: 8.0 µs · from t.trace.json · all of its time found an instruction");
  EXPECT_THAT(FirstRecordOf("costs"), StartsWith("%spare copy  75% 6.0 µs"));
  ClickFirstRecordOf("costs");
  EXPECT_THAT(TextOf("inspector"), HasSubstr("6.0 µs, 75%"));
}

TEST_F(MeasuresTest, TheTimelineChartsAnyMetric) {
  OpenCopyingDump();
  Pick("chart-metric", "read and written");
  EXPECT_EQ(TextOf("largest-rise"), "Rose most to 43 KiB (+59%) by copier");
  EXPECT_THAT(RowsOf("timeline"), HasSubstr("copier 43 KiB (+59%)"));
}

}  // namespace
}  // namespace hloscope
