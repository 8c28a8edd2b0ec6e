// One case for each rule that shapes alone do not settle, or that is easy to get wrong. XLA's
// verifier says the same of each, unless a comment says otherwise.

#include <string>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "tests/support/hlo.h"

namespace hloscope {
namespace {

struct Rule {
  const char* lines;
  const char* problem;  // Empty if it is valid.
  const char* header = "";
};

void ExpectRules(std::initializer_list<Rule> rules) {
  constexpr absl::string_view kCallees = R"(
    sum { a = f32[] parameter(0)  b = f32[] parameter(1)  c = f32[] add(a, b) }
    narrow { a = f32[] parameter(0)  b = f32[] parameter(1)  c = f16[] convert(a) }
    less { a = f32[] parameter(0)  b = f32[] parameter(1)  c = pred[] compare(a, b), direction=LT }
    flip { a = f32[4] parameter(0)  b = f32[4] negate(a), sharding={devices=[2]0,1} }
    away { a = f32[4] parameter(0)  b = f32[4] negate(a) }, execution_thread="host"
    twice { a = f32[4] parameter(0)  b = f32[4] negate(a)  c = f32[4] negate(b) }
    first { a = f32[4] parameter(0)  b = f32[4] parameter(1)  c = f32[4] negate(a) }
    early { ROOT a = f32[4] parameter(0)  b = f32[4] negate(a) }
    halt { a = f32[4] parameter(0)  b = pred[] constant(false) }
    step { a = f32[] parameter(0)  b = f32[] parameter(1)  c = (f32[], f32[]) tuple(a, b) })";
  constexpr absl::string_view kValues = R"(
    x = f32[4] parameter(0)  h = bf16[4] parameter(1)  i = s32[] parameter(2)  is = s32[4] parameter(3)
    z = f32[] constant(0)  hz = bf16[] constant(0)  t = token[] after-all() )";
  for (const auto& [lines, problem, header] : rules) {
    const std::string problems = Problems(*Parse(absl::StrCat(
        "HloModule m", *header ? ", " : "", header, kCallees, " ENTRY e {", kValues, lines, "}")));
    EXPECT_TRUE(*problem ? absl::StrContains(problems, problem) : problems.empty())
        << lines << "\nshould give: " << problem << "\nbut gives: " << problems;
  }
}

constexpr char kMixing[] = "is_scheduled=true";

TEST(VerifierRulesTest, FloatWidths) {
  ExpectRules({
      {"y = bf16[4] sort(h), dimensions={0}, to_apply=less", ""},
      {"y = bf16[4] select-and-scatter(h, h, hz), window={size=1}, select=less, scatter=sum", ""},
      {"y = bf16[4] scatter(h, is, h), update_window_dims={}, inserted_window_dims={0}, "
       "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum",
       ""},
      {"y = f32[] reduce(h, hz), dimensions={0}, to_apply=sum", "", kMixing},
      {"y = f16[] reduce(x, z), dimensions={0}, to_apply=narrow", "its accumulator", kMixing},
      {"y = bf16[<=4] set-dimension-size(x, i), dimensions={0}", "", kMixing},
      {"y = bf16[4] dynamic-update-slice(x, x, i)", "gives f32[4]", kMixing},
      {"y = bf16[4] fusion(x), kind=kLoop, calls=twice", "gives f32[4]", kMixing},
      {"a = f32[2,2] parameter(4)  b = bf16[2,2] parameter(5)  y = bf16[2,2] triangular-solve(a, "
       "b)",
       "different element types", kMixing},
      {"y = c64[4] complex(x, h)", "different element types", kMixing},
      {"y = f32[4] rng(z, hz), distribution=rng_normal", "different element types", kMixing},
      {"y = token[] outfeed(h, t), outfeed_shape=f32[4]", "its outfeed_shape", kMixing},
      {"y = (f32[4], f32[]) scan(x, hz), dimensions={0}, num_carries=1, to_apply=step",
       "wrong shape", kMixing},
      {"s = (f32[4], bf16[4], u32[]) copy-start(x)  y = f32[4] copy-done(s)", "wrong shape",
       kMixing},
  });
}

TEST(VerifierRulesTest, RandomNumbers) {
  ExpectRules({
      {"y = u32[2] rng-get-and-update-state(), delta=1", "gives u64[2]"},
      {"r = u32[<=4] parameter(4)  y = s32[4] stochastic-convert(x, r)", "random bits with"},
  });
}

TEST(VerifierRulesTest, FusionsAndCalls) {
  ExpectRules({
      {"y = f32[4] fusion(x, x), kind=kLoop, calls=first", "%b has no users"},
      {"y = f32[4] fusion(x), kind=kLoop, calls=early", "%a is the root of the fusion %y"},
      {"y = f32[4] fusion(x), kind=kLoop, calls=away", "which is on \"host\""},
      {"y = f32[4] while(x), condition=halt, body=away", "which is on \"host\""},
      {"y = f32[4] call(x), to_apply=away", ""},
      {R"(y = f32[4] call(x), to_apply=flip, is_composite=true, frontend_attributes={composite.name="n", composite.attributes=""})",
       "empty composite.attributes"},
      {R"(y = s32[2] custom-call(x), custom_call_target="k", output_to_operand_aliasing={{}: (0, {})}, frontend_attributes={xla_skip_custom_call_alias_shape_check="1"})",
       ""},
  });
}

TEST(VerifierRulesTest, StartsAndDones) {
  const auto start = [](absl::string_view attributes, absl::string_view more = "") {
    return absl::StrCat("s = ((f32[4]), f32[4], s32[]) async-start(x), ", attributes, " ", more,
                        " y = f32[4] async-done(", absl::StartsWith(more, "c =") ? "c)" : "s)");
  };
  ExpectRules({
      {start("calls=flip", "u = ((f32[4]), f32[4], s32[]) async-update(s)").c_str(), "but has 2"},
      {start("calls=flip", "g = s32[] get-tuple-element(s), index=2").c_str(), "%g as a user"},
      {start("calls=flip", "c = ((f32[4]), f32[<=4], s32[]) async-update(s)").c_str(),
       "other dynamic dimensions"},
      {start("calls=twice").c_str(), "may wrap only one instruction"},
      {start("calls=twice, frontend_attributes={_collectives_group=\"\"}").c_str(), ""},
      {start("calls=away").c_str(), "runs on the thread \"main\""},
      {start("calls=flip, output_to_operand_aliasing={{1}: (3, {})}").c_str(), "does not exist"},
      {"y = f32[4] all-reduce-start(x), to_apply=sum", "needs one all-reduce-done"},
      {"y = f32[4] all-reduce-done(x)", "must wait for"},
      {"s = (f32[4], u32[], token[]) send(x, t), channel_id=1, is_host_transfer=true "
       "y = token[] send-done(s), channel_id=1",
       "another is_host_transfer"},
      // Only an XLA after 0.10.2 takes these two.
      {start("calls=flip", "c = ((f32[4]), f32[4], s32[]) copy(s)").c_str(), ""},
      {"s = ((f32[4]), (), s32[]) call-start(x), to_apply=first "
       "u = ((f32[4], f32[4]), f32[4], ()) call-update(s, x)  y = f32[4] call-done(u)",
       ""},
  });
}

TEST(VerifierRulesTest, Collectives) {
  constexpr char kGrid[] = "replica_count=2, num_partitions=6";
  ExpectRules({
      {"y = f32[4] all-reduce(x), replica_groups={{0,1},{2,3}}, to_apply=sum", "4 ids", kGrid},
      {"y = f32[4] all-reduce(x), replica_groups=mesh['x'=4] {'x'}, to_apply=sum", "4 ids", kGrid},
      {"y = f32[4] all-reduce(x), replica_groups={{0},{1,2}}, to_apply=sum", ""},
      {"y = f32[4] all-gather(x), replica_groups={{0},{1,2}}, dimensions={0}", "different sizes"},
      {"y = f32[4] all-reduce(x), channel_id=1, use_global_device_ids=true, to_apply=sum",
       "needs replica groups"},
      {"y = f32[48] all-gather(x), channel_id=1, replica_groups={}, dimensions={0}", "", kGrid},
      {"y = f32[8] all-gather(x), channel_id=1, replica_groups={}, dimensions={0}",
       "2 parts, but groups of 12", kGrid},
      {"y = f32[1] reduce-scatter(x), dimensions={0}, to_apply=sum", "4 parts", kGrid},
      {"a = f32[4] all-reduce(x), constrain_layout=true, to_apply=sum "
       "y = f32[4] all-reduce(a), to_apply=sum",
       "another constrain_layout than %a"},
      {"y = (f32[4]) all-to-all(x), replica_groups={{0,1}}", "one for each of 2 devices"},
      {"y = (f32[4], s32[4]) all-to-all(x, is), replica_groups={{0,1}}", "different shapes"},
      {"y = f32[4] all-to-all(x), channel_id=1, dimensions={0}", "into 6 equal parts", kGrid},
      {"d = f32[<=4] parameter(4)  y = f32[<=4] all-to-all(d), dimensions={0}", "size is dynamic"},
      {"y = f32[4] ragged-all-to-all(x, x, i, i, i, i)", "rank 1 or 2"},
      {"y = f32[4] ragged-all-to-all(x, x, is, is, x, is)", "different shapes"},
      {"y = f32[4] all-reduce(x), replica_groups=mesh['x'=1] {'x'}, to_apply=sum", "groups of one"},
      {"y = f32[4] collective-permute(x, x, i, i), source_target_pairs={}, slice_sizes={{}}",
       "slices of no dimensions"},
      {"y = f32[4] all-reduce(x), replica_groups=mesh['x'=0] {'x'}, to_apply=sum", "has a mesh"},
      {"y = f32[4] all-reduce(x), replica_groups=mesh['x'=2] {'x','x'}, to_apply=sum",
       "an axis twice"},
      {"y = token[] collective-broadcast(t)", "needs an array"},
      {"y = token[] collective-permute(t), source_target_pairs={{0,1}}", "needs an array"},
      {"y = f32[4] collective-permute(x), source_target_pairs={{0,2}}", "names replica 2", kGrid},
      {"y = f32[4] collective-permute(x, x, i, i), source_target_pairs={{0,1}}, slice_sizes={{2}}",
       "needs tuples of starts"},
      {"s = (s32[]) tuple(i)  y = f32[4] collective-permute(x, x, s, s), "
       "source_target_pairs={{0,1},{0,2}}, slice_sizes={{2}}",
       "device 0 twice"},
  });
}

TEST(VerifierRulesTest, Shardings) {
  constexpr char kFour[] = "num_partitions=4";
  ExpectRules({
      {"y = f32[4] parameter(4), sharding={devices=[2]0,1}", "over 2 devices", kFour},
      {"y = f32[4] parameter(4), sharding={mesh['x'=2], [{'x'}]}", "over 2 devices", kFour},
      {"y = f32[4] negate(x), sharding={devices=[3]<=[3]}", "over 3 devices", kFour},
      {"y = f32[4] negate(x), sharding={maximal device=4}", "has device 4", kFour},
      {"y = token[] after-all(), sharding={maximal device=4}", "", kFour},
      {"y = f32[4] negate(x), sharding={devices=[2]-1,0}", "negative device"},
      {"y = f32[4] negate(x), sharding={devices=[1]0}", "tiles on one device"},
      {"y = f32[4] while(x), condition=halt, body=flip, sharding={devices=[2]<=[2]}", ""},
      {"y = f32[4] while(x), condition=halt, body=flip, sharding={devices=[2]1,0}",
       "another at %b"},
      {"y = f32[4] conditional(i, x), branch_computations={flip}, sharding={replicated}",
       "another at %b"},
      // XLA's verifier refuses this, but its partitioner makes it.
      {"y = f32[4] negate(x), sharding={devices=[2]0,1}", "", kFour},
  });
}

TEST(VerifierRulesTest, Buffers) {
  const auto after_making = [](absl::string_view lines) {
    return absl::StrCat(R"(p = b(f32[4]) custom-call(), custom_call_target="CreateBuffer" )",
                        lines);
  };
  const auto aliasing = [&](absl::string_view shape, absl::string_view target) {
    return after_making(absl::StrCat("y = ", shape, " custom-call(p), custom_call_target=\"",
                                     target, "\", output_to_operand_aliasing={{}: (0, {})}"));
  };
  ExpectRules({
      {after_making("y = b(f32[4]) dynamic-update-slice(p, x, i)").c_str(), ""},
      {after_making("y = b(f32[4]) dynamic-update-slice(p, is, i)").c_str(), "element types"},
      {after_making("y = b(f32[4]) copy(p)").c_str(), "cannot take or give a buffer"},
      {after_making(R"(y = f32[] custom-call(p), custom_call_target="k")").c_str(), "buffer in %p"},
      {after_making("w = b(f32[4]) dynamic-update-slice(p, x, i)  both = (b(f32[4])) tuple(p) "
                    "y = b(f32[4]) dynamic-update-slice(both#0, x, i)")
           .c_str(),
       "%p has a buffer with several writers"},
      {aliasing("f32[4]", "Unpin").c_str(), ""},
      {aliasing("b(f32[4])", "k").c_str(), ""},
      {aliasing("f32[4]", "k").c_str(), "aliases values of different"},
      {aliasing("s32[4]", "Unpin").c_str(), "one buffer into an array"},
      {aliasing("b(f32[4])", "Pin").c_str(), "one array into a buffer"},
      {aliasing("b(f32[4])", "CreateBuffer").c_str(), "from no operands"},
      {R"(y = b(f32[4]) custom-call(), custom_call_target="k")", "of its result"},
      {"y = b(f32[4]) parameter(4)", "takes a buffer into the program"},
  });
}

}  // namespace
}  // namespace hloscope
