#pragma once

// Sorts the instructions of a module into a tree, in which each repeat still stands by itself.

#include <cstdint>
#include <string>
#include <vector>

#include "core/analysis/cost.h"
#include "core/analysis/map/op_roles.h"
#include "core/analysis/scopes/scopes.h"

namespace hloscope {

enum class BlockKind : uint8_t {
  kPlain,
  kPhase,   // Forward, backward, update or recomputed.
  kRepeat,  // Alike parts that the module spells out.
  kLoop,
  kParameters,
  kResult,
  kOther,  // The few light instructions that lie between its siblings.
};

struct Group {
  std::string name;
  BlockKind kind = BlockKind::kPlain;
  bool is_named = false;   // Whether the name says what it is for, and not just which ops it has.
  std::string plain_name;  // If it is named after its weights or file, its name without them.
  Op loop = nullptr;
  std::string difference;       // Of a repeat's child: see DescribeDifferences.
  Instructions ops;             // All that it holds, at any depth, of its outermost computation.
  Instructions own;             // What no child holds. With children, none of these is shown.
  std::vector<Group> children;  // In the order of the flow.
};

// Holds each instruction of the entry and of the blocks that it calls exactly once.
Group GroupInstructions(const HloModule& module, const ScopeIndex& scopes, const OpRoles& roles,
                        const CostAnalysis& costs);

}  // namespace hloscope
