#include <QTest>
#include <gmock/gmock.h>

#include "core/base/file.h"
#include "tests/support/hlo.h"
#include "tests/support/toy_model.h"
#include "tests/ui/window_test.h"
#include "ui/text.h"

namespace hloscope {
namespace {

class MapWindowTest : public WindowTest {
 protected:
  MapWindowTest() { OpenText(ToyModelText({.layers = 40, .odd_layer = 1})); }

  MapView& view() { return Find<MapView>("map"); }
  MapCard Card(const std::string& title) {
    const std::vector<MapCard>& cards = view().layout().cards;
    const auto card = std::ranges::find(cards, title, &MapCard::title);
    if (card == cards.end()) throw std::runtime_error("no card " + title);
    return *card;
  }
  void ClickAt(const Rect& part) {
    QTest::mouseClick(&view(), Qt::LeftButton, {}, ToQt(view().ToPane(part.middle())).toPoint());
    Settle();
  }
};

TEST_F(MapWindowTest, ALargeModuleOpensOnItsMapAndItsSummary) {
  ASSERT_TRUE(view().isVisible());
  for (const MapCard& card : view().layout().cards) {
    EXPECT_TRUE(view().rect().contains(ToQt(view().ToPane(card.rect.corner())).toPoint()));
    EXPECT_LE(view().ToPane({0, card.rect.bottom()}).y, view().height());
  }
  EXPECT_EQ(Card("layer").count, "× 40, all alike but layer_1");
  EXPECT_THAT(TextOf("inspector"), testing::HasSubstr("params.wq 40 · 40 KiB"));
  EXPECT_THAT(RowsOf("outline"), testing::HasSubstr("▾ layer × 40 100%\nnorm 1%\nattention 20%"));
  OpenExampleFile("attention");
  EXPECT_FALSE(view().isVisible());
}

TEST_F(MapWindowTest, ABlockOpensInPlaceDownToTheChosenRepeatsInstructions) {
  ClickAt(Card("layer").next());
  EXPECT_THAT(TextOf("inspector"), testing::HasSubstr("1 more tanh"));
  const Point corner = view().ToPane(Card("attention").rect.corner());
  ClickAt(Card("attention").toggle());
  EXPECT_LT((view().ToPane(Card("attention").rect.corner()) - corner).length(), 1);
  ClickAt(Card("exponential").rect);
  EXPECT_EQ(Selection(), "weights1");
  EXPECT_TRUE(view().isVisible());
}

TEST_F(MapWindowTest, OneKeyGoesBetweenMapAndGraphAndKeepsThePlace) {
  ClickAt(Card("mlp").rect);
  Press(Qt::Key_M);
  EXPECT_FALSE(view().isVisible());
  EXPECT_EQ(Selection(), "up0");
  EXPECT_TRUE(Find<GraphView>("canvas").rect().contains(NodePosition("up0")));
  window_.workspace().navigator.GoTo(module().FindInstruction("weights7"));
  Press(Qt::Key_M);
  EXPECT_EQ(Card("layer").repeat, "layer_7");
  EXPECT_EQ(Card("exponential").op->name(), "weights7");
}

TEST_F(MapWindowTest, ItsLessonOpensOnTheMap) {
  window_.OpenExample(*FindExample("model_map"));
  Settle();
  ASSERT_TRUE(view().isVisible());
  EXPECT_EQ(Card("layer").count, "× 4, all alike but layer_2");
}

TEST_F(MapWindowTest, SearchFindsBlocksFirst) {
  Type("search", "norm");
  EXPECT_THAT(RowsOf("hits"), testing::StartsWith("norm block layer\n%normed0"));
  Press(Qt::Key_Return);
  EXPECT_EQ(view().accessibleDescription(), Q("norm"));
  Press(Qt::Key_Return);
  EXPECT_EQ(Selection(), "normed0");
  EXPECT_FALSE(view().isVisible());
}

TEST_F(MapWindowTest, ADiffsMapIsMarkedAndExports) {
  window_.Open({Write("a.hlo", ToyModelText({})), Write("b.hlo", ToyModelText({.odd_layer = 2}))});
  Settle();
  EXPECT_FALSE(view().isVisible());
  Click("show-map");
  ClickAt(Card("mlp").rect);
  Press(Qt::Key_M);
  EXPECT_EQ(Selection(), "odd");
  Press(Qt::Key_M);
  Trigger("export");
  ChooseFile(folder_.filePath(Q("map.svg")));
  EXPECT_THAT(Must(ReadFile(ToFilePath(folder_.filePath(Q("map.svg"))))),
              testing::HasSubstr(">1 place</text>"));
}

}  // namespace
}  // namespace hloscope
