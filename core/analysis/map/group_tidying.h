#pragma once

// Turns the children of a group into what a reader would draw.

#include <string>
#include <vector>

#include "core/analysis/map/groups.h"

namespace hloscope {

class GroupTidier {
 public:
  GroupTidier(const OpRoles& roles, const CostAnalysis& costs) : roles_(roles), costs_(costs) {}

  // Orders the children, folds those that repeat, dissolves those that only wrap others, bundles
  // the slight ones of a crowded level, and gathers the shown instructions that the group holds
  // itself into a last child.
  void Tidy(Group& group) const;

  // Two of those steps, and the undoing of the last.
  void SortByFlow(std::vector<Group>& groups) const;
  void GatherOthers(Group& group) const;
  void ScatterOthers(Group& group) const;

  // A repeat whose children are `repeats`. One without a name is labelled with its number.
  Group Repeat(std::string name, bool is_named, std::vector<Group> repeats) const;

  // Where no metadata tells the passes apart: names as "backward" the layers that run as often as
  // earlier ones, with about twice their work.
  void NameBackwardLayers(Group& group) const;

  double FlopsOf(InstructionSpan ops) const;  // In all their runs.

 private:
  struct Whole {
    bool is_named;
    double flops;
    double size;
  };

  double FlopsOf(const Group& group) const { return FlopsOf(group.ops); }
  double SizeOf(const Group& group) const;
  void FoldRepeats(std::vector<Group>& groups) const;
  bool OnlyWraps(const Group& child, const Whole& parent, bool is_only_child) const;
  void DissolveWrappers(Group& group) const;
  void BundleSlightParts(Group& group) const;

  const OpRoles& roles_;
  const CostAnalysis& costs_;
};

}  // namespace hloscope
