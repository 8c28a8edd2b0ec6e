#pragma once

// The partitioner leaves a module that takes and gives one device's tiles. Here it gets the cuts
// and joins that make it take and give whole arrays again, so that it can be run and compared like
// the module that it came from.

#include <memory>
#include <optional>
#include <vector>

#include "core/ir/module.h"

namespace hloscope {

// Whether the partitioner has made its shapes those of one device.
bool IsPartitioned(const HloModule& module);

// What the stages of one compilation say of the arrays that it takes and gives. No one stage says
// it all: the early ones lack shardings, and the late ones the whole sizes and the result's
// sharding.
class WholeArrays {
 public:
  // An array may differ from device to device with no sharding to say how. Unless it is stacked,
  // which gives it leading dimensions by replica and by partition, every device gets the same
  // argument, and has a result of its own.
  struct Form {
    bool cuts_parameters;  // Otherwise all of them stay as the stage has them.
    bool stacks_parameters;
    bool stacks_results;
  };
  static constexpr Form kPlain = {true, false, false};
  static constexpr Form kStacked = {true, true, true};

  // Takes in a stage that verifies, after those before it. Says whether anything was new.
  bool Learn(const HloModule& stage);

  // A clone that keeps every id, and takes and gives whole arrays. It is the stage itself if that
  // does so already. The stage must have been learnt from, or be one that comes after those.
  std::shared_ptr<const HloModule> Of(std::shared_ptr<const HloModule> stage,
                                      Form form = kPlain) const;

  // One array of the parameters or of the result.
  struct Array {
    std::optional<Dims> sizes;
    std::optional<Sharding> sharding;
    bool operator==(const Array&) const = default;
  };

 private:
  std::vector<Array> parameters_;
  std::vector<Array> results_;
  // Whether some stage tells them apart, outside any manual region.
  bool partitions_differ_ = false;
  bool replicas_differ_ = false;
};

// The instruction of `whole`, which WholeArrays made, that has one device's value of an instruction
// of the stage. It is the same one, but for a parameter that is cut.
InstructionId PartOf(const HloInstruction& instruction, const HloModule& whole);

}  // namespace hloscope
