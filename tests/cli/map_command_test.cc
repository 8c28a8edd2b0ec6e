#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/cli/cli.h"
#include "tests/support/toy_model.h"

namespace hloscope {
namespace {

class MapCommandTest : public testing::Test {
 protected:
  ScratchFolder folder_;
  const std::string model_ = folder_.Write("toy.hlo", ToyModelText({.odd_layer = 1}));
};

TEST_F(MapCommandTest, PrintsTheTree) {
  EXPECT_THAT(RunCli({"map", model_}).out, testing::EndsWith(R"(
       parameters (13 arrays, 37 KiB)
 100%  layer × 4, all alike but layer_1
   1%    norm (multiply, rsqrt)
  20%    attention (3 dots)
  79%    mlp (2 dots)
   1%    other (add)
       result (f32[2,8,16])
)"));
}

TEST_F(MapCommandTest, ItsFlopsAreThoseOfStats) {
  const nlohmann::json root = RunCli({"map", model_, "--json"}).Json()["root"];
  EXPECT_EQ(root["flops"], RunCli({"stats", model_, "--json"}).Json()["flops"]);
  const nlohmann::json& layer = root["children"][1];
  EXPECT_EQ(layer["repeats"], 4);
  EXPECT_EQ(layer["flops"], root["flops"]);
  EXPECT_EQ(layer["differing"][0]["difference"], "1 more tanh");
}

TEST_F(MapCommandTest, SumsUpSearchesAndDraws) {
  EXPECT_EQ(RunCli({"map", model_, "--summary", "--json"}).Json()["parameters"][0]["count"], 4);
  EXPECT_EQ(RunCli({"search", model_, "atten"}).out, "block layer/attention\n");
  EXPECT_EQ(RunCli({"render", model_, "--map", "-o", folder_.Path("map.svg")}).exit_code, 0);
  EXPECT_THAT(folder_.Read("map.svg"), testing::HasSubstr(">attention</text>"));
  EXPECT_EQ(RunCli({"render", model_, "--map", "-o", folder_.Path("map.dot")}).exit_code, 2);
}

}  // namespace
}  // namespace hloscope
