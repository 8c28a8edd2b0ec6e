#pragma once

#include <optional>
#include <vector>

#include <QObject>

#include "core/ir/while_shape/resize.h"
#include "ui/document/navigator.h"

namespace hloscope {

// A dimension of the stage that is shown alone, and those that are tied to it. One that the pointer
// is on is lit for as long as it is; otherwise the chosen one is.
class DimensionChoice final : public QObject {
 public:
  using Tied = std::vector<TiedDimension>;

  DimensionChoice(Document& document, Navigator& navigator, Notifier& notifier, Activity& activity);

  void FollowView();

  // A diff and a plan have their own marks.
  bool CanChoose() const;
  void Point(std::optional<DimensionId> dimension);
  void Choose(std::optional<DimensionId> dimension);
  // Proposes that size for the chosen one.
  void Resize(int64_t size);

  const std::optional<DimensionId>& pointed() const { return pointed_.dimension; }
  const std::optional<DimensionId>& chosen() const { return chosen_.dimension; }
  // Each is empty until they are found.
  const Tied& tied_to_chosen() const { return chosen_.tied; }
  const Tied& lit() const { return pointed_.tied.empty() ? chosen_.tied : pointed_.tied; }

 private:
  struct Search {
    std::optional<DimensionId> dimension;
    std::vector<InstructionId> callers;
    Tied tied;
    JobSlot job;
  };

  void Start(Search& search, std::optional<DimensionId> dimension);

  Document& document_;
  Navigator& navigator_;
  Notifier& notifier_;
  Search pointed_;
  Search chosen_;
};

}  // namespace hloscope
