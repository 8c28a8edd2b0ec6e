#include "core/analysis/scopes/scopes.h"

#include <string>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include "core/analysis/scopes/op_names.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

std::string NamesIn(absl::string_view op_name, absl::string_view caller = "") {
  return absl::StrJoin(ParseOpName(op_name, caller).names, " ");
}

// "name:path" for each instruction that is named.
std::string PathsOf(const std::string& text, const std::vector<std::string>& names) {
  const std::unique_ptr<HloModule> module = Parse(text);
  const ScopeIndex scopes(*module);
  return absl::StrJoin(names, " ", [&](std::string* out, const std::string& name) {
    absl::StrAppend(out, name, ":", scopes.Path(scopes.Of(*module->FindInstruction(name))));
  });
}

TEST(ScopesTest, JaxsWrappersVanish) {
  EXPECT_EQ(NamesIn("jit(f)/jit(main)/vmap(Net)/while/body/cond/branch_1_fun/mlp/add"), "Net mlp");
  EXPECT_EQ(NamesIn("jit(f)/body/ab,bc->ac/dot_general[a/b]"), "body");
  EXPECT_EQ(NamesIn("jit(f)/jit(solve)/jit(_where)/select_n;jit(f)/other/add"), "solve");
  EXPECT_EQ(NamesIn("jit(f)/net/net.embed/gather"), "net embed");
  EXPECT_EQ(NamesIn("jit(f)/transpose(jvp(A))/b/jvp(A)/b/checkpoint/rematted_computation/c/mul"),
            "A b recomputed c");
  EXPECT_EQ(NamesIn("jit(f)/net/while/body/cell/add", "jit(f)/net/while"), "cell");
  EXPECT_EQ(NamesIn("jit(f)/steps/checkpointed-no-vjp/while/body/add"), "steps");
  EXPECT_EQ(NamesIn(")/((/"), ")");
}

TEST(ScopesTest, PyTorchsBackwardPassMayBeginWithTheGradientOfASum) {
  EXPECT_EQ(PathsOf(R"hlo(ENTRY main {
    w = f32[4,4] parameter(0)
    y = f32[4,4] dot(w, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    one = f32[] constant(1)
    ones = f32[4,4] broadcast(one), dimensions={}
    dy = f32[4,4] dot(ones, w), lhs_contracting_dims={1}, rhs_contracting_dims={1}
    ROOT g = f32[4,4] multiply(dy, y), metadata={op_name="aten__tanh_backward"}
  })hlo",
                    {"y", "dy"}),
            "y:forward dy:backward");
}

TEST(ScopesTest, ATrainingStepHasThreePhases) {
  EXPECT_EQ(PathsOf(R"hlo(ENTRY main {
    w = f32[4] parameter(0), metadata={op_name="params/w"}
    cast = f32[4] copy(w)
    y = f32[4] tanh(cast), metadata={op_name="jit(f)/jvp(net)/tanh"}
    g = f32[4] multiply(y, w), metadata={op_name="jit(f)/transpose(jvp(net))/mul"}
    decayed = f32[4] negate(w), metadata={op_name="jit(f)/neg"}
    new = f32[4] add(decayed, g), metadata={op_name="jit(f)/adam/add"}
    ROOT all = tuple(new, y)
  })hlo",
                    {"w", "cast", "y", "g", "decayed", "new", "all"}),
            "w: cast:forward/net y:forward/net g:backward/net decayed:update new:update/adam all:");
}

TEST(ScopesTest, AFusionGoesWithItsDotAndACalleeLiesInsideItsCaller) {
  EXPECT_EQ(PathsOf(R"hlo(
  fused {
    a = f32[2,2] parameter(0)
    d = f32[2,2] dot(a, a), lhs_contracting_dims={1}, rhs_contracting_dims={0}, metadata={op_name="mlp/dot"}
    ROOT n = f32[2,2] negate(d), metadata={op_name="norm/neg"}
  }
  layer {
    b = f32[2,2] parameter(0)
    ROOT f = f32[2,2] fusion(b), kind=kOutput, calls=fused, metadata={op_name="norm/neg"}
  }
  ENTRY main {
    x = f32[2,2] parameter(0)
    ROOT c = f32[2,2] call(x), to_apply=layer, metadata={op_name="jit(f)/jvp(net)/closed_call"}
  })hlo",
                    {"c", "f", "n"}),
            "c:net f:net/mlp n:net/mlp");
}

TEST(ScopesTest, ThePythonStackFillsInWhatNameScopesLeaveOut) {
  EXPECT_EQ(PathsOf(R"hlo(HloModule m

FileNames
1 "model.py"

FunctionNames
1 "Layer.__call__"
2 "jit.<locals>.wrapper"
3 "Attention.__call__"
4 "Attention.scores"

FileLocations
1 {file_name_id=1 function_name_id=1 line=10 end_line=10 column=0 end_column=1}
2 {file_name_id=1 function_name_id=2 line=20 end_line=20 column=0 end_column=1}
3 {file_name_id=1 function_name_id=3 line=30 end_line=30 column=0 end_column=1}
4 {file_name_id=1 function_name_id=4 line=40 end_line=40 column=0 end_column=1}

StackFrames
1 {file_location_id=1 parent_frame_id=1}
2 {file_location_id=2 parent_frame_id=2}
3 {file_location_id=3 parent_frame_id=3}
4 {file_location_id=4 parent_frame_id=4}

ENTRY main {
  x = f32[2,2] parameter(0)
  q = f32[2,2] negate(x), metadata={op_name="jit(f)/layers/neg" stack_frame_id=3}
  s = f32[2,2] dot(q, q), lhs_contracting_dims={1}, rhs_contracting_dims={0}, metadata={op_name="jit(f)/layers/dot" stack_frame_id=4}
  ROOT r = f32[2,2] add(x, s), metadata={op_name="jit(f)/layers/add" stack_frame_id=1}
})hlo",
                    {"q", "s", "r"}),
            "q:layers/Attention s:layers/Attention/scores r:layers");
}

}  // namespace
}  // namespace hloscope
