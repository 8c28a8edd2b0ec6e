#pragma once

// How each op on arrays is made to run on static data.

#include <optional>
#include <vector>

#include <absl/strings/string_view.h>

#include "core/ir/rewrite/rewrite_log.h"
#include "core/passes/dynamic_padder/frontier.h"
#include "core/passes/guards.h"

namespace hloscope::padder {

// One op on its way across the frontier.
struct Lowering {
  Instructions Data() const;  // Of `operands`.

  Edit& edit;
  HloBuilder& b;
  Op op;
  std::vector<Padded> operands;  // A method may change their data, to mask it.
  // Of the result, or null. Those that an operand passes on as they are come filled in.
  Instructions sizes;
  Op result = nullptr;  // What replaces the op. If null, it stays and reads the operands' data.
};

// What an op needs beyond being given static operands.
struct Method {
  Rule rule;
  // A format for Sentence. $0 is the op, and $1 its dynamic operands.
  absl::string_view why;
  void (*lower)(Lowering&);
};

inline std::optional<Method> MethodIf(bool is_needed, const Method& method) {
  return is_needed ? std::optional(method) : std::nullopt;
}

// Each takes an op whose operands are at the frontier, and gives nothing if the op is not of its
// family or needs nothing more.
std::optional<Method> MaskingMethod(Op op);
std::optional<Method> MovementMethod(Op op);
std::optional<Method> ReshapeMethod(Op op);

// Why no method would be exact, given the operands' shapes with `<=` on what is really dynamic.
Obstacle MaskingObstacle(Op op, absl::Span<const Shape> operands);

// Whether any of those dimensions is dynamic.
bool HasDynamic(const Shape& shape, DimSpan dimensions);

// How many windows fit along a dimension of that size.
Op WindowCount(HloBuilder& b, Op size, const WindowDimension& window);

}  // namespace hloscope::padder
