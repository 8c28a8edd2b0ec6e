#include "tests/support/toy_model.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

namespace hloscope {
namespace {

// @ is the layer's number, IN what it reads, and <...> the metadata of a scope.
constexpr char kToyLayer[] = R"(
  square@ = f32[2,8,16] multiply(IN, IN)<norm>
  scale@ = f32[2,8,16] rsqrt(square@)<norm>
  normed@ = f32[2,8,16] multiply(IN, scale@)<norm>
  q@ = f32[2,8,16] dot(normed@, wq@), lhs_contracting_dims={2}, rhs_contracting_dims={0}<attention>
  scores@ = f32[2,8,8] dot(q@, normed@), lhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_batch_dims={0}, rhs_contracting_dims={2}<attention>
  weights@ = f32[2,8,8] exponential(scores@)<attention>
  mixed@ = f32[2,8,16] dot(weights@, normed@), lhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_batch_dims={0}, rhs_contracting_dims={1}<attention>
  middle@ = f32[2,8,16] add(IN, mixed@)<>
  up@ = f32[2,8,64] dot(middle@, wu@), lhs_contracting_dims={2}, rhs_contracting_dims={0}<mlp>
  ODD
  active@ = f32[2,8,64] tanh(UP)<mlp>
  down@ = f32[2,8,16] dot(active@, wd@), lhs_contracting_dims={2}, rhs_contracting_dims={0}<mlp>
  out@ = f32[2,8,16] add(middle@, down@)<>)";

}  // namespace

std::string ToyModelText(const ToyModel& model) {
  std::string text = "HloModule toy\nENTRY main {\n  x = f32[2,8,16] parameter(0)\n";
  std::string in = "x";
  for (int i = 0; i < model.layers; ++i) {
    int number = 3 * i;
    for (const auto& [name, shape] : {std::pair("wq", "16,16"), {"wu", "16,64"}, {"wd", "64,16"}}) {
      absl::StrAppend(&text, "\n  ", name, i, " = f32[", shape, "] parameter(", ++number, ")");
      if (model.has_scopes)
        absl::StrAppend(&text, ", metadata={op_name=\"params[", i, "].", name, "\"}");
    }
    const bool is_odd = i == model.odd_layer;
    std::string layer =
        absl::StrReplaceAll(kToyLayer, {{"IN", in},
                                        {"ODD", is_odd ? "odd = f32[2,8,64] tanh(up@)<mlp>" : ""},
                                        {"UP", is_odd ? "odd" : "up@"}});
    for (const std::string scope : {"norm", "attention", "mlp", ""}) {
      const std::string metadata = ", metadata={op_name=\"jit(f)/net/layer_@/" + scope + "/op\"}";
      absl::StrReplaceAll({{"<" + scope + ">", model.has_scopes ? metadata : ""}}, &layer);
    }
    text += absl::StrReplaceAll(layer, {{"@", absl::StrCat(i)}});
    in = absl::StrCat("out", i);
  }
  return absl::StrCat(text, "\n  ROOT all = (f32[2,8,16]) tuple(", in, ")\n}\n");
}

}  // namespace hloscope
