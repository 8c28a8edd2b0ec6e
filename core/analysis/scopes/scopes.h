#pragma once

// Where in its author's program each instruction of a module belongs.

#include <cstdint>
#include <string>
#include <vector>

#include "core/ir/module.h"

namespace hloscope {

enum class ScopeId : int32_t { kRoot };

struct Scope {
  enum class Kind : uint8_t {
    kPhase,     // "forward", "backward", "update" or "recomputed"; also the root, with no name.
    kName,      // A name scope, from `op_name`.
    kFunction,  // A call on the Python stack. Calls from two lines are two scopes.
  };

  std::string name;
  Kind kind = Kind::kPhase;
  ScopeId parent = ScopeId::kRoot;
  int32_t depth = 0;
};

// A tree of scopes, made from name scopes and, where those say little, from the Python stack. JAX's
// wrappers become phases or vanish. Every instruction is in exactly one scope:
//
//   - one without metadata goes with its first user;
//   - a fusion goes with the contraction in it, if there is one, and takes its body along;
//   - the scopes of a called computation lie inside that of its first caller.
//
// Without any metadata there is only the root. It takes any module, valid or not.
class ScopeIndex {
 public:
  explicit ScopeIndex(const HloModule& module);

  ScopeId Of(const HloInstruction& instruction) const { return of_[ToIndex(instruction.id())]; }
  // Ids count up from the root's, and a parent's is lower than its children's.
  const Scope& operator[](ScopeId id) const { return scopes_[static_cast<size_t>(id)]; }
  size_t size() const { return scopes_.size(); }
  // "forward/encoder/layer_3/attention"; empty for the root.
  std::string Path(ScopeId id) const;
  // The scope that holds `id` at that depth; `id` itself if it is not so deep.
  ScopeId AncestorAt(ScopeId id, int32_t depth) const;

  // Null for the entry, and for what the entry never calls.
  const HloInstruction* FirstCaller(const HloComputation& computation) const {
    return first_callers_[ToIndex(computation.id())];
  }

 private:
  friend class ScopeIndexBuilder;

  std::vector<Scope> scopes_;
  std::vector<ScopeId> of_;
  Instructions first_callers_;
};

}  // namespace hloscope
