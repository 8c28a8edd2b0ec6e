#pragma once

// For passes made of local rules. A rule is a function that returns whether it rewrote its
// instruction, so that rules chain with ||.

#include <string>

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include "core/ir/rewrite/rewriter.h"
#include "core/passes/guards.h"
#include "core/passes/sentence.h"

namespace hloscope::peephole {

// A place where a rule's pattern fits.
struct Match {
  const Rule& rule;
  Op at;
  Instructions through = {};  // The other instructions of the pattern, which the result bypasses.
};

// Makes the rewrites. Each of the three ways declines instead if a control edge, a sharding or a
// layout stands against it, so a rule only has to be right about values.
class Simplifier {
 public:
  explicit Simplifier(Rewriter& rewriter) : rewriter_(rewriter), layouts_(rewriter.module()) {}

  // Whether rules may take it at its word: it is sound, static and keeps its float width.
  bool IsPlain(Op op) const;
  bool Is(Op op, Opcode opcode) const { return op->opcode() == opcode && IsPlain(op); }
  bool layouts_are_binding() const { return layouts_.binding(); }

  // A literal whose first element is every element of `op`, or null.
  const Literal* Splat(Op op) const;
  // Whether every element is this real number. For floats, 0 is not -0.
  bool IsAll(Op op, double value) const;

  // The users read `replacement`, which exists already.
  bool Forward(const Match& match, Op replacement, std::string why);
  // The users read what `build` makes.
  bool Rebuild(const Match& match, std::string why, absl::FunctionRef<Op(HloBuilder&)> build);
  // The instruction stays, with other operands and attributes.
  bool Reroute(const Match& match, InstructionSpan operands, Attributes attributes,
               std::string why);
  // Gives false.
  bool Decline(const Rule& rule, Op at, std::string why);

  // The error of a rewrite that failed, or that was past the limit.
  const absl::Status& status() const { return status_; }

 private:
  bool Apply(const Match& match, Obstacle obstacle, std::string why,
             absl::FunctionRef<void(Edit&)> change);
  Obstacle ChangeObstacle(const Match& match) const;

  Rewriter& rewriter_;
  const LayoutGuard layouts_;
  absl::Status status_;
};

// Repeats a scalar to fill a shape.
Op Fill(HloBuilder& b, Op scalar, const Shape& shape);

// Whether an instruction that a rule changed or made is offered to the rules again at once.
enum class Revisit : bool { kNo, kYes };

// Offers each plain instruction to `rules`, operands first.
absl::Status Sweep(Rewriter& rewriter, Revisit revisit, bool (*rules)(Simplifier&, Op));

}  // namespace hloscope::peephole
