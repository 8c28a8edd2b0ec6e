#include <QSpinBox>
#include <QTableView>

#include "core/passes/examples.h"
#include "tests/ui/window_test.h"
#include "ui/devices/device_pictures.h"

namespace hloscope {
namespace {

using testing::HasSubstr;

class DevicesTest : public WindowTest {
 protected:
  DevicesTest() {
    window_.workspace().OpenExample(*FindExample("sharded_product"));
    Settle();
  }

  std::string CellOf(const char* table, int row, int column) {
    return Find<QTableView>(table).model()->index(row, column).data().toString().toStdString();
  }
};

TEST_F(DevicesTest, ShowsAShardingAndThenWhatThePartitionerSends) {
  ClickNode("x");
  EXPECT_THAT(TextOf("inspector"), HasSubstr("Dimension 1 is cut 4 ways along model"));
  window_.workspace().document.Compare(0, 1);
  Settle();
  EXPECT_THAT(TextOf("badge"), HasSubstr("same"));
  ClickTab("bottom-tabs", "Devices");
  EXPECT_EQ(CellOf("collectives", 0, 2), "144 B");
  EXPECT_EQ(CellOf("collectives", 0, 5), "2 groups of 4 along model: {0–3}, {4–7}");
}

TEST_F(DevicesTest, ValuesAreThoseOfTheChosenDevice) {
  ClickRow("timeline", "#2");
  Press(Qt::Key_F5);
  const auto first_value = [&](const char* instruction, int device) {
    ClickNode(instruction);
    Find<QSpinBox>("device").setValue(device);
    Settle();
    return CellOf("values", 0, 0);
  };
  EXPECT_NE(first_value("x", 0), first_value("x", 1));
  EXPECT_EQ(first_value("total", 0), first_value("total", 3));
  EXPECT_NE(first_value("total", 0), first_value("total", 4));
}

TEST_F(DevicesTest, PicturesOfManyDevicesStaySmall) {
  const Tiles tiles = {.counts = {16, 32}, .partitions = IotaDims(512)};
  EXPECT_LT(DrawTiles(tiles, 250, 1).height(), 250);
  EXPECT_LT(DrawGroups({.groups = std::vector<Dims>(128, IotaDims(4))}, 250, 1).height(), 250);
}

TEST_F(DevicesTest, ALibraryCallSaysWhatItDoes) {
  OpenExampleFile("library_calls");
  ClickNode("layer");
  EXPECT_THAT(TextOf("inspector"), HasSubstr("matmul + bias + GELU"));
}

}  // namespace
}  // namespace hloscope
