#include <string>
#include <utility>
#include <vector>

#include <absl/strings/str_replace.h>

#include "core/passes/examples.h"
#include "tests/passes/expect.h"

namespace hloscope {
namespace {

constexpr char kPass[] = "batchify-reshape-dot-reshape";

// Two projections of one flat value, with some of the text replaced.
std::string Projections(const std::vector<std::pair<std::string, std::string>>& changes = {}) {
  return absl::StrReplaceAll(R"(ENTRY main {
    x = f32[2,3,8] parameter(0)
    w = f32[8,4] parameter(1)
    flat = f32[6,8] reshape(x)
    q_flat = f32[6,4] dot(flat, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}, operand_precision={highest,high}
    q = f32[2,3,4] reshape(q_flat)
    k_flat = f32[6,4] dot(flat, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    k = f32[2,3,4] reshape(k_flat)
    ROOT out = tuple(q, k)
  })",
                             changes);
}

TEST(BatchifyTest, KeepsTheBatchAndThePrecision) {
  ExpectRewrite(
      kPass, Projections(),
      Projections({{"[6,", "[2,3,"}, {"lhs_contracting_dims={1}", "lhs_contracting_dims={2}"}}));
}

TEST(BatchifyTest, ChangesTheAttentionExampleInPlaceAndLeavesTheReshapesToAlgsimp) {
  const PipelineResult result = RunChecked(kPass, FindExample("attention")->text);
  ASSERT_EQ(result.log.rewrites.size(), 1);
  EXPECT_EQ(result.log.rewrites[0].changed.size(), 3);
  EXPECT_EQ(result.module->FindInstruction("q_flat")->metadata().source_line, 41);
  EXPECT_EQ(RunChecked("algsimp", *result.module).log.rewrites.size(), 3);
}

TEST(BatchifyTest, DeclinesUnlessEveryUserIsSuchADot) {
  ExpectDecline(kPass, Projections({{"tuple(q, k)", "tuple(q, k, flat)"}}),
                "also used by the tuple %out");
  ExpectDecline(kPass, Projections({{"tuple(q, k)", "tuple(q, k, k_flat)"}}),
                "%k_flat is not used by one reshape");
  const auto with_user = [](const std::string& user) {
    return Projections({{"ROOT out", user + "\nROOT out"}});
  };
  ExpectDecline(
      kPass, with_user("d = dot(flat, flat), lhs_contracting_dims={1}, rhs_contracting_dims={1}"),
      "the right operand of %d");
  ExpectDecline(kPass,
                with_user("d = dot(flat, x), lhs_contracting_dims={1}, rhs_contracting_dims={2}"),
                "has rank 3, not 2");
  ExpectDecline(kPass,
                with_user("u = f32[4,8] parameter(2)\nd = dot(flat, u), lhs_contracting_dims={1}, "
                          "rhs_contracting_dims={1}"),
                "not a plain matrix product");
}

TEST(BatchifyTest, DeclinesUnlessAllRestoreTheSameRows) {
  ExpectDecline(kPass, Projections({{"k = f32[2,3,4]", "k = f32[2,1,3,4]"}}),
                "%q restores [2,3,…], but %k restores [2,1,3,…]");
  ExpectDecline(kPass, Projections({{"f32[2,3,4]", "f32[2,3,2,2]"}}),
                "do not multiply to the 6 rows");
  ExpectDecline(kPass, Projections({{"f32[2,3,4]", "f32[3,2,4]"}}), "the first dimensions differ");
  ExpectDecline(kPass, Projections({{"f32[2,3,4]", "f32[6,4]"}}), "no batch dimensions to keep");
}

TEST(BatchifyTest, DeclinesRootsAndDynamicDimensions) {
  ExpectDecline(kPass, Projections({{"ROOT ", ""}, {" flat =", " ROOT flat ="}}),
                "%flat is a root");
  ExpectDecline(kPass, Projections({{"ROOT ", ""}, {"k_flat =", "ROOT k_flat ="}}),
                "%k_flat is a root");
  ExpectDecline(kPass, Projections({{"f32[2,", "f32[<=2,"}, {"f32[6,", "f32[<=6,"}}),
                "has a dynamic dimension");
}

TEST(BatchifyTest, RemarksOnAShardingThatNoLongerFits) {
  const PipelineResult result =
      RunChecked(kPass, Projections({{"reshape(x)", "reshape(x), sharding={devices=[2,1]0,1}"}}));
  ASSERT_EQ(result.log.rewrites.size(), 1);
  EXPECT_THAT(result.log.rewrites[0].remarks,
              ::testing::ElementsAre(::testing::HasSubstr("sharding of %flat")));
}

}  // namespace
}  // namespace hloscope
