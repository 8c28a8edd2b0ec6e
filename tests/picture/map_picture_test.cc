#include <string>

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "core/picture/html_report.h"
#include "core/picture/map/map_scene.h"
#include "tests/support/hlo.h"
#include "tests/support/random_module.h"
#include "tests/support/toy_model.h"

namespace hloscope {
namespace {

TEST(MapPictureTest, OpensAsFarAsThereIsRoom) {
  const std::unique_ptr<HloModule> module = ParseVerified(ToyModelText({}));
  const ModuleMap map(*module, CostAnalysis(*module));
  LayoutWorker worker;
  for (const auto& [height, cards] : {std::pair(200.0, 3), {600.0, 7}}) {
    MapState state;
    const MapLayout layout =
        Must(MapLayouter(map, EstimateTextWidth, worker).OpenToFit(state, {800, height}));
    EXPECT_EQ(layout.cards.size(), cards);
    EXPECT_LE(layout.size.height, height);
  }
}

TEST(MapPictureTest, WithAllOpenACardIsInsideAnotherOrClearOfIt) {
  LayoutWorker worker;
  for (uint32_t seed = 0; seed < 12; ++seed) {
    const std::unique_ptr<HloModule> module =
        seed < 2 ? Parse(ToyModelText({.has_scopes = seed == 0})) : RandomModule(seed);
    const ModuleMap map(*module, CostAnalysis(*module));
    MapState state;
    for (size_t i = 0; i < map.block_count(); ++i) state.opened.insert(BlockId(i));
    const MapLayout layout = Must(MapLayouter(map, EstimateTextWidth, worker).LayOut(state));
    for (size_t i = 0; i < layout.cards.size(); ++i) {
      const Rect& rect = layout.cards[i].rect;
      EXPECT_TRUE(Rect::At({}, layout.size).Grown(2).Contains(rect)) << seed;
      for (size_t j = 0; j < i; ++j) {
        const MapCard& earlier = layout.cards[j];
        EXPECT_TRUE(!earlier.rect.Intersects(rect) ||
                    (earlier.is_open && earlier.rect.Contains(rect)))
            << seed;
      }
    }
  }
}

TEST(MapPictureTest, ADiffsPlacesAreCountedOnTheirBlocks) {
  const ModuleDiff diff = DiffByStructure(ParseVerified(ToyModelText({})),
                                          ParseVerified(ToyModelText({.odd_layer = 1})));
  const ModuleMap map(*diff.after, CostAnalysis(*diff.after));
  const std::vector<int32_t> places = CountPlaces(map, diff);
  for (const auto& [name, count] : {std::pair("layer", 1), {"mlp", 1}, {"attention", 0}})
    EXPECT_EQ(places[ToIndex(SearchBlocks(map, name).at(0))], count) << name;
}

TEST(MapPictureTest, TheReportOfALargeModuleOpensWithItsMap) {
  const auto diff = std::make_shared<const ModuleDiff>(DiffByStructure(
      Parse(ToyModelText({.layers = 40})), Parse(ToyModelText({.layers = 40, .odd_layer = 1}))));
  LayoutWorker worker;
  const std::string report = WriteHtmlReport({diff}, worker);
  EXPECT_LT(report.find(">1 place</text>"), report.find("</svg>"));
}

TEST(MapPictureTest, ANameStaysText) {
  const auto module = Parse(absl::StrReplaceAll(ToyModelText({}), {{"/mlp/", "/<script>&/"}}));
  LayoutWorker worker;
  const std::string svg = Must(RenderMapSvg(*module, nullptr, worker));
  EXPECT_THAT(svg, testing::HasSubstr(">&lt;script&gt;&amp;</text>"));
  EXPECT_THAT(svg, testing::HasSubstr(">× 4, all alike</text>"));
}

}  // namespace
}  // namespace hloscope
