#pragma once

#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/ir/inference/shape_inference.h"
#include "core/ir/instruction.h"

namespace hloscope {

// Decides how far a change of shape may travel. Tuples, their elements and loops always pass it on;
// about any other user of a changed value, the planner asks the transformer.
class ShapeTransformer {
 public:
  virtual ~ShapeTransformer() = default;

  // `op` describes `user` with its operands' new shapes. To let the change through, return a
  // sentence that says why, after adjusting whatever in `op` must follow:
  //   op.declared    the parts of the result that operands leave open, such as a reshape's sizes;
  //   op.attributes  such as a dynamic-slice's sizes;
  //   op.operands    the shapes that its other operands must take. Only constants, broadcasts and
  //                  the array that a dynamic-update-slice writes into can oblige.
  // To block the change, return an error whose message is a sentence that says why.
  //
  // The planner then follows the change into the computations that `user` calls, and takes the
  // result from shape inference, so a transformer cannot make a module invalid. It may ask about an
  // instruction more than once.
  virtual absl::StatusOr<std::string> Transform(const HloInstruction& user, OpShapes& op) const = 0;

  // Whether a constant or a broadcast that is needed in another shape is made again in that shape.
  virtual bool RemakesConstants() const { return false; }
  // Whether a new size is taken to every dimension that is tied to it, as by PlanResize. Transform
  // is then asked only about new types, layouts and ranks.
  virtual bool FollowsDimensions() const { return false; }
};

// Lets nothing else through, but with `adapt` a new type through calls, updates and slices.
const ShapeTransformer& DefaultTransformer();
// Lets through whatever shape inference accepts, calls and conditionals included.
const ShapeTransformer& InferTransformer();
// Changes with a dimension all that must have its size, and is otherwise as InferTransformer.
const ShapeTransformer& FollowTransformer();
// "default", "infer" or "follow"; otherwise null.
const ShapeTransformer* FindTransformer(absl::string_view name);
// The name that FindTransformer takes. Empty for a transformer of your own.
absl::string_view NameOf(const ShapeTransformer& transformer);

}  // namespace hloscope
