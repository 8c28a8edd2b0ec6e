#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "core/timeline/stage.h"

namespace hloscope {

// Stages in order, which need not all be in memory at once. Any thread may call these.
class StageSequence {
 public:
  virtual ~StageSequence() = default;

  virtual int size() const = 0;
  // What made the stage, such as "algsimp". Known without loading it.
  virtual std::string Label(int index) const = 0;
  // The same, to follow a verb: "by algsimp".
  virtual std::string Attribution(int index) const { return "by " + Label(index); }
  // An error is that stage's alone.
  virtual absl::StatusOr<StagePtr> Load(int index) const = 0;
  // Whether the stage is known, without loading it, to be the one before it over again.
  virtual bool RepeatsPrevious(int /*index*/) const { return false; }
};

}  // namespace hloscope
