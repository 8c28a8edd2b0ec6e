#pragma once

// Reads the `op_name` of an instruction's metadata.

#include <cstdint>
#include <vector>

#include <absl/strings/string_view.h>

namespace hloscope {

// The parts of a training step, in the order in which they run.
enum class Phase : uint8_t { kForward, kBackward, kUpdate, kNone };

// The scope of what a backward pass computes a second time rather than keep.
inline constexpr absl::string_view kRecomputed = "recomputed";

struct NameScopes {
  Phase phase = Phase::kNone;
  std::vector<absl::string_view> names;  // Outermost first.
};

// The author's scopes, without the op that ends the name and without what JAX adds:
// "jit(step)/transpose(jvp(Net))/while/body/mlp/dot_general" is backward, and in Net and mlp.
// Whatever `op_name` repeats of its caller's is left out. The names point into `op_name`.
NameScopes ParseOpName(absl::string_view op_name, absl::string_view caller_op_name = "");

}  // namespace hloscope
