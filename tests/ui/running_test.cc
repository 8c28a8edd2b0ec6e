#include <QSpinBox>
#include <QTableView>
#include <QTest>

#include "core/io/npy.h"
#include "tests/support/hlo.h"
#include "tests/ui/window_test.h"
#include "ui/text.h"

namespace hloscope {
namespace {

using testing::HasSubstr;

class RunningTest : public WindowTest {
 protected:
  // "1 2; 3 4".
  std::string Table() {
    const QAbstractItemModel& model = *Find<QTableView>("values").model();
    QStringList rows;
    for (int row = 0; row < model.rowCount(); ++row) {
      QStringList cells;
      for (int column = 0; column < model.columnCount(); ++column) {
        cells << model.index(row, column).data().toString();
      }
      rows << cells.join(u' ');
    }
    return rows.join(Q("; ")).toStdString();
  }
};

TEST_F(RunningTest, GoesToWhereTheNanIsBornAndShowsOtherTrips) {
  OpenExampleFile("nan_in_loop");
  Press(Qt::Key_F6);
  EXPECT_EQ(Selection(), "speed");
  EXPECT_THAT(TextOf("inspector"), HasSubstr("iteration 3"));
  EXPECT_THAT(TextOf("value-title"), HasSubstr("1 NaN"));
  ClickNode("left");
  EXPECT_EQ(Table(), "6 5 -1 2.5");

  auto& iteration = Find<QSpinBox>("iteration");
  EXPECT_EQ(iteration.maximum(), 5);
  iteration.setFocus();
  Press(Qt::Key_Down);
  EXPECT_EQ(Table(), "7 7 1 3");
  const InstructionRef left{module().FindInstruction("left")->id()};
  EXPECT_EQ(Find<GraphView>("canvas").subject().values.at(left), "{7, 7, 1, 3}");
}

TEST_F(RunningTest, ShowsWhereAnElementCameFrom) {
  window_.Open({Write("gather.hlo", R"(HloModule m
    ENTRY main {
      x = f32[3,2] constant({{1, 2}, {3, 4}, {5, 6}})
      i = s32[2] constant({2, 0})
      ROOT g = f32[2,2] gather(x, i), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0},
        index_vector_dim=1, slice_sizes={1,2}
    })")});
  Settle();
  Press(Qt::Key_F5);
  auto& table = Find<QTableView>("values");
  table.setCurrentIndex(table.model()->index(0, 1));
  Settle();
  EXPECT_THAT(TextOf("element-sources"), HasSubstr("%x[2,1] = 6"));
  EXPECT_THAT(TextOf("element-sources"), HasSubstr("chosen by %i[0] = 2"));
}

TEST_F(RunningTest, ShowsAnyPlaneOfAnArray) {
  OpenText(R"(ENTRY main {
    flat = s32[12] iota(), iota_dimension=0
    ROOT cube = s32[2,2,3] reshape(flat)
  })");
  Press(Qt::Key_F5);
  EXPECT_EQ(Table(), "0 1 2; 3 4 5");
  Find<QSpinBox>("slice-index").setFocus();
  Press(Qt::Key_Up);
  EXPECT_EQ(Table(), "6 7 8; 9 10 11");
}

TEST_F(RunningTest, RunsOnFiles) {
  OpenText("ENTRY main {\n x = s32[3] parameter(0)\n ROOT y = s32[3] negate(x)\n}");
  const QString input = Write("x.npy", ToNpy(Literal::FromIntegers(ShapeOf("s32[3]"), {1, 2, 3})));
  Trigger("run-files");
  ChooseFile(input);
  EXPECT_EQ(Table(), "-1 -2 -3");
}

TEST_F(RunningTest, SaysWhyItCannotRun) {
  OpenText(R"(ENTRY main { ROOT y = f32[3] custom-call(), custom_call_target="foreign" })");
  Press(Qt::Key_F5);
  EXPECT_THAT(TextOf("notice"), HasSubstr("%y"));
}

TEST_F(RunningTest, AChoiceLeavesRoomForItsArrow) {
  OpenText("ENTRY main { x = f32[2,3,4] parameter(0)  ROOT y = negate(x) }");
  Press(Qt::Key_F5);
  ClickNode("y");
  ClickTab("bottom-tabs", "Values");
  const auto& choice = Find<QComboBox>("slice-choice");
  constexpr int kPaddingAndArrow = 8 + 20;
  EXPECT_GE(choice.width(),
            choice.fontMetrics().horizontalAdvance(choice.currentText()) + kPaddingAndArrow);
}

}  // namespace
}  // namespace hloscope
