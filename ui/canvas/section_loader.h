#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include <absl/status/statusor.h>

#include "core/picture/section_stack.h"
#include "ui/document/jobs.h"

namespace hloscope {

// Folds, cuts and lays out off the GUI thread, one request at a time: a new one cancels the last.
class SectionLoader {
 public:
  using Layout = std::shared_ptr<const SectionLayout>;

  explicit SectionLoader(TextMeasurer measure);

  // Gives a stack with the section of `first` laid out, or else the one that the picture opens on.
  void Load(Subject subject, std::optional<InstructionRef> first,
            std::function<void(absl::StatusOr<SectionStack>)> done);
  void LayOut(std::shared_ptr<const Picture> picture, int32_t section,
              std::function<void(absl::StatusOr<Layout>)> done);
  void Cancel() { job_.Cancel(); }
  bool busy() const { return job_.running(); }

 private:
  struct Engine;

  std::shared_ptr<Engine> engine_;
  JobSlot job_;
};

}  // namespace hloscope
