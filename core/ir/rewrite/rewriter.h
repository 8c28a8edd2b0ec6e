#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include "core/base/cancellation.h"
#include "core/base/diagnostic.h"
#include "core/ir/rewrite/edit.h"
#include "core/ir/rewrite/rewrite_log.h"
#include "core/ir/side_effects.h"

namespace hloscope {

struct RewriterOptions {
  std::optional<int64_t> max_rewrites;
  Cancellation cancellation;
};

// The only way in which a pass, or a while-shape change, edits a module. It records each rewrite
// and each decline, and can stop after any number of rewrites.
//
//   for (const HloInstruction* outer : computation->PostOrder()) {
//     if (!rewriter.Is(outer, Opcode::kNegate)) continue;
//     const HloInstruction* inner = outer->operand(0);
//     if (!rewriter.Is(inner, Opcode::kNegate) || !CanReplace(outer, inner->operand(0))) continue;
//     HLOSCOPE_RETURN_IF_ERROR(rewriter.Apply(kDoubleNegate, outer, why, [&](Edit& edit) {
//       edit.Replace(outer, inner->operand(0));
//     }));
//   }
class Rewriter {
 public:
  explicit Rewriter(HloModule& module, RewriterOptions options = {});

  const HloModule& module() const { return module_; }
  const Cancellation& cancellation() const { return options_.cancellation; }

  // Runs one pass, and puts the module back in order after it. Reaching the limit on rewrites is no
  // error. After any real error the module may be half changed, and should be thrown away.
  absl::Status Run(absl::string_view pass_name, absl::FunctionRef<absl::Status(Rewriter&)> pass);

  // Makes one rewrite at `at`. Past the limit, or when cancelled, it changes nothing and returns an
  // error, which the pass only has to pass on.
  absl::Status Apply(const Rule& rule, const HloInstruction* at, std::string why,
                     absl::FunctionRef<void(Edit&)> change);
  // Records a near match, once for each rule and instruction however often a pass comes by.
  void Decline(const Rule& rule, const HloInstruction* at, std::string why);

  // Keeps passes off the instructions that the verifier found fault with.
  void SpareInstructionsOf(absl::Span<const Diagnostic> problems);
  // Whether a pass may trust and rewrite it: it is not removed, not broken, and known to us.
  bool IsSound(const HloInstruction* instruction) const;
  bool Is(const HloInstruction* instruction, Opcode opcode) const {
    return instruction->opcode() == opcode && IsSound(instruction);
  }
  // Itself, or in anything that it calls.
  bool HasSideEffect(const HloInstruction* instruction) { return side_effects_.In(instruction); }

  int64_t rewrite_count() const { return static_cast<int64_t>(log_.rewrites.size()); }
  const RewriteLog& log() const { return log_; }
  RewriteLog TakeLog() && { return std::move(log_); }

 private:
  HloModule& module_;
  RewriterOptions options_;
  RewriteLog log_;
  std::string pass_name_;
  SideEffects side_effects_;
  absl::flat_hash_set<InstructionId> broken_;
  absl::flat_hash_set<std::string> declined_;
};

}  // namespace hloscope
